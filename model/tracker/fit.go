package tracker

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// Sample is one labelled window. Times are in seconds.
type Sample struct {
	Time float64
	// WindowTTF is the window's own estimate, from a model that was not
	// trained on its cycle.
	WindowTTF float64
	Amplitude float64
	// TTF is the true time to failure. A cycle starts where it rises.
	TTF float64
}

// The settings that Fit chooses among.
var (
	endGains   = []float64{1, 2, 4, 8, 16, 64}
	startGains = []float64{4, 8, 16, 32, 64, 128, 256}
	memories   = []float64{-1, -0.75, -0.5, -0.25, 0.25, 0.5, 0.75, 1}
)

const (
	// Errors in the last lateShare of a typical cycle are added once more, with the weight lateWeight.
	lateShare  = 0.2
	lateWeight = 0.1
	// A few cycles show a pattern by chance, so the previous cycle is used
	// only if there are memoryCycles, and an exponent k adds memoryCost·k² to the cost.
	memoryCycles = 14
	memoryCost   = 0.05
)

// Fit learns a tracker from runs of labelled windows, each in time order.
func Fit(runs [][]Sample) (*Params, error) {
	var cycles []Cycle
	for _, run := range runs {
		cycles = append(cycles, Cycles(run)...)
	}
	if len(cycles) < 2 {
		return nil, errors.New("tracker: fitting needs at least 2 cycles")
	}
	base := Params{Cycle: typicalLength(cycles)}
	if !(base.Cycle > 0) {
		return nil, errors.New("tracker: the times to failure are not positive")
	}
	base.BurstLevel, base.BurstLead = fitBurst(cycles, base.Cycle)

	trials := tryAll(base, cycles)
	p := choose(trials, -1).params
	p.Bands, p.Countdown = fitInterval(trials, cycles)
	return &p, p.Check()
}

// typicalLength is the mean length of the cycles whose start was seen or, when
// there is none, of what is left of the others.
func typicalLength(cycles []Cycle) float64 {
	var seen, all, count float64
	for _, c := range cycles {
		all += c.Samples[0].TTF
		if c.AfterFailure {
			seen += c.Failure() - c.Samples[0].Time
			count++
		}
	}
	if count == 0 {
		return all / float64(len(cycles))
	}
	return seen / count
}

// tally sums absolute errors, over all windows and over the late ones.
type tally struct{ all, count, late, lateCount float64 }

// trial is one setting with its errors in each cycle.
type trial struct {
	params Params
	cycles []tally
}

func tryAll(base Params, cycles []Cycle) []*trial {
	options := []float64{0}
	if len(cycles) >= memoryCycles {
		options = append(options, memories...)
	}
	// The tracker must not be worse than its parts, so it may also be either alone: the windows, or the clock.
	windows, clock := Params{Cycle: base.Cycle, GainEnd: 1e6, GainStart: 1e6}, base
	clock.GainEnd, clock.GainStart = 0.01, 0.01
	trials := []*trial{try(windows, cycles), try(clock, cycles)}
	for _, base.Memory = range options {
		for _, base.GainEnd = range endGains {
			for _, base.GainStart = range startGains {
				if base.GainStart >= base.GainEnd {
					trials = append(trials, try(base, cycles))
				}
			}
		}
	}
	return trials
}

func try(p Params, cycles []Cycle) *trial {
	tallies := make([]tally, len(cycles))
	replay(&p, cycles, func(cycle int, s Sample, t *Tracker) {
		sum, miss := &tallies[cycle], math.Abs(t.ttf-s.TTF)
		sum.all += miss
		sum.count++
		if s.TTF < lateShare*p.Cycle {
			sum.late += miss
			sum.lateCount++
		}
	})
	return &trial{p, tallies}
}

func replay(p *Params, cycles []Cycle, visit func(cycle int, s Sample, t *Tracker)) {
	t := New(p)
	for i, c := range cycles {
		if !c.AfterFailure {
			t.Reset()
		}
		for _, s := range c.Samples {
			t.step(s.Time, s.WindowTTF, s.Amplitude)
			visit(i, s, t)
		}
	}
}

// cost is what Fit minimises. The argument without is the number of a cycle to leave out.
func (t *trial) cost(without int) float64 {
	var sum tally
	for i, c := range t.cycles {
		if i != without {
			sum = tally{sum.all + c.all, sum.count + c.count, sum.late + c.late, sum.lateCount + c.lateCount}
		}
	}
	cost := sum.all/sum.count + lateWeight*sum.late/max(sum.lateCount, 1)
	return cost * (1 + memoryCost*t.params.Memory*t.params.Memory)
}

func choose(trials []*trial, without int) *trial {
	return slices.MinFunc(trials, func(a, b *trial) int { return cmp.Compare(a.cost(without), b.cost(without)) })
}

// fitInterval takes each cycle's errors under the setting that the other
// cycles choose, since errors under a setting tuned on it are too small.
func fitInterval(trials []*trial, cycles []Cycle) (bands []Band, countdown Band) {
	chosen := make([]*trial, len(cycles))
	for i := range cycles {
		chosen[i] = choose(trials, i)
	}
	var tracking, counting []outcome
	replayed := map[*trial]bool{}
	for _, setting := range chosen {
		if replayed[setting] {
			continue
		}
		replayed[setting] = true
		replay(&setting.params, cycles, func(cycle int, s Sample, t *Tracker) {
			switch {
			case chosen[cycle] != setting:
			case t.counting():
				counting = append(counting, outcome{t.ttf, s.TTF})
			default:
				tracking = append(tracking, outcome{t.ttf, s.TTF})
			}
		})
	}
	return fitBands(tracking, len(cycles)), fitBand(counting, len(cycles))
}
