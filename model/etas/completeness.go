package etas

import "math"

// A catalogue is complete from some level above Mc, which rises for a while after a
// large event and drifts as the network changes. Under that level the chance of
// detecting an event falls by 10^-rollOff for each unit of magnitude.
const (
	rollOff = 3.5
	// driftLevels are the levels, a class apart, among which the drift is tracked.
	driftLevels = 48
	// driftCost is the log-likelihood that a change of level must gain.
	driftCost = 16
	// mostGain limits the say of one event, so that a great earthquake moves no level.
	mostGain = 3.5
	// recoverySlope is the fall of the level for each tenfold age of a large event.
	recoverySlope = 0.75
	// leastRecovery is the lowest [Learning.Recovery] that a fit tries.
	leastRecovery = 2.5
)

// detection tables what is missed at each level of completeness.
type detection struct {
	// logSeen is the log of the share of events that are detected.
	logSeen [classes]float64
	// hidden is the productivity, for K 1, of the missed events for each one that is detected.
	hidden [classes]float64
}

func newDetection(m *Model) *detection {
	d := &detection{}
	b := m.Magnitudes.B
	// integral is that of b ln(10) 10^(slope x), from 0 to level.
	integral := func(slope, level float64) float64 {
		if math.Abs(slope) < 1e-9 {
			return b * math.Ln10 * level
		}
		return b * math.Expm1(math.Ln10*slope*level) / slope
	}
	for class := range classes {
		level := float64(class) * classWidth
		atMc := pow10(-rollOff * level)
		seen := pow10(-b*level) + atMc*integral(rollOff-b, level)
		d.logSeen[class] = math.Log(seen)
		d.hidden[class] = (integral(m.Alpha-b, level) - atMc*integral(m.Alpha+rollOff-b, level)) / seen
	}
	return d
}

// atLevel interpolates a table of classes.
func atLevel(table *[classes]float64, level float64) float64 {
	x := clamp(level/classWidth, 0, classes-2)
	class := int(x)
	return table[class] + (x-float64(class))*(table[class+1]-table[class])
}

// seen returns the share of events that are detected at a level.
func (d *detection) seen(level float64) float64 {
	if level <= 0 {
		return 1
	}
	return math.Exp(atLevel(&d.logSeen, level))
}

// logLikelihood returns that of a magnitude Mc + excess at a level, less that at level 0.
func (d *detection) logLikelihood(excess, level float64) float64 {
	return math.Ln10*rollOff*min(excess-level, 0) - atLevel(&d.logSeen, level)
}

// drift follows the level from the magnitudes alone, and from past ones only. It is
// the forward pass of Viterbi's algorithm, with a fixed cost for each change.
type drift struct {
	behind [driftLevels]float64 // how far each level's best path trails the best of all
	level  float64
}

// newDrift starts at the level of a class.
func newDrift(class int) drift {
	d := drift{level: float64(class) * classWidth}
	for i := range d.behind {
		d.behind[i] = driftCost / 4 // the level is only a guess, so a first change is cheaper
	}
	d.behind[class] = 0
	return d
}

// observe takes a magnitude of Mc + excess, at a time when large events alone had
// raised the level to blinded.
func (d *drift) observe(table *detection, excess, blinded float64) {
	best, whenBlinded := 0, table.logLikelihood(excess, max(blinded, 0))
	for i := range d.behind {
		gain := whenBlinded
		if level := float64(i) * classWidth; level > blinded {
			gain = -table.logSeen[i]
			if excess < level {
				gain += math.Ln10 * rollOff * (excess - level)
			}
		}
		if gain > whenBlinded+mostGain {
			gain = whenBlinded + mostGain
		}
		if d.behind[i] -= gain; d.behind[i] < d.behind[best] {
			best = i
		}
	}
	least := d.behind[best]
	for i, behind := range d.behind {
		if d.behind[i] = behind - least; d.behind[i] > driftCost {
			d.behind[i] = driftCost
		}
	}
	d.level = float64(best) * classWidth
}

// relieve moves the level that a sequence causes a little way up the log-likelihood of a magnitude
// of Mc + excess. Were the level too high, as the formula's is for great earthquakes, each
// event seen would stand for a host of missed ones.
func (q *sequence) relieve(table *detection, excess, level float64) {
	const pace, least = 0.025, -0.5 // the pace was chosen on validation periods
	slope := (table.logLikelihood(excess, level+classWidth/2) - table.logLikelihood(excess, level-classWidth/2)) / classWidth
	q.relief = max(q.relief-pace*slope, least)
}

// fitRecovery returns the most probable [Learning.Recovery], from the magnitudes
// that followed large events.
func fitRecovery(p *Process, records []record) float64 {
	const lowest, steps, priorSpread = leastRecovery, 41, 0.5
	m, prior := p.model, Generic(p.model.Mc).Learning.Recovery
	var scores [steps]float64
	for i := range records {
		r := &records[i]
		if r.Outside || r.glare-lowest-m.Mc <= r.drift {
			continue
		}
		excess := m.excess(&r.Event)
		for j := range scores {
			level := max(r.glare-(lowest+float64(j)*classWidth)-m.Mc, r.drift)
			scores[j] += p.detection.logLikelihood(excess, level)
		}
	}
	best, bestScore := prior, math.Inf(-1)
	for j, score := range scores {
		recovery := lowest + float64(j)*classWidth
		z := (recovery - prior) / priorSpread
		if score -= z * z / 2; score > bestScore {
			best, bestScore = recovery, score
		}
	}
	return best
}
