package sim

import (
	"math"
	"slices"
	"testing"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/lab"
)

// followRig streams whole cycles to the built-in model lanl. It returns the mean error of the countdown,
// that of the best constant, and the share of windows that got no number.
func followRig(t *testing.T, seed uint64, cycles int) (countdown, constant, refused float64) {
	t.Helper()
	bundle, err := builtin.Open("lanl")
	if err != nil {
		t.Fatal(err)
	}
	model, err := lab.NewModel(bundle)
	if err != nil {
		t.Fatal(err)
	}
	r, samples := mustRig(t, RigConfig{Seed: seed}), make([]int16, dsp.WindowSize)
	var truths []float64
	score := func(result *lab.Result) {
		if p := result.Prediction; p.TTF != nil {
			truths = append(truths, r.Truth(p.Index-1).TTF)
			countdown += math.Abs(*p.TTF - truths[len(truths)-1])
		}
	}
	rig, err := lab.NewRig(lab.Config{Model: model, OnChannel: score})
	if err != nil {
		t.Fatal(err)
	}
	for r.Truth(r.Index()).Cycle < cycles {
		r.Read(samples)
		var chunk ingest.Chunk
		chunk.Data, chunk.Format = ingest.Encode(samples)
		if err := rig.Push(chunk); err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(truths)
	for _, truth := range truths {
		constant += math.Abs(truth - truths[len(truths)/2])
	}
	n := float64(len(truths))
	return countdown / n, constant / n, 1 - n/float64(r.Index()/dsp.WindowSize)
}

func TestModelOfTheRealRigFollowsTheSimulatedOne(t *testing.T) {
	if testing.Short() {
		t.Skip("streams a minute of samples")
	}
	countdown, constant, refused := followRig(t, 1, 6)
	if !(countdown < 0.75*constant && refused < 0.01) {
		t.Errorf("the countdown errs by %.2f s and a constant by %.2f s; %.1f%% of windows got no number", countdown, constant, 100*refused)
	}
}
