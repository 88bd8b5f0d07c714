package labtrain

import (
	"cmp"
	"slices"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab/internal/joint"
	"github.com/labquake/streamd/wire"
)

// scoreJoint scores the countdown that a rig makes of its channels' scored predictions.
// It returns nil for a lone channel, whose countdown is the rig's, and if there are no countdowns.
func scoreJoint(channels []*ChannelResult) *model.LabScores {
	if first := channels[0]; len(channels) == 1 || first.LabScores == nil || first.Protocol == PaperProtocol {
		return nil
	}
	countdown := joint.New("")
	var outcomes []Outcome
	for _, o := range interleave(channels) {
		if p, complete := countdown.Observe(&o.Message); complete {
			rig := Outcome{Cycle: o.Cycle, Truth: o.Truth, Values: map[string]float64{}}
			rig.Message.Envelope, rig.Message.Countdown = p.Envelope, p.Countdown
			rig.set(jointName, wire.Value(p.TTF))
			outcomes = append(outcomes, rig)
		}
	}
	return score(channels[0].Protocol, outcomes)
}

// interleave returns the channels' outcomes in the order in which a live rig would have given them.
func interleave(channels []*ChannelResult) []*Outcome {
	type run struct {
		file int
		name string
	}
	var runs [][]*Outcome
	numbers := map[run]int{}
	for _, c := range channels {
		for i := range c.Outcomes {
			w := &c.data.Windows[c.Outcomes[i].window]
			key := run{w.File, w.Run}
			if _, seen := numbers[key]; !seen {
				numbers[key], runs = len(runs), append(runs, nil)
			}
			runs[numbers[key]] = append(runs[numbers[key]], &c.Outcomes[i])
		}
	}
	for _, outcomes := range runs {
		slices.SortStableFunc(outcomes, func(a, b *Outcome) int { return cmp.Compare(a.Message.Index, b.Message.Index) })
	}
	return slices.Concat(runs...)
}
