package labtrain

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/lab/learn"
	"github.com/labquake/streamd/model/trees"
	"github.com/labquake/streamd/wire"
)

// ErrNoTarget means that a target that was asked for has no values to learn from.
var ErrNoTarget = errors.New("the data has no values of the target")

// truths returns the known values of the stress and of the other named targets.
func truths(stress float64, names []string, values []float64) map[string]float64 {
	known := map[string]float64{}
	if num.Finite(stress) {
		known[learn.Stress] = stress
	}
	for i, value := range values {
		if num.Finite(value) {
			known[names[i]] = value
		}
	}
	return known
}

func (d *dataset) truths(window int) map[string]float64 {
	return truths(d.Windows[window].Stress, d.Extra, d.Windows[window].Extra)
}

// fitTargets gives a predictor trees for each target that most of the given windows have a value of.
func (f *fitter) fitTargets(p *sensor.Predictor, rows []int) error {
	byTarget := map[string][]int{}
	for _, i := range rows {
		for name := range f.truths(i) {
			byTarget[name] = append(byTarget[name], i)
		}
	}
	params := trees.LightGBMDefaults()
	params.MaxLeaves, params.LearningRate, params.FeatureFraction, params.Seed, params.Threads = 8, 0.05, 0.7, f.seed, 1
	for _, name := range slices.Sorted(maps.Keys(byTarget)) {
		labelled := byTarget[name]
		if len(labelled) < 2*params.MinRowsInLeaf {
			continue
		}
		y := gather(labelled, func(i int) float64 { return f.truths(i)[name] })
		forest, _, err := trees.Train(trees.Data{X: f.matrix(labelled, f.names), Y: y, Names: f.names}, nil, params)
		if err == nil {
			err = p.AddTarget(model.LabTarget{Name: name}, forest)
		}
		if err != nil {
			return fmt.Errorf("target %s: %w", name, err)
		}
	}
	return nil
}

// estimateOf returns a message's estimate of a target, or NaN.
func estimateOf(m *wire.LabPrediction, target string) float64 {
	if target == learn.Stress {
		return wire.Value(m.Stress)
	}
	if i := slices.IndexFunc(m.Estimates, func(e wire.Estimate) bool { return e.Name == target }); i >= 0 {
		return m.Estimates[i].Value
	}
	return math.NaN()
}

// pairs collects estimates beside their true values.
type pairs struct{ estimates, truths []float64 }

func (p *pairs) add(estimate, truth float64) {
	if !math.IsNaN(estimate) {
		p.estimates, p.truths = append(p.estimates, estimate), append(p.truths, truth)
	}
}

// rSquared is 1 less the squared error over the truth's variance. It is nil if the truth does not vary.
func (p *pairs) rSquared() *float64 {
	return wire.Number(stat.RSquaredFrom(p.estimates, p.truths, nil))
}

func scoreTargets(outcomes []Outcome) (scores []model.LabTargetScore) {
	byTarget := map[string]pairs{}
	for i := range outcomes {
		for name, truth := range outcomes[i].Targets {
			p := byTarget[name]
			p.add(estimateOf(&outcomes[i].Message, name), truth)
			byTarget[name] = p
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byTarget)) {
		if p := byTarget[name]; len(p.truths) > 0 {
			mae := floats.Distance(p.estimates, p.truths, 1) / float64(len(p.truths))
			scores = append(scores, model.LabTargetScore{Name: name, MAE: mae, R2: p.rSquared()})
		}
	}
	return scores
}

// CheckTargets reports a target that no channel was scored on.
func (r *Result) CheckTargets(names []string) error {
	for _, name := range names {
		isScored := func(c *ChannelResult) bool {
			return c.LabScores != nil && slices.ContainsFunc(c.Targets, func(t model.LabTargetScore) bool { return t.Name == name })
		}
		if !slices.ContainsFunc(r.Channels, isScored) {
			return fmt.Errorf("%w %s, or the model does not estimate it", ErrNoTarget, name)
		}
	}
	return nil
}
