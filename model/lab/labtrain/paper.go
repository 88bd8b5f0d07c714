package labtrain

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/wire"
)

// paperCycles are those of the contest's training file that the paper and the
// contest's winners trained on, counted from 0.
var paperCycles = []int{0, 1, 2, 4, 7, 9, 10, 11, 13, 14}

const paperProtocol = "the paper's ten cycles in 3 shuffled folds, which flatters: every cycle is in the training folds too"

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
		result.outcomes = merge(result.outcomes, f.outOfFoldOutcomes(e), r.suffix)
		if r.suffix == "" {
			result.members = e.members
			if result.predictor, err = f.predictor(e); err != nil {
				return nil, err
			}
		}
	}
	result.LabScores = score(paperProtocol, result.outcomes)
	return &result, nil
}

func (d *dataset) outOfFoldOutcomes(e *ensemble) (outcomes []outcome) {
	for _, number := range paperCycles {
		for _, i := range d.rows([]int{number}) {
			w, o, stacked := &d.Windows[i], e.outOfFold[i], e.stacked(i)
			outcomes = append(outcomes, outcome{
				window: i, cycle: number, truth: w.TTF,
				values: map[string]float64{treesName: o.trees, nn1dName: o.nn1d, nn2dName: o.nn2d, stackName: stacked},
				message: wire.LabPrediction{
					Run: w.Run, Index: w.Index, WindowTTF: &stacked, TreesTTF: &o.trees, NetworkTTF: &o.nn2d,
				},
			})
		}
	}
	return outcomes
}

// paperTable sets scores beside the Train-MAE columns of the paper's Table 2
// (without the mel features) and Table 3 (with them).
func paperTable(scores *model.LabScores) *report.Table {
	table := &report.Table{Title: "Train-MAE", Header: []string{"model", "core features", "Table 2, published", "Table 3, published"}}
	_, hasMel := scores.Find(treesName + withoutMel)
	if hasMel {
		table.Header = []string{"model", "without mel", "with mel", "Table 2, published", "Table 3, published"}
	}
	for _, row := range []struct{ label, name, table2, table3 string }{
		{"LGB", treesName, "1.89379", "1.89362"},
		{"NN-1D", nn1dName, "1.86133", "1.85528"},
		{"NN-2D", nn2dName, "1.86481", "1.86463"},
		{"Stacking", stackName, "1.85483", "1.85374"},
	} {
		cells := []string{row.label}
		for _, name := range []string{row.name + withoutMel, row.name} {
			if s, ok := scores.Find(name); ok {
				cells = append(cells, report.Number(s.MAE, 5))
			}
		}
		table.Add(append(cells, row.table2, row.table3)...)
	}
	return table
}
