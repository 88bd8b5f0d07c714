package learn

import (
	"math"
	"slices"

	"github.com/labquake/streamd/model/tracker"
)

// tables holds the data of each of a model's parts.
type tables struct {
	window, cycle, stress table
	targets               []table
	tracked               [][]tracker.Sample
}

// tabulate plays the cycles through the filter, each on its own regime's scales.
func (m *fitter) tabulate(cycles []*cycle) *tables {
	data := &tables{targets: make([]table, m.columns.targets)}
	m.low, m.high = make([]float64, len(m.signals)), make([]float64, len(m.signals))
	var f *filter
	regimes, weights := m.weigh(cycles)
	for i, c := range cycles {
		r, weight := regimes[i], weights[i]
		if weight == 0 {
			f = nil
			continue
		}
		if f == nil || !c.Follows || f.regime != r {
			f = m.newFilter(r)
			f.beginCycle(math.NaN())
			data.tracked = append(data.tracked, nil)
		}
		m.pause()
		for k := range c.Samples {
			f.add(&c.Samples[k])
			m.addRow(data, f, c, k, weight*cycleWeight*c.length()/f.regime.clock.typical/float64(len(c.Samples)))
		}
		f.beginCycle(c.length())
	}
	return data
}

// weigh returns the regime on whose scales each cycle is read, and its weight in the fit.
func (m *fitter) weigh(cycles []*cycle) ([]*regime, []float64) {
	regimes, weights := make([]*regime, len(cycles)), make([]float64, len(cycles))
	fitted, resembles := map[int]*regime{}, map[int]bool{}
	// A change of length that no single cycle showed still gives the cycles before it another clock.
	changed := m.regime.cycles[:m.regime.clock.changedAt]
	if len(changed) > 0 {
		fitted[m.number], resembles[m.number] = &regime{changed, newClock(changed, m.number), m.regime.scales}, true
	}
	for i, c := range cycles {
		age := len(cycles) - 1 - i
		regimes[i], weights[i] = m.regime, math.Pow(cycleMemory, float64(age))
		if c.Regime == m.number && !slices.Contains(changed, c) {
			continue
		}
		if fitted[c.Regime] == nil {
			fitted[c.Regime] = m.fitRegime(cycles, c.Regime)
			resembles[c.Regime] = m.regime.resembles(fitted[c.Regime], m.signals)
		}
		switch regimes[i] = fitted[c.Regime]; {
		case resembles[c.Regime]:
			weights[i] *= resemblingShare
		case len(m.regime.cycles) < settledCycles && age < len(m.regime.cycles)+settledCycles:
			weights[i] = 1.0 / settledCycles
		default:
			weights[i] = 0
		}
	}
	return regimes, weights
}

func (m *model) addRow(data *tables, f *filter, c *cycle, k int, weight float64) {
	s, clock := &c.Samples[k], &f.regime.clock
	elapsed, ttf := s.Time-c.Start, c.End-s.Time
	signal := f.appendSignal(make([]float64, 0, maxFeatures))
	data.window.add(signal, signal[0], ttf/clock.typical, weight)
	for i := range data.targets {
		column := m.columns.target(i)
		if y := f.regime.scales[column].apply(s.Values[column]); !math.IsNaN(y) && m.regime.scales[column].usable() {
			data.targets[i].add(signal, signal[0], y, weight)
		}
	}

	phase, clockError := elapsed/clock.typical, (ttf-clock.remaining(elapsed))/clock.typical
	data.cycle.add(m.appendMarked(make([]float64, 0, maxFeatures), f, phase), phase, clockError, weight)
	if m.readsStress() && !isMissing(s.Values[m.columns.seenStress()]) {
		data.stress.add(f.appendStress(nil), phase, clockError, weight)
	}

	if c.Regime != m.number {
		return
	}
	for i := range f.trends {
		mean := f.trends[i].means[2]
		m.low[i], m.high[i] = min(m.low[i], mean), max(m.high[i], mean)
	}
	if !isMissing(s.Window) && f.regime == m.regime {
		run := &data.tracked[len(data.tracked)-1]
		*run = append(*run, tracker.Sample{Time: s.Time, WindowTTF: float64(s.Window), Amplitude: f.amplitude(), TTF: ttf})
	}
}

func (m *model) readsStress() bool { return m.regime.scales[m.columns.seenStress()].usable() }

// appendMarked appends all the features of the cycle since the last mark.
func (m *model) appendMarked(dst []float64, f *filter, phase float64) []float64 {
	dst = f.appendCycle(append(dst, phase))
	if m.readsStress() {
		dst = f.appendStress(dst)
	}
	return f.appendPast(dst, f.lastLength)
}

// amplitude is what the tracker is given: high as a burst begins, and low otherwise.
func (f *filter) amplitude() float64 {
	if f.heard == f.now {
		return 2
	}
	return 1
}
