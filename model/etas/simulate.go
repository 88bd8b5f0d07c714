package etas

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// MaxSimulatedEvents is the most events that one simulated catalogue may hold.
const MaxSimulatedEvents = 5_000_000

// Simulate draws catalogues of the events in the area over the next days, from the
// magnitude or Mc up, and passes each in time order to each, which must not keep the slice. Without an
// area their places are NaN. The same seed gives the same catalogues.
func (o *Outlook) Simulate(ctx context.Context, mag, days float64, catalogues int, seed uint64, each func(number int, events []Event) error) error {
	m := o.Model()
	s := simulation{Outlook: o, end: o.Day + days, days: days, random: rand.New(rand.NewPCG(seed, 0))}
	s.pastTotals, s.unseen = o.parents(days)
	floats.CumSum(s.pastTotals, s.pastTotals)
	s.fitted, s.recent = m.Magnitudes.inverse(m.Mc), o.magnitudes.inverse(m.Mc)
	s.prune(max(mag, m.Mc))
	s.sources = o.process.background()
	var total float64
	for _, source := range s.sources.sources {
		total += source.Weight
		s.sourceTotals = append(s.sourceTotals, total)
	}
	for i := range o.state.active {
		s.zones[i] = o.zone(&o.state.sequences[i])
	}
	for number := range catalogues {
		if err := s.draw(ctx); err != nil {
			return err
		}
		if err := each(number, s.events); err != nil {
			return err
		}
	}
	return nil
}

// tooSmall stands for a magnitude under the least that was asked for.
const tooSmall = -100

type simulation struct {
	*Outlook
	end, days float64
	random    *rand.Rand
	// The running sums of what the past events and the background's sources contribute.
	pastTotals, sourceTotals []float64
	unseen                   float64
	sources                  *background
	zones                    [maxSequences]zone
	fitted, recent           func(share float64) (mag float64)
	// The events have the magnitudes of the model's law, which set what they trigger, until
	// the draw ends. mags holds those of the same rank in the recent law, or tooSmall.
	events []Event
	mags   []float64

	// An event under the magnitude least matters only if it has an aftershock that
	// matters, and only the share needed of all events is drawn.
	least, needed float64
	// smallTotals is the running sum, by class, of the share of events that are under
	// least and needed. smallOffspring is the mean of their needed aftershocks.
	smallTotals, smallOffspring []float64
}

// prune finds the share of events that are needed, which depends on itself.
func (s *simulation) prune(least float64) {
	const iterations = 200
	p := s.process
	s.least, s.needed = least, 1
	if least <= p.model.Mc {
		return
	}
	all := p.model.magnitudeClasses(s.Share(least), 1)
	all = slices.DeleteFunc(all, func(c magnitudeClass) bool { return c.targets == c.share })
	s.smallTotals, s.smallOffspring = make([]float64, len(all)), make([]float64, len(all))
	for range iterations {
		var total float64
		for i, c := range all {
			s.smallOffspring[i] = s.needed * p.futureProductivity(c.productivity, s.state.damping()) * p.law.envelope(0, s.days)
			total += (c.share - c.targets) * p.chanceOfAny(s.smallOffspring[i])
			s.smallTotals[i] = total
		}
		s.needed = s.Share(least) + total
	}
}

func (s *simulation) draw(ctx context.Context) error {
	p, state := s.process, &s.state
	s.events, s.mags = s.events[:0], s.mags[:0]
	triggered := s.weights.triggered * s.multiplier(&state.triggered)
	for range s.poisson(s.needed * (s.weights.background*s.multiplier(&state.background)*p.model.Mu*s.days + triggered*s.unseen)) {
		s.addBackground()
	}
	if n := len(s.pastTotals); n > 0 {
		for range s.poisson(s.needed * triggered * s.pastTotals[n-1]) {
			s.addAftershock(s.records[s.choose(s.pastTotals)].Event, s.days)
		}
	}
	for i := range state.active {
		s.addSequence(&state.sequences[i], s.weights.sequences[i], &s.zones[i])
	}
	for i := 0; ; i++ {
		switch {
		case len(s.events) > MaxSimulatedEvents:
			return ErrTooManyEvents
		case i%4096 == 0 && ctx.Err() != nil:
			return ctx.Err()
		case i == len(s.events):
			for j, mag := range s.mags {
				s.events[j].Mag = mag
			}
			s.events = slices.DeleteFunc(s.events, func(e Event) bool { return e.Mag == tooSmall })
			slices.SortFunc(s.events, func(a, b Event) int { return cmp.Compare(a.Day, b.Day) })
			return nil
		}
		if e := s.events[i]; s.mags[i] == tooSmall {
			s.addNeededAftershocks(e)
		} else {
			s.addAftershocks(e, s.luck()*p.futureProductivity(p.model.productivity(e.Mag), state.damping()))
		}
	}
}

func (s *simulation) multiplier(f *factor) float64 {
	return distuv.Gamma{Alpha: f.came, Beta: f.expected, Src: s.random}.Rand()
}

// luck draws the multiplier of a future event's productivity that [Process.chanceOfAny] assumes.
func (s *simulation) luck() float64 {
	if s.Model().Learning == nil {
		return 1
	}
	return s.random.ExpFloat64()
}

// poisson draws a count, which is cut off just past what a catalogue may hold.
func (s *simulation) poisson(mean float64) int {
	if mean > 10 {
		return int(min(distuv.Poisson{Lambda: min(mean, 1e9), Src: s.random}.Rand(), float64(2*MaxSimulatedEvents-len(s.events))))
	}
	count := 0
	for sum := s.random.ExpFloat64(); sum < mean; sum += s.random.ExpFloat64() {
		count++
	}
	return count
}

func (s *simulation) choose(totals []float64) int {
	return sort.SearchFloat64s(totals, (1-s.random.Float64())*totals[len(totals)-1])
}

func (s *simulation) addSequence(q *sequence, weight float64, z *zone) {
	r := &s.records[q.index]
	weight *= s.multiplier(&q.factor)
	s.addAftershocks(r.Event, weight*(1-z.share)*r.productivity)
	for range s.poisson(s.needed * weight * z.share * q.productivity * s.process.law.envelope(s.Day-q.day, s.days)) {
		if day, ok := s.dayAfter(q.day, s.days); ok {
			s.addNear(day, func() Source { return z.sources[s.random.IntN(len(z.sources))] })
		}
	}
}

func (s *simulation) addAftershocks(parent Event, productivity float64) {
	start := max(parent.Day, s.Day)
	for range s.poisson(s.needed * productivity * s.process.law.envelope(start-parent.Day, s.end-start)) {
		s.addAftershock(parent, s.end-start)
	}
}

// addNeededAftershocks draws those of a small event, of which there is at least one
// within a whole horizon of it.
func (s *simulation) addNeededAftershocks(parent Event) {
	mean := s.smallOffspring[s.Model().class(parent.Mag)]
	if s.Model().Learning == nil {
		mean += math.Log1p(s.random.Float64() * math.Expm1(-mean)) // what is left after the first
	}
	for range 1 + s.poisson(s.luck()*mean) {
		s.addAftershock(parent, s.days)
	}
}

// dayAfter draws an aftershock's day from the envelope of the Omori law over the given days. It
// drops one that the taper rules out, or that falls after the horizon.
func (s *simulation) dayAfter(parentDay, days float64) (day float64, ok bool) {
	law, start := s.process.law, max(parentDay, s.Day)
	wait := law.wait(start-parentDay, days, s.random.Float64())
	return start + wait, s.random.ExpFloat64() >= wait/law.tau && start+wait <= s.end
}

// addAftershock drops one that falls outside the area.
func (s *simulation) addAftershock(parent Event, days float64) {
	p := s.process
	day, ok := s.dayAfter(parent.Day, days)
	if !ok {
		return
	}
	if p.area == nil {
		s.add(day, math.NaN(), math.NaN())
	} else if latitude, longitude, ok := s.scatter(parent.Latitude, parent.Longitude, p.widths[p.model.class(parent.Mag)], p.model.Rho); ok {
		s.add(day, latitude, longitude)
	}
}

// scatter draws a point from the kernel f, and reports whether it is in the area.
func (s *simulation) scatter(latitude, longitude, width, rho float64) (float64, float64, bool) {
	km := math.Sqrt(width * math.Expm1(s.random.ExpFloat64()/rho))
	north, east := math.Sincos(2 * math.Pi * s.random.Float64())
	latitude, longitude = latitude+km*north/kmPerDegree, math.Remainder(longitude+km*east/kmPerDegreeEast(latitude), 360)
	return latitude, longitude, km < earthKm && math.Abs(latitude) <= 90 && s.process.area.contains(latitude, longitude)
}

func (s *simulation) addBackground() {
	switch day := s.Day + s.days*s.random.Float64(); {
	case s.process.area == nil:
		s.add(day, math.NaN(), math.NaN())
	case s.random.Float64() < s.sources.uniform:
		s.addAnywhere(day)
	default:
		s.addNear(day, func() Source { return s.sources.sources[s.choose(s.sourceTotals)] })
	}
}

// addNear draws sources until one gives a place in the area.
func (s *simulation) addNear(day float64, draw func() Source) {
	const mostTries = 100 // sources far from the area must not stall the draw
	for range mostTries {
		source := draw()
		if latitude, longitude, ok := s.scatter(source.Latitude, source.Longitude, source.Km*source.Km, 1); ok {
			s.add(day, latitude, longitude)
			return
		}
	}
	s.addAnywhere(day)
}

func (s *simulation) addAnywhere(day float64) {
	latitude, longitude := s.process.area.draw(s.random)
	s.add(day, latitude, longitude)
}

// add draws the magnitude of a needed event. One under least is only that of its class.
func (s *simulation) add(day, latitude, longitude float64) {
	e, mag := Event{Day: day, Latitude: latitude, Longitude: longitude}, float64(tooSmall)
	share, small := s.needed*(1-s.random.Float64()), 0.0 // of events that are larger
	if n := len(s.smallTotals); n > 0 {
		small = s.smallTotals[n-1]
	}
	if share <= small {
		e.Mag = s.Model().classMag(sort.SearchFloat64s(s.smallTotals, share))
	} else {
		e.Mag, mag = s.fitted(share-small), max(s.recent(share-small), s.least)
	}
	s.events, s.mags = append(s.events, e), append(s.mags, mag)
}
