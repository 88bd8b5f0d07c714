//go:build unix

package main

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// simulatedInputs writes a table of a simulated rig's stress, and of a measurement that follows its time to failure.
func simulatedInputs(t *testing.T, seed uint64, seconds int) []string {
	t.Helper()
	rig, err := sim.NewRig(sim.RigConfig{Seed: seed, Cycle: 5})
	check(t, err)
	var text strings.Builder
	text.WriteString("time,level,shear_stress\n")
	for i := range int64(seconds * 20) {
		truth := rig.Truth(i * 200_000)
		fmt.Fprintf(&text, "%.2f,%.5g,%.5f\n", float64(i)/20, math.Exp(-truth.TTF/2+0.1*math.Sin(float64(i*i))), truth.Stress)
	}
	return []string{saveLabFile(t, "inputs.csv", text.String()), "--inputs", "level"}
}

// replayed plays a file to a daemon as fast as it goes, and returns the first n predictions.
func replayed(t *testing.T, conn *nats.Conn, rig string, n int, args []string) []wire.LabPrediction {
	t.Helper()
	inbox := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab."+rig+".*")
	mustRun(t, append([]string{"replay", "lab", "--speed", "0", "--rig", rig, "--nats", conn.ConnectedUrl()}, args...)...)
	return inbox.Count(n)
}

func TestPredictLearnEqualsTheDaemon(t *testing.T) {
	_, conn := serveEmbedded(t, t.TempDir())
	for name, args := range map[string]func(*testing.T) []string{
		"inputs": func(t *testing.T) []string { return simulatedInputs(t, 1, 50) },
		"samples": func(t *testing.T) []string {
			path := filepath.Join(t.TempDir(), "rig.srec")
			mustRun(t, "simulate", "lab", "--out", path, "--rate", "1e6", "--gain", "9", "--cycle-length", "2", "--cycles", "7")
			return []string{path}
		},
		"p5198": func(t *testing.T) []string {
			return []string{testenv.Shared(t, "data/lab/runs/p5198.csv"), "--inputs", "var2,var1,kurt1",
				"--failures", testenv.Shared(t, "data/lab/runs/p5198.failures.csv")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "inputs" {
				t.Skip("learns many cycles twice")
			}
			args := args(t)
			want := labMessages(t, append(args, "--learn", "--model", "lanl", "--rig", name)...)
			if last := want[len(want)-1]; last.Basis != "learned" || last.Stress == nil {
				t.Errorf("at the end: %+v", last)
			}
			for i, got := range replayed(t, conn, name, len(want), args) {
				got.Run, got.Time = want[i].Run, want[i].Time // a replay is a fresh run, dated now
				if !reflect.DeepEqual(got, want[i]) {
					t.Fatalf("prediction %d: the daemon gave %v s in %+v\nand predict %v s in %+v", i, wire.Value(got.TTF), got, wire.Value(want[i].TTF), want[i])
				}
			}
		})
	}
}

// awaitSaved returns a bundle of the rig's learning, once that holds so many cycles.
func awaitSaved(t *testing.T, conn *nats.Conn, cycles int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.zip")
	natstest.Eventually(t, "the learning to be stored", func() bool {
		out, _, _ := streamd(t, "model", "save", "--rig", "r", "--out", path, "--nats", conn.ConnectedUrl())
		return strings.Contains(out, fmt.Sprintf("learned from %d cycles", cycles))
	})
	return path
}

func TestLearningSurvivesAKillAndCanBeSaved(t *testing.T) {
	data := t.TempDir()
	daemon, conn := serveEmbedded(t, data)
	if _, _, err := streamd(t, "model", "save", "--rig", "r", "--out", filepath.Join(data, "m.zip"), "--nats", daemon.natsURL); err == nil || !strings.Contains(err.Error(), "learned nothing yet") {
		t.Errorf("before any cycle: %v", err)
	}
	learned := replayed(t, conn, "r", 1000, simulatedInputs(t, 1, 50))[999]
	bundle := awaitSaved(t, conn, learned.Cycles)
	daemon.kill()

	_, conn = serveEmbedded(t, data)
	next := simulatedInputs(t, 2, 2)
	natstest.Ask[wire.Ack](t, conn, "streamd.inputs.r.ch1", []byte(`{"time":0,"level":0.1}`))
	awaitRestored(t, conn, learned.Cycles)
	served, offline := replayed(t, conn, "r", 40, next)[39], labMessages(t, append(next, "--model", bundle)...)[39]
	if served.TTF == nil || served.Cycles != learned.Cycles || *served.TTF != wire.Value(offline.TTF) {
		t.Errorf("after %d cycles and a kill: %+v\nfrom the saved bundle: %+v", learned.Cycles, served, offline)
	}
}

func awaitRestored(t *testing.T, conn *nats.Conn, cycles int) {
	t.Helper()
	natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r.ch1").Find("the cycles learned before", func(s wire.LabStatus) bool { return s.Cycles == cycles })
}

func TestLearningPassesToTheNextOwner(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for a lease to end")
	}
	url := natstest.Start(t, func(o *server.Options) { o.JetStream, o.StoreDir = true, t.TempDir() }).ClientURL()
	conn := natstest.Connect(t, url)
	owner := serveProcess(t, nil, "--nats", url, "--http", "127.0.0.1:0")
	cycles := replayed(t, conn, "r", 600, simulatedInputs(t, 1, 30))[599].Cycles
	awaitSaved(t, conn, cycles)
	serveProcess(t, nil, "--nats", url, "--http", "127.0.0.1:0")
	owner.kill()

	predictions, sent := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.ch1"), 0.0
	natstest.Eventually(t, "the standby to count down", func() bool {
		sent += 0.05
		check(t, conn.Publish("streamd.inputs.r.ch1", fmt.Appendf(nil, `{"time":%g,"level":0.3}`, sent)))
		all := predictions.All()
		return len(all) > 0 && all[len(all)-1].TTF != nil && all[len(all)-1].Cycles == cycles
	})
}

func TestFailuresOnAnotherClockAreRefused(t *testing.T) {
	args := append([]string{"predict", "lab", "--learn", "--failures", saveLabFile(t, "f.csv", "time\n500\n505\n")}, simulatedInputs(t, 1, 2)...)
	if _, _, err := streamd(t, args...); err == nil || !strings.Contains(err.Error(), "--clock-offset") {
		t.Errorf("got %v", err)
	}
}
