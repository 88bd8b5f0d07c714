package labtrain

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/labquake/streamd/model/network"
	"github.com/labquake/streamd/wire"
)

// paperCycles are those of the contest's training file that the paper and the
// contest's winners trained on, counted from 0.
var paperCycles = []int{0, 1, 2, 4, 7, 9, 10, 11, 13, 14}

// PaperProtocol is the Protocol of scores that were made as in the paper.
const PaperProtocol = "the paper's ten cycles in 3 shuffled folds, which flatters: every cycle is in the training folds too"

func (f *fitter) shuffled(rows []int) []int {
	rows = slices.Clone(rows)
	rand.New(rand.NewPCG(f.seed, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

// asInPaper scores out-of-fold predictions of single windows. The model gets
// no tracker: one fitted on these predictions would trust them too much.
func (f *fitter) asInPaper(ctx context.Context, c Config) (*ChannelResult, error) {
	if need := slices.Max(paperCycles) + 1; len(f.cycles) < need {
		return nil, fmt.Errorf("the paper's protocol needs the first %d cycles of the contest's training file, and the data has %d", need, len(f.cycles))
	}
	f.networks = network.PaperConfig
	compared := recipes(f.names)
	f.startProgress(c, len(compared))
	defer f.progress.Done()
	folds := deal(f.shuffled(f.rows(paperCycles)), innerFolds)

	var result ChannelResult
	for _, r := range compared {
		e, err := f.fit(ctx, r, folds, true)
		if err != nil {
			return nil, err
		}
		result.Outcomes = merge(result.Outcomes, f.outOfFoldOutcomes(e), r.suffix)
		if r.suffix == "" {
			result.Members = e.Members
			if result.predictor, err = f.predictor(e); err != nil {
				return nil, err
			}
		}
	}
	result.LabScores = score(PaperProtocol, result.Outcomes)
	return &result, nil
}

func (d *dataset) outOfFoldOutcomes(e *ensemble) (outcomes []Outcome) {
	for _, number := range paperCycles {
		for _, i := range d.rows([]int{number}) {
			w, o, stacked := &d.Windows[i], e.outOfFold[i], e.stacked(i)
			outcomes = append(outcomes, Outcome{
				window: i, Cycle: number, Truth: w.TTF,
				Values: map[string]float64{TreesName: o.trees, NN1DName: o.nn1d, NN2DName: o.nn2d, StackName: stacked},
				Message: wire.LabPrediction{
					Run: w.Run, Index: w.Index, WindowTTF: &stacked, TreesTTF: &o.trees, NetworkTTF: &o.nn2d,
				},
			})
		}
	}
	return outcomes
}
