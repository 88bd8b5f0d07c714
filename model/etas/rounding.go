package etas

import (
	"math"
	"slices"
)

// coarsestStep is the largest [Magnitudes.Step].
const coarsestStep = 0.5

// RoundingStep returns the step that nearly all the magnitudes are rounded to, or 0.
func RoundingStep(mags []float64) float64 {
	share := func(step float64) float64 {
		count := 0.0
		for _, mag := range mags {
			if isMultiple(mag, step, 1e-5) {
				count++
			}
		}
		return count / float64(len(mags))
	}
	const fewest = 30 // fewer tenths could lie on a coarser step by chance
	for _, step := range []float64{coarsestStep, 0.25, 0.2} {
		if len(mags) >= fewest && share(step) >= 0.95 {
			return step
		}
	}
	if share(0.1) < 0.8 {
		return 0
	}
	return 0.1
}

func isMultiple(x, step, slack float64) bool { return math.Abs(x-step*math.Round(x/step)) < slack }

// excess returns how far above Mc an event's magnitude lay before it was rounded. The middle of a
// step over a class wide would look like a catalogue that misses its smallest events, so
// such magnitudes are spread over their step by the b-value, as the event's time and place decide.
func (m *Model) excess(e *Event) float64 {
	g := &m.Magnitudes
	if g.Step <= classWidth {
		return e.Mag - m.Mc + g.Step/2
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := math.Float64bits(e.Day) * goldenRatio
	hash = (hash ^ hash>>32 ^ math.Float64bits(e.Latitude)) * goldenRatio
	share := float64(hash>>11) / (1 << 53)
	return e.Mag - m.Mc - math.Log10(1-share*(1-pow10(-g.B*g.Step)))/g.B
}

// spreadPlaces returns the events with each rounded place moved to somewhere in its cell. Events
// that seem to coincide would otherwise shrink the kernel f to a point.
func spreadPlaces(events []Event) []Event {
	const slack, leastShare = 4e-4, 0.1 // minutes may be written with three decimals
	isOn := func(e *Event, step float64) bool {
		return isMultiple(e.Latitude, step, slack) && isMultiple(e.Longitude, step, slack)
	}
	// A cluster may sit on one point of a grid by chance, so only the moves between points count.
	steps := slices.DeleteFunc([]float64{1, 0.1, 1.0 / 60, 0.01}, func(step float64) bool {
		moves, last := -1.0, Event{Latitude: math.Inf(1)}
		for _, e := range events {
			if isOn(&e, step) && max(math.Abs(e.Latitude-last.Latitude), math.Abs(e.Longitude-last.Longitude)) > step/2 {
				moves, last = moves+1, e
			}
		}
		return moves < leastShare*float64(len(events))
	})
	if len(steps) == 0 {
		return events
	}
	events = slices.Clone(events)
	for i := range events {
		e := &events[i]
		if k := slices.IndexFunc(steps, func(step float64) bool { return isOn(e, step) }); k >= 0 {
			// Multiples of irrational numbers fill the cell evenly. Four decimals keep a bundle small.
			moved := func(degrees, irrational float64) float64 {
				return math.Round((degrees+steps[k]*math.Remainder(float64(i)*irrational, 1))*1e4) / 1e4
			}
			e.Latitude, e.Longitude = clamp(moved(e.Latitude, math.Phi), -90, 90), moved(e.Longitude, math.Sqrt2)
		}
	}
	return events
}
