package etas

import "math"

const (
	// An event of Mc + sequenceExcess or more starts a sequence.
	sequenceExcess = 1
	// maxSequences is how many events have a productivity of their own at one time.
	maxSequences = 6
	// A silence in which the background alone should have given holeEvents, and that
	// lasts holeDays, is a hole in the catalogue.
	holeEvents = 20
	holeDays   = 2
	// certain is the evidence of a factor that never changes.
	certain = 1e12
)

// A factor starts with the evidence of so many events, and remembers about so many.
// They were chosen on validation periods. The evidence of a sequence makes its
// productivity uncertain by a factor of about three either way.
const (
	sequenceEvidence, sequenceMemory     = 1.0, 5
	triggeredEvidence, triggeredMemory   = 5, 400
	backgroundEvidence, backgroundMemory = 10, 100
)

// factor is an uncertain multiplier of one part of the rate. It has a gamma
// distribution with mean 1 at first, and then learns from the events that come against
// those that were expected.
type factor struct {
	came, expected float64 // the shape and the rate of the distribution
	recent         float64 // the part of expected since the last event
}

func newFactor(evidence float64) factor { return factor{came: evidence, expected: evidence} }

func (f *factor) mean() float64 { return f.came / f.expected }

// hazard returns -log of the chance that none of so many expected events comes.
func (f *factor) hazard(expected float64) float64 { return f.came * log1p(expected/f.expected) }

// log1p is [math.Log1p] for x >= 0, right to a few parts in 10^9 and twice as fast.
func log1p(x float64) float64 {
	if x < seriesLimit {
		return x * (1 - x*(1.0/2-x*(1.0/3-x/4)))
	}
	return math.Log(1 + x)
}

// wait takes a silence in which events were expected, and returns its hazard.
func (f *factor) wait(expected float64) float64 {
	hazard := f.hazard(expected)
	f.expected, f.recent = f.expected+expected, f.recent+expected
	return hazard
}

// observe takes an event that belongs to this part with the given chance, and matches
// the mean and variance of the result. Then it forgets, so that what it has learned is
// worth about memory events, on top of the evidence that it started with.
func (f *factor) observe(chance, evidence, memory float64) {
	came := f.came + chance
	shrink := came / (came + chance*(1-chance))
	keep := memory / (memory + (chance+f.recent)/2)
	f.came = evidence + (came*shrink-evidence)*keep
	f.expected = evidence + (f.expected*shrink-evidence)*keep
	f.recent = 0
}

// sequence is an event whose productivity is being learned from its aftershocks.
type sequence struct {
	factor
	index        int // among the history's records
	day, mag     float64
	productivity float64 // in the area, before the factor
	omori        float64 // g of its age, on the state's day
	// blindsUntil is the last day on which it could hide any of the area's events.
	blindsUntil float64
	// relief is how much less it hides than [Learning.Recovery] says, by the magnitudes since.
	relief float64
}

// state sums up every event so far. A copy is a checkpoint.
type state struct {
	day float64
	// triggering is the productivity in the area of all events but the sequences, by decay.
	triggering            spectrum
	background, triggered factor
	sequences             [maxSequences]sequence
	active                int
	drift                 drift
	slopes                recentSlopes
}

// typicalFlow returns the productivity a day that stands for unknown time.
func (p *Process) typicalFlow(s *state) float64 {
	return p.model.Typical * p.model.Mu * s.background.mean() / p.law.weights.dot(&p.law.lifetimes)
}

// flow lets days pass whose single events are not known, with a steady productivity a day.
func (p *Process) flow(s *state, days, productivity float64) {
	var loss spectrum
	p.law.losses(&loss, days)
	for k := range loss {
		s.triggering[k] += loss[k] * (productivity*p.law.lifetimes[k] - s.triggering[k])
	}
}

// youngest is the least age, in days, at which a sequence's glare is taken.
const youngest = 1e-5

// glare returns the largest M - relief - 0.75 log10(age) among the sequences that could still hide
// events, and the number of that one.
func (s *state) glare(day float64) (glare float64, brightest int) {
	glare = math.Inf(-1)
	for i := range s.active {
		if q := &s.sequences[i]; day < q.blindsUntil {
			if g := q.mag - q.relief - recoverySlope*math.Log10E*math.Log(max(day-q.day, youngest)); g > glare {
				glare, brightest = g, i
			}
		}
	}
	return glare, brightest
}

// blinded returns the level of completeness above Mc that a glare causes.
func (p *Process) blinded(glare float64) float64 {
	if p.model.Learning == nil {
		return 0
	}
	return glare - p.model.Learning.Recovery - p.model.Mc
}

// span is a stretch of time, up to the day end, in which a steady share of the events
// is detected. In a hole that share is 0.
type span struct{ end, seen float64 }

// advance moves s to a later day with no event on the way, and returns the hazard of
// that silence. It appends the spans that it crosses to spans, if that is not nil.
func (p *Process) advance(s *state, day float64, spans *[]span) (hazard float64, hole bool) {
	steady := p.detection.seen(s.drift.level)
	days := day - s.day
	hole = p.model.Learning != nil && days > holeDays && steady*p.model.Mu*s.background.mean()*days > holeEvents
	for s.day < day {
		next := span{day, steady}
		if hole {
			next.seen = 0
			p.flow(s, days, p.typicalFlow(s))
			for i := range s.active {
				s.sequences[i].omori = p.law.at(day - s.sequences[i].day)
			}
		} else {
			if glare, i := s.glare(s.day); p.blinded(glare) > s.drift.level {
				next.end = min(day, s.day+max(s.day-s.sequences[i].day, youngest)/2)
				glare, _ = s.glare((s.day + next.end) / 2)
				next.seen = p.detection.seen(max(p.blinded(glare), s.drift.level))
			}
			hazard += p.wait(s, next.end-s.day, next.seen)
		}
		if s.day = next.end; spans != nil {
			*spans = append(*spans, next)
		}
	}
	return hazard, hole
}

// wait lets days pass in which the given share of events would have been detected.
func (p *Process) wait(s *state, days, seen float64) float64 {
	var loss spectrum
	p.law.losses(&loss, days)
	var triggered float64
	for k := range loss {
		lost := s.triggering[k] * loss[k]
		s.triggering[k] -= lost
		triggered += lost * p.law.weights[k] * p.law.lifetimes[k]
	}
	hazard := s.background.wait(seen*p.model.Mu*days) + s.triggered.wait(seen*triggered)
	taper := math.Exp(-days / p.law.tau)
	for i := range s.active {
		q := &s.sequences[i]
		hazard += q.wait(seen * q.productivity * p.law.step(&q.omori, s.day-q.day, days, taper))
	}
	return hazard
}

// rates are the parts of the rate in the area, in events a day, detected or not.
type rates struct {
	background, triggered, total float64
	sequences                    [maxSequences]float64
}

func (p *Process) rates(s *state) rates {
	r := rates{background: p.model.Mu * s.background.mean(), triggered: s.triggering.dot(&p.law.weights) * s.triggered.mean()}
	r.total = r.background + r.triggered
	for i := range s.active {
		q := &s.sequences[i]
		r.sequences[i] = q.mean() * q.productivity * q.omori
		r.total += r.sequences[i]
	}
	return r
}

// observe learns from an event in the area, on the state's day.
func (p *Process) observe(s *state, a *arrival) {
	r := &a.rates
	s.background.observe(r.background/r.total, p.model.Learning.Evidence, backgroundMemory)
	s.triggered.observe(r.triggered/r.total, triggeredEvidence, triggeredMemory)
	for i := range s.active {
		s.sequences[i].observe(r.sequences[i]/r.total, sequenceEvidence, sequenceMemory)
	}
	excess, complete := p.model.aboveMc(&a.record)
	if a.blinded > a.drift {
		s.sequences[a.brightest].relieve(p.detection, excess, a.blinded)
	}
	s.drift.observe(p.detection, excess, a.blinded)
	s.slopes.observe(excess, complete)
}

// tomorrow returns the rate of a sequence's own aftershocks, one day after the given one.
func (p *Process) tomorrow(q *sequence, day float64) float64 {
	return q.mean() * q.productivity * p.law.at(day+1-q.day)
}

// trigger adds the last of the records to the state. If that ends a sequence, its
// record keeps what was learned.
func (p *Process) trigger(s *state, records []record) {
	index := len(records) - 1
	r := &records[index]
	q := sequence{newFactor(sequenceEvidence), index, r.Day, r.Mag, r.productivity * r.inArea, 0, math.Inf(-1), 0}
	if p.model.Learning == nil || r.Mag < p.model.Mc+sequenceExcess-tolerance {
		for k := range s.triggering {
			s.triggering[k] += q.productivity
		}
		return
	}
	if q.omori = p.law.at(0); r.inArea > 0.1 { // from further off it hides nothing
		q.blindsUntil = r.Day + pow10((r.Mag-p.model.Mc-min(p.model.Learning.Recovery, leastRecovery))/recoverySlope)
	}
	if s.active < maxSequences {
		s.sequences[s.active] = q
		s.active++
		return
	}
	// The one that promises least for tomorrow makes way.
	weakest, least := &q, p.tomorrow(&q, s.day)
	for i := range s.sequences {
		if v := p.tomorrow(&s.sequences[i], s.day); v < least {
			weakest, least = &s.sequences[i], v
		}
	}
	records[weakest.index].learned = weakest.mean()
	for k, left := range p.law.left(s.day - weakest.day) {
		s.triggering[k] += left * weakest.mean() * weakest.productivity
	}
	*weakest = q
}
