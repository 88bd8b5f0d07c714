package learn

import (
	"math"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

// The parts of a blend. Saved states hold their errors in this order.
const (
	clockPart = iota
	outsidePart
	windowPart
	trackerPart
	ridgePart
	stressPart
	treesPart
	partCount
)

// parts holds each part's time to failure in seconds, or NaN.
type parts [partCount]float64

func noParts() (p parts) {
	for i := range p {
		p[i] = math.NaN()
	}
	return p
}

func (p *parts) any() bool { return slices.ContainsFunc(p[:], num.Finite) }

// signalOnly keeps the learner's own models of the signal.
func (p *parts) signalOnly() parts {
	own := noParts()
	own[windowPart], own[trackerPart] = p[windowPart], p[trackerPart]
	return own
}

const (
	// stages is the number of stretches of a cycle that have weights of their own.
	stages = 3
	// errorMemory is the weight of a cycle's errors beside the next one's, and
	// changeMemory that of the errors from before a change of regime.
	errorMemory, changeMemory = 0.88, 0.3
	// A trained bundle has seen more cycles than the other parts, so with equal errors it outweighs them all.
	outsideVotes = 8
)

// comparison sums the recent errors of a part, and of its blend on the same rows.
type comparison struct{ Part, Blend float64 }

func (c *comparison) add(part, blend float64) { c.Part, c.Blend = c.Part+part, c.Blend+blend }
func (c *comparison) fade(factor float64)     { c.Part, c.Blend = c.Part*factor, c.Blend*factor }
func (c *comparison) isClearlyWorse() bool    { return c.Part > 1.25*c.Blend }

// blend weighs parts by their recent errors, and gives the result an interval.
// Errors are in typical cycles, and each cycle's rows together weigh 1.
type blend struct {
	Errors   [stages][partCount]comparison
	Interval interval
}

// between returns the two neighbouring points of an even grid from 0 to 1
// around x, and the share that belongs to the second.
func between(x float64, points int) (first int, share float64) {
	x = min(max(x, 0), 1) * float64(points-1)
	first = min(int(x), points-2)
	return first, x - float64(first)
}

// mean returns the weighted mean of the parts at a phase of the cycle, or NaN if there is none.
func (b *blend) mean(p *parts, phase float64) float64 {
	// One cycle that goes against a trained bundle is no reason to drop it.
	priorCycles := 0.3
	if !math.IsNaN(p[outsidePart]) {
		priorCycles = 1.5
	}
	var sum, total float64
	for i, ttf := range p {
		if !math.IsNaN(ttf) {
			// Small differences in error are mostly chance and count for little. Large ones are not.
			excess := min(math.Log(b.relativeError(i, phase, priorCycles)), 5)
			weight := math.Exp(-3*excess - 12*excess*max(excess, 0))
			if i == outsidePart {
				weight *= outsideVotes
			}
			sum, total = sum+weight*ttf, total+weight
		}
	}
	return sum / total
}

// relativeError returns a part's recent error over the blend's, around a phase of the cycle.
// What is assumed before any score weighs as much as priorCycles.
func (b *blend) relativeError(part int, phase, priorCycles float64) float64 {
	const elsewhere = 0.15 // the weight of the rest of the cycle
	// A new model has to prove itself against the clock, and the clock against a trained bundle.
	assumed := 1.3
	switch part {
	case clockPart:
		assumed = 1
	case outsidePart:
		assumed = 0.8
	}
	prior := priorCycles * b.Interval.usualError() / stages
	c := comparison{assumed * prior, prior}
	for _, stage := range b.Errors {
		c.add(elsewhere*stage[part].Part, elsewhere*stage[part].Blend)
	}
	first, share := between(phase, stages)
	for k, weight := range [2]float64{1 - share, share} {
		near := b.Errors[first+k][part]
		c.add(weight*near.Part, weight*near.Blend)
	}
	return c.Part / c.Blend
}

// blended is a blend's answer.
type blended struct {
	Countdown
	// announced is true between a burst and its failure, when the estimate is far surer than usual.
	announced bool
}

// outcome is one row's prediction beside the truth.
type outcome struct {
	blended
	parts        parts
	phase, truth float64
}

func (o *outcome) miss() float64 { return math.Abs(o.TTF - o.truth) }

// update takes the outcomes of one cycle. After a change of regime the older ones count for less.
func (b *blend) update(outcomes []outcome, typical float64, changed bool) {
	if len(outcomes) == 0 {
		return
	}
	// One wild cycle must not decide the weights and the interval for many to come.
	const wild = 4 // times the usual error
	var total float64
	for i := range outcomes {
		total += outcomes[i].miss()
	}
	rows := float64(len(outcomes))
	unit := max(typical, total/rows/(wild*b.Interval.usualError()))
	b.Interval.update(outcomes, typical, unit, changed)

	memory := errorMemory
	if changed {
		memory = changeMemory
	}
	for s := range b.Errors {
		for i := range b.Errors[s] {
			b.Errors[s][i].fade(memory)
		}
	}
	for _, o := range outcomes {
		first, share := between(o.phase, stages)
		for k, weight := range [2]float64{(1 - share) / rows / unit, share / rows / unit} {
			for i, ttf := range o.parts {
				if !math.IsNaN(ttf) {
					b.Errors[first+k][i].add(weight*math.Abs(ttf-o.truth), weight*o.miss())
				}
			}
		}
	}
}
