package learn

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/tracker"
	"github.com/labquake/streamd/model/trees"
)

const (
	// minCycles is the fewest cycles that models are fitted to.
	minCycles = 3
	// cycleMemory is the weight of a cycle in a fit beside the next one's.
	cycleMemory = 0.95
	// cycleWeight is the weight of the newest cycle's rows together. The ridge penalties are on its scale.
	cycleWeight                                               = 100
	windowPenalty, cyclePenalty, stressPenalty, targetPenalty = 120, 150, 25, 40
	// A cycle from before a change weighs this share if the signal has kept its course.
	// Otherwise it only helps until the present regime has settledCycles.
	resemblingShare, settledCycles = 0.6, 6
)

// The knots of the ridge regressions, in typical cycles. The stress changes
// fastest just after a burst.
var (
	cycleKnots = []float64{0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 1.05, 1.2, 1.4}
	burstKnots = []float64{0, 0.02, 0.05, 0.1, 0.17, 0.28, 0.45, 0.65, 0.85, 1.05, 1.3}
)

// model is all that is fitted after a failure. It never changes. Its times to
// failure are in typical cycles, and its targets are scaled.
type model struct {
	id      string
	columns layout
	number  int     // of the regime
	regime  *regime // nil with fewer than minCycles
	signals []int
	burst   burst
	// low and high bound each signal's running mean in the regime.
	low, high []float64
	// drop is how far the stress usually falls at a failure, in the rig's unit.
	drop float64

	// From the signal alone:
	window  signalModel
	tracker *tracker.Params // or nil
	targets []signalModel

	// These predict the clock's error: from the signal, the stress or both.
	cycleRidge, stressRidge phaseRidge
	cycleTrees              *trees.Model // or nil
}

// signalModel is the mean of trees and, once a burst has been heard, a ridge regression along the time since.
type signalModel struct {
	trees *trees.Model // or nil
	ridge phaseRidge
}

// fitter is a model in the making.
type fitter struct {
	*model
	pause  func()
	design []float64 // the ridge regressions' scratch space
}

// fit is deterministic, and only reads the cycles. It calls pause between its steps.
func fit(cycles []*cycle, columns layout, pause func()) *model {
	m := &fitter{model: &model{id: digest(cycles), columns: columns, number: cycles[len(cycles)-1].Regime}, pause: pause}
	if len(cycles) < minCycles {
		return m.model
	}
	m.regime = m.fitRegime(cycles, m.number)
	m.signals = m.chooseSignals()
	m.burst = m.fitBurst()
	m.drop = usualDrop(m.regime.cycles, columns)

	data := m.tabulate(cycles)
	if len(m.signals) > 0 {
		m.window = m.fitSignalModel(&data.window, trees.L1, cycleKnots, windowPenalty)
		pause()
		m.tracker = fitTracker(data.tracked)
		m.cycleRidge = m.fitPhaseRidge(&data.cycle, cycleKnots, cyclePenalty)
		m.cycleTrees = m.fitTrees(&data.cycle, trees.L1, 30, 0.08)
	}
	m.stressRidge = m.fitPhaseRidge(&data.stress, cycleKnots, stressPenalty)
	for i := range data.targets {
		m.targets = append(m.targets, m.fitSignalModel(&data.targets[i], trees.L2, burstKnots, targetPenalty))
	}
	return m.model
}

// digest names a list of cycles by their times and levels.
func digest(cycles []*cycle) string {
	hash := sha256.New()
	for _, c := range cycles {
		_ = binary.Write(hash, binary.LittleEndian, append([]float64{c.Start, c.End}, c.Levels...)) // a hash takes any write
	}
	return fmt.Sprintf("%.4x", hash.Sum(nil))
}

func usualDrop(cycles []*cycle, columns layout) float64 {
	var drops []float64
	for _, c := range cycles[max(len(cycles)-RollingCycles, 0):] {
		if stress := appendColumn(nil, c.Samples, columns.seenStress()); len(stress) > 0 {
			drops = append(drops, slices.Max(stress)-slices.Min(stress))
		}
	}
	return num.Quantile(drops, 0.5)
}

// fitTracker returns nil while too few cycles have estimates from a model that had not seen them.
func fitTracker(runs [][]tracker.Sample) *tracker.Params {
	const recentSamples = 800 // about eight cycles, which keeps the search short
	room := recentSamples
	for i, run := range slices.Backward(runs) {
		runs[i] = run[max(len(run)-room, 0):]
		room -= len(runs[i])
	}
	params, err := tracker.Fit(runs)
	if err != nil {
		return nil
	}
	return params
}

func (m *fitter) fitSignalModel(t *table, loss trees.Loss, knots []float64, penalty float64) signalModel {
	// The trees must also serve before a burst is heard, so some rows hide its age from them.
	const hideEvery = 6
	partly := *t
	partly.x = slices.Clone(t.x)
	for i := 0; i < len(t.x); i += hideEvery {
		partly.x[i] = append([]float64{math.NaN()}, t.x[i][1:]...)
	}
	return signalModel{m.fitTrees(&partly, loss, 50, 0.15), m.fitPhaseRidge(t, knots, penalty)}
}

// fitTrees returns nil if there is too little to fit.
func (m *fitter) fitTrees(t *table, loss trees.Loss, rounds int, rate float64) *trees.Model {
	p := trees.LightGBMDefaults()
	p.Loss, p.Rounds, p.LearningRate = loss, rounds, rate
	p.MaxLeaves, p.MinRowsInLeaf, p.FeatureFraction, p.MaxBins, p.Threads = 8, 8, 0.5, 63, 1
	p.Watch = func(int, []float64) { m.pause() }
	m.pause()
	x := make([][]float64, len(t.x))
	for i, row := range t.x {
		x[i] = m.withoutPast(row)
	}
	forest, _, err := trees.Train(trees.Data{X: x, Y: t.y, Weight: t.weight}, nil, p)
	if err != nil {
		return nil
	}
	forest.Predict(x[0]) // builds the evaluator now, not during a prediction
	return forest
}

// withoutPast returns the features that trees read. With those of [filter.appendPast] they would learn each cycle by heart.
func (m *model) withoutPast(x []float64) []float64 { return x[:len(x)-1-len(m.signals)] }

// predict returns NaN if s was not fitted.
func (m *model) predict(s *signalModel, x []float64) float64 {
	if s.trees == nil {
		return math.NaN()
	}
	y := s.trees.Predict(m.withoutPast(x))
	if linear := s.ridge.predict(x, x[0]); !math.IsNaN(linear) {
		return (y + linear) / 2
	}
	return y
}
