package joint

import (
	"math"
	"testing"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

const size = ingest.DefaultWindow

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// report is a channel's message for a window; a negative ttf stands for a flat channel.
type report struct {
	channel string
	window  int64
	ttf     float64
}

func observe(rig *Countdown, run string, reports ...report) (joint []wire.RigPrediction) {
	for _, r := range reports {
		p := wire.LabPrediction{Channel: r.channel, Run: run, Index: r.window * size}
		p.Envelope = wire.NewEnvelope(start.Add(ingest.Duration(p.Index, 4e6)), wire.Flat)
		if r.ttf >= 0 {
			p.Envelope = wire.NewEnvelope(p.Time, wire.OK)
			p.Countdown = wire.Countdown{TTF: &r.ttf, TTFLow: wire.Number(r.ttf / 2), TTFHigh: wire.Number(r.ttf * 2)}
		}
		if message, ok := rig.Observe(&p); ok {
			joint = append(joint, message)
		}
	}
	return joint
}

func threeChannels() *Countdown {
	rig := New("r")
	observe(rig, "1", report{"a", 1, 5}, report{"b", 1, 5}, report{"c", 1, 5})
	return rig
}

func TestRigTakesTheMedianOfHealthyChannels(t *testing.T) {
	joint := observe(threeChannels(), "1",
		report{"a", 2, 4}, report{"c", 2, 9}, report{"b", 2, 5},
		report{"b", 3, -1}, report{"a", 3, 4}, report{"c", 3, 6},
		report{"a", 4, -1}, report{"b", 4, -1}, report{"c", 4, -1})
	if len(joint) != 3 {
		t.Fatalf("%d messages, want one a window", len(joint))
	}
	for i, channels := range []int{3, 2} {
		if p := joint[i]; p.Channels != channels || *p.TTF != 5 || *p.TTFLow != 2.5 || *p.TTFHigh != 10 || p.Status != wire.OK {
			t.Errorf("message %d: %+v", i, p)
		}
	}
	if p := joint[2]; p.Status != wire.Flat || p.TTF != nil || p.Channels != 0 {
		t.Errorf("with no healthy channel: %+v", p)
	}
}

func TestRigGoesOnWithoutASilentChannel(t *testing.T) {
	rig := threeChannels()
	var joint []wire.RigPrediction
	for window := int64(2); window <= 20; window++ {
		joint = append(joint, observe(rig, "1", report{"a", window, 1}, report{"b", window, 2})...)
	}
	if last := joint[len(joint)-1]; len(joint) < 14 || last.Index != 20*size || last.Channels != 2 || *last.TTF != 1.5 {
		t.Errorf("%d messages, the last %+v", len(joint), last)
	}
}

func TestRigNeverGoesBackForALaggingChannel(t *testing.T) {
	joint := observe(threeChannels(), "1",
		report{"a", 2, 4}, report{"a", 3, 4}, report{"b", 2, 4}, report{"b", 3, 4}, report{"c", 2, 4}, report{"c", 3, 4})
	// The two that lag have their last countdown, 5 s, less two windows.
	if len(joint) != 1 || joint[0].Index != 3*size || math.Abs(*joint[0].TTF-4.925) > 1e-9 {
		t.Errorf("%+v", joint)
	}
}

func TestRigFollowsANewRun(t *testing.T) {
	rig := threeChannels()
	for _, run := range []string{"2", "3"} {
		joint := observe(rig, run, report{"a", 1, 7}, report{"b", 1, 7}, report{"c", 1, 7})
		if len(joint) != 1 || joint[0].Run != run || *joint[0].TTF != 7 {
			t.Errorf("run %s: %+v", run, joint)
		}
	}
}
