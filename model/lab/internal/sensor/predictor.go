package sensor

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/network"
	"github.com/labquake/streamd/model/trees"
	"github.com/labquake/streamd/wire"
)

// Predictor is one sensor's ensemble. Goroutines may share it.
type Predictor struct {
	*Extractor
	Spec  model.LabChannel
	Trees *trees.Model

	networks []*network.Network
	targets  []target // in the order of Spec.Targets
	// Where each model's inputs stand among the features.
	treeColumns, networkColumns, rangeColumns []int
}

// target is the model of a quantity other than the time to failure.
type target struct {
	trees   *trees.Model
	columns []int
}

// NewPredictor checks that the parts of an ensemble fit together.
func NewPredictor(spec model.LabChannel, settings dsp.Settings, forest *trees.Model, networks []*network.Network) (*Predictor, error) {
	spec.Networks = len(networks)
	if err := checkSpec(&spec, networks); err != nil {
		return nil, err
	}
	p := &Predictor{Spec: spec, Trees: forest, networks: networks}
	var err error
	if p.Extractor, err = NewExtractor(spec.Features, settings, spec.Scale); err != nil {
		return nil, err
	}
	if p.treeColumns, err = Columns(spec.Features, forest.Names()); err != nil {
		return nil, err
	}
	if p.networkColumns, err = Columns(spec.Features, spec.NetworkFeatures); err != nil {
		return nil, err
	}
	var bounded []string
	for _, f := range spec.Range.Features {
		bounded = append(bounded, f.Name)
	}
	p.rangeColumns, err = Columns(spec.Features, bounded)
	return p, err
}

// AddTarget makes the predictor estimate another quantity too. Call it before the predictor is shared.
func (p *Predictor) AddTarget(spec model.LabTarget, forest *trees.Model) error {
	columns, err := Columns(p.Spec.Features, forest.Names())
	if err := cmp.Or(err, wire.CheckName("target", spec.Name)); err != nil {
		return err
	}
	p.Spec.Targets, p.targets = append(p.Spec.Targets, spec), append(p.targets, target{forest, columns})
	return nil
}

func checkSpec(spec *model.LabChannel, networks []*network.Network) error {
	for _, n := range networks {
		if n.Inputs() != len(spec.NetworkFeatures) {
			return fmt.Errorf("a network has %d inputs and the manifest names %d", n.Inputs(), len(spec.NetworkFeatures))
		}
	}
	if want := 1 + min(len(networks), 1); len(spec.Stack.Weights) != want {
		return fmt.Errorf("the stack has %d weights for %d models", len(spec.Stack.Weights), want)
	}
	const largest = 1e6 // keeps the sum finite, so that an ok window has a number
	if slices.ContainsFunc(spec.Stack.Weights, func(w float64) bool { return math.Abs(w) > largest }) {
		return fmt.Errorf("the stack's weights %v are out of range", spec.Stack.Weights)
	}
	if n, size := len(spec.Range.Features), len(spec.Range.Precision); size != 0 && size != n*n {
		return fmt.Errorf("the range has a matrix of %d values for %d features", size, n)
	}
	if spec.Tracker != nil {
		return spec.Tracker.Check()
	}
	return nil
}

// Columns returns the position of each wanted feature among names.
func Columns(names, wanted []string) ([]int, error) {
	columns := make([]int, len(wanted))
	for i, name := range wanted {
		if columns[i] = slices.Index(names, name); columns[i] < 0 {
			return nil, fmt.Errorf("the feature %s is missing, and the model needs it", name)
		}
	}
	return columns, nil
}

// Estimate adds the range check and the single-window outputs to a result that
// holds this predictor's features.
func (p *Predictor) Estimate(r *WindowResult, w *Worker) {
	if r.Status != wire.OK && r.Status != wire.Clipped {
		return
	}
	w.row = num.Pick(w.row[:0], r.Features, p.rangeColumns)
	hint := outOfRange(&p.Spec.Range, w.row, r.Amplitude)
	r.InRange = hint == ""
	if r.Status == wire.Clipped {
		return
	}
	if !r.InRange {
		r.Status, r.Hint = wire.OutOfRange, hint
	}

	e := NoEstimates()
	w.row = num.Pick(w.row[:0], r.Features, p.treeColumns)
	e.Trees = max(p.Trees.Predict(w.row), 0)
	if len(p.networks) > 0 {
		w.row = num.Pick(w.row[:0], r.Features, p.networkColumns)
		out := Average(p.networks, &w.network, w.row)
		e.Network, e.TSF, e.Imminent = out.TTF, max(out.TSF, 0), out.Imminent
		if p.Spec.Agreement != nil {
			e.Imminent = math.NaN() // a model's labels never come near zero, so this head learned nothing
		}
	}
	inputs := [2]float64{e.Trees, e.Network}
	e.Stack = max(p.Spec.Stack.Predict(inputs[:len(p.Spec.Stack.Weights)]), 0)
	for i, t := range p.targets {
		w.row = num.Pick(w.row[:0], r.Features, t.columns)
		e.Targets = append(e.Targets, wire.Estimate{Name: p.Spec.Targets[i].Name, Value: t.trees.Predict(w.row)})
	}
	r.Estimates = e
}

// Average returns the mean output of one network or more.
func Average(networks []*network.Network, scratch *network.Scratch, row []float64) network.Output {
	var mean network.Output
	n := float64(len(networks))
	for _, net := range networks {
		out := net.Predict(scratch, row)
		mean.TTF += out.TTF / n
		mean.TSF += out.TSF / n
		mean.Imminent += out.Imminent / n
	}
	return mean
}
