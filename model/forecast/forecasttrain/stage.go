package forecasttrain

import (
	"math"
	"slices"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/forecast/internal/temporal"
	"github.com/labquake/streamd/model/rate"
	"github.com/labquake/streamd/model/stack"
	"github.com/labquake/streamd/model/trees"
)

const (
	// omoriMemory, in days, lets the Omori score forget. Unfaded, it stays high
	// for a decade after a great earthquake, long after the region has calmed.
	omoriMemory = 256
	// ETAS is fitted to between so many of the largest events.
	minETASEvents = 50
	maxETASEvents = 50_000
)

// inputs are the stack's, at one point.
type inputs = [temporal.InputCount]float64

// stage is the stack's inputs as fitted to the series up to some day.
type stage struct {
	rate     rate.Model
	trees    *trees.Model
	baseRate float64
	terms    [temporal.InputCount]stack.Term // with no weights yet
	// inputs has one entry for each of the table's points, up to a later day.
	inputs []inputs
}

// newStage fits the rate model and the trees to the series of q, and follows
// them along whole for the first n points.
func (f *fitting) newStage(q question, whole series, n int) (*stage, error) {
	s := &stage{}
	var err error
	if s.rate, err = fitRates(q.series, f.mc); err != nil {
		return nil, err
	}
	if s.trees, err = f.fitTrees(f.table.events(q, 0)); err != nil {
		return nil, err
	}
	rates := temporal.NewRates(s.rate, q.days, &temporal.Background{})
	s.inputs = make([]inputs, n)
	for i, p := range f.table.points[:n] {
		state := rates.At(whole.times[:p.events], whole.mags[:p.events], p.day)
		s.inputs[i] = rates.Inputs(&state)
		if i > 0 && p.events == f.table.points[i-1].events {
			s.inputs[i][temporal.InputTrees] = s.inputs[i-1][temporal.InputTrees]
		} else {
			s.inputs[i][temporal.InputTrees] = s.trees.Margin(f.table.rows[i])
		}
	}
	fitted := f.table.points[:f.table.labelled(q)]
	s.baseRate = baseRate(q, fitted)
	for j := range s.terms {
		s.terms[j] = newTerm(fitted, func(i int) float64 { return s.inputs[i][j] })
	}
	return s, nil
}

// fitRates gives ETAS an Mc of its own. It takes a drift in completeness for
// triggering, so it must not see the magnitudes that come and go.
func fitRates(s series, mc float64) (rate.Model, error) {
	ascending := slices.Sorted(slices.Values(s.mags))
	largest := func(rank int) float64 { return ascending[max(len(ascending)-rank, 0)] }
	own := mc
	if steady, err := catalog.EstimateMc(s.times, s.mags); err == nil {
		own = max(mc, min(steady, largest(minETASEvents)))
	}
	if len(s.mags) > maxETASEvents {
		own = max(own, largest(maxETASEvents))
	}
	etas, err := rate.FitETAS(s.times, s.mags, own, s.end)
	return rate.Model{Mc: mc, Memory: omoriMemory, ETAS: etas}, err
}

// midnightWeight counts the midnights of one horizon as one observation, since
// one event decides them all.
func midnightWeight(days float64) float64 { return min(1, 1/days) }

// baseRate returns the share of midnights that an event follows, kept off 0 and 1.
func baseRate(q question, points []point) float64 {
	var hits, midnights float64
	for _, p := range points {
		if p.midnight {
			hits, midnights = hits+indicator(q.happens(p)), midnights+1
		}
	}
	return (hits + 0.5) / (midnights + 1)
}

// newTerm returns an input's range over all points and its mean over the midnights.
func newTerm(points []point, input func(i int) float64) stack.Term {
	t := stack.Term{Low: math.Inf(1), High: math.Inf(-1)}
	var midnights float64
	for i, p := range points {
		x := input(i)
		t.Low, t.High = min(t.Low, x), max(t.High, x)
		if p.midnight {
			midnights++
			t.Mean += (x - t.Mean) / midnights
		}
	}
	return t
}
