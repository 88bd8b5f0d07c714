package labtrain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/network"
)

// crossValidate fits the model on every cycle, and again without each fold.
func (f *fitter) crossValidate(ctx context.Context, c Config) (*ChannelResult, error) {
	if err := checkCycles(len(f.wholeCycles()), MinCycles); err != nil {
		return nil, err
	}
	folds, compared := f.outerFolds(c.Folds), recipes(f.names)
	if c.Quick {
		compared = compared[:1]
	}
	f.startProgress(c, 1+len(folds)*len(compared))
	defer f.progress.Done()

	var result ChannelResult
	heldOut := make([][]Outcome, len(folds))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(f.cores))
	group.Go(func() error {
		p, e, err := f.fitCycles(ctx, compared[0], f.allCycles(), false)
		if err == nil {
			result.predictor, result.Members = p, e.Members
		}
		return err
	})
	for k, fold := range folds {
		group.Go(func() (err error) {
			heldOut[k], err = f.holdOut(ctx, fold, compared, !c.Quick)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, outcomes := range heldOut {
		result.Outcomes = append(result.Outcomes, outcomes...)
	}
	protocol := fmt.Sprintf("whole cycles held out in %d folds, with everything fitted inside the fold", len(folds))
	result.LabScores = score(protocol, result.Outcomes)
	return &result, nil
}

// outerFolds cuts the whole cycles into at most n stretches, and into more if
// fewer would leave too little to train on.
func (d *dataset) outerFolds(n int) [][]int {
	whole := d.wholeCycles()
	n = min(max(n, 2), len(whole))
	for len(whole)-(len(whole)+n-1)/n < innerFolds {
		n++
	}
	folds := make([][]int, n)
	for k := range folds {
		folds[k] = whole[k*len(whole)/n : (k+1)*len(whole)/n]
	}
	return folds
}

// holdOut predicts a fold with each recipe, fitted on the other cycles.
func (f *fitter) holdOut(ctx context.Context, fold []int, compared []recipe, withNN1D bool) ([]Outcome, error) {
	var all []Outcome
	for _, r := range compared {
		p, e, err := f.fitCycles(ctx, r, without(f.allCycles(), fold), withNN1D)
		if err != nil {
			return nil, err
		}
		outcomes := f.follow(p, fold, true)
		if withNN1D {
			f.addNN1D(outcomes, e)
		}
		all = merge(all, outcomes, r.suffix)
	}
	return all, nil
}

func (d *dataset) addNN1D(outcomes []Outcome, e *ensemble) {
	var networks []*network.Network
	for _, m := range e.Members {
		networks = append(networks, m.nn1d)
	}
	var scratch network.Scratch
	for _, o := range outcomes {
		if _, estimated := o.Values[NN2DName]; estimated {
			o.Values[NN1DName] = sensor.Average(networks, &scratch, d.matrix([]int{o.window}, e.recipe.network)[0]).TTF
		}
	}
}

// longestFirst orders cycles so that dealing them gives folds of like lengths.
// A fold of short cycles would stop its member early, at whatever guesses low.
func (d *dataset) longestFirst(cycles []int) []int {
	return slices.SortedStableFunc(slices.Values(cycles), func(a, b int) int {
		return cmp.Compare(d.Windows[d.cycles[b].from].TTF, d.Windows[d.cycles[a].from].TTF)
	})
}

// deal shares items among n groups in turn, there and back.
func deal(items []int, n int) [][]int {
	groups := make([][]int, n)
	for i, item := range items {
		k := min(i%(2*n), 2*n-1-i%(2*n))
		groups[k] = append(groups[k], item)
	}
	return groups
}

// allBut joins every group except one.
func allBut(groups [][]int, except int) []int {
	return slices.Concat(slices.Concat(groups[:except], groups[except+1:])...)
}
