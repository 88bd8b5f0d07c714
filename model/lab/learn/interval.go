package learn

import (
	"math"

	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/tracker"
)

const (
	// bands is the number of values of the estimate that have a width of their own.
	bands = 5
	// reach is the half-width in mean errors. Of normal errors 80% are within
	// 1.6, but a mean of a few cycles' errors is itself uncertain.
	reach = 2.1
	// After each cycle, the logarithm of the width moves by widthGain times the
	// shortfall in coverage, up to maxWidening either way. The first cycles,
	// which only the clock predicts, say little about the later ones.
	widthGain, maxWidening, uncountedCycles = 1.2, 1.5, 4
	// bandMemory is the weight of a cycle's errors beside the next one's.
	bandMemory = 0.87
)

// average is a weighted mean.
type average struct{ Sum, Weight float64 }

func (a *average) add(x, weight float64) { a.Sum, a.Weight = a.Sum+weight*x, a.Weight+weight }
func (a *average) fade(factor float64)   { a.Sum, a.Weight = a.Sum*factor, a.Weight*factor }

// with returns the mean, as if it also held a prior value.
func (a *average) with(prior, weight float64) float64 {
	return (a.Sum + weight*prior) / (a.Weight + weight)
}

// interval sizes a blend's 80% interval by its recent errors, in typical cycles.
type interval struct {
	// Bands holds the mean error where the estimate was near each of several
	// values from 0 to a whole cycle, and Announced that after a burst.
	Bands     [bands]average
	Announced average
	// Widening is the logarithm of a factor on the width. It grows after a cycle
	// in which the interval held too little, and shrinks otherwise, as in
	// adaptive conformal inference (Gibbs and Candès 2021).
	Widening float64
	Cycles   int
}

// usualError returns the recent mean error. It begins at that of an irregular rig.
func (v *interval) usualError() float64 {
	const irregular, priorCycles, least = 0.15, 0.02, 1e-4
	var all average
	for _, band := range v.Bands {
		all = average{all.Sum + band.Sum, all.Weight + band.Weight}
	}
	return max(all.with(irregular, priorCycles), least)
}

// around puts the interval around a time to failure.
func (v *interval) around(ttf, typical float64, announced bool) blended {
	const priorCycles = 0.2
	if math.IsNaN(ttf) {
		return blended{Countdown: NoCountdown()}
	}
	first, share := between(ttf/typical, bands)
	usual := v.usualError()
	size := math.Exp(v.Widening) * ((1-share)*v.Bands[first].with(usual, priorCycles) + share*v.Bands[first+1].with(usual, priorCycles))
	if announced {
		size = v.Announced.with(usual/10, priorCycles/10)
	}
	half := reach * size * typical
	return blended{Countdown{ttf, max(ttf-half, 0), ttf + half}, announced}
}

// update takes the outcomes of one cycle, whose errors it divides by unit.
func (v *interval) update(outcomes []outcome, typical, unit float64, changed bool) {
	v.Cycles++
	// Errors fall quickly at first, as the models learn, so the earliest are forgotten sooner.
	memory := min(bandMemory, 1-1/(1+0.6*float64(v.Cycles)))
	if changed {
		memory = changeMemory
	}
	v.Announced.fade(memory)
	for i := range v.Bands {
		v.Bands[i].fade(memory)
	}
	var held float64
	weight := 1 / float64(len(outcomes))
	for _, o := range outcomes {
		if o.holds(o.truth) {
			held += weight
		}
		if o.announced {
			v.Announced.add(o.miss()/unit, weight)
			continue
		}
		first, share := between(o.TTF/typical, bands)
		v.Bands[first].add(o.miss()/unit, (1-share)*weight)
		v.Bands[first+1].add(o.miss()/unit, share*weight)
	}
	if v.Cycles > uncountedCycles {
		v.Widening = min(max(v.Widening+widthGain*(tracker.Coverage-held), -maxWidening), maxWidening)
	}
}

func (c Countdown) holds(truth float64) bool { return c.Low <= truth && truth <= c.High }

// imminent returns the chance of failure within half a second, under the
// logistic distribution that has the countdown's median and upper bound.
func (c Countdown) imminent() float64 {
	return num.Sigmoid((tracker.ImminentSeconds - c.TTF) / (c.High - c.TTF) * num.Logit((1+tracker.Coverage)/2))
}
