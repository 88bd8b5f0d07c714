package etas

import (
	"math"
	"slices"
	"sync"
)

const (
	// neighbours is the rank of the neighbour whose distance smooths a source.
	neighbours = 5
	// The limits of [Model.Uniform].
	leastUniform, mostUniform = 0.02, 0.999
)

// Source is a past event's part of the background. Its density at a distance r is in
// proportion to Weight Km² / (π (r² + Km²)²), which is the kernel f with Rho 1.
type Source struct {
	Latitude  float64 `json:"lat"`
	Longitude float64 `json:"lon"`
	Km        float64 `json:"km"`
	Weight    float64 `json:"weight"`
}

// background is the density u.
type background struct {
	sources []Source
	tree    func() *tree // nil if there are no sources
	uniform float64      // the share that is spread evenly
	even    float64      // that share's density, per km²
	scale   float64      // makes the sources' mass in the area the rest
}

func newBackground(m *Model, area *Area) *background {
	sources := m.Background
	b := &background{sources: sources, uniform: 1, even: 1}
	if area == nil {
		return b
	}
	if len(sources) > 0 {
		mass := area.mass(sources)
		// A few sources say little of where the next event will be.
		b.uniform = clamp(m.Uniform, leastUniform+(1-leastUniform)*neighbours/(neighbours+mass), mostUniform)
		b.tree, b.scale = sync.OnceValue(func() *tree { return sourceTree(sources) }), (1-b.uniform)/mass
	}
	b.even = b.uniform / area.km2
	return b
}

// mass returns the part of the sources' weight that falls in the area. It is never quite 0.
func (a *Area) mass(sources []Source) (mass float64) {
	for _, s := range sources {
		coverage, masses := a.coverage(&Event{Latitude: s.Latitude, Longitude: s.Longitude}, 0), ringMasses(s.Km*s.Km, 1)
		mass += s.Weight * coverage.dot(&masses)
	}
	return max(mass, 1e-9)
}

func sourceTree(sources []Source) *tree {
	terms := make([]term, len(sources))
	for i, s := range sources {
		terms[i] = term{
			place: newPlace(s.Latitude, s.Longitude), code: mortonCode(s.Latitude, s.Longitude),
			strength: s.Weight * s.Km * s.Km / math.Pi, width: s.Km * s.Km, index: i,
		}
	}
	slices.SortFunc(terms, byCode)
	return newTree(terms)
}

// density returns u at a place, per km², without the source numbered skip.
func (b *background) density(q *query, at place, skip int) float64 {
	if b.tree == nil {
		return b.even
	}
	q.start(at, 0, b.even/b.scale)
	q.skip = skip
	q.search(b.tree())
	return q.sum * b.scale
}

// roundUp keeps three decimals, so that a stored background is small.
func roundUp(x float64) float64 { return math.Ceil(x*1000) / 1000 }

// neighbourKms returns the distance from each event to its neighbour of the rank neighbours.
func neighbourKms(events []Event) []float64 {
	kms, t := make([]float64, len(events)), sourceTree(newSources(events, make([]float64, len(events)), 0))
	best := make([]float64, min(neighbours+1, len(events))) // the nearest is the event itself
	for i := range t.terms {
		for j := range best {
			best[j] = math.Inf(1)
		}
		t.nearest(best, &t.terms[i].place, 0)
		kms[t.terms[i].index] = math.Sqrt(best[len(best)-1])
	}
	return kms
}

// newSources returns a source of unit weight at each event, smoothed over its distance
// in kms but no less than leastKm.
func newSources(events []Event, kms []float64, leastKm float64) []Source {
	sources := make([]Source, len(events))
	for i, e := range events {
		sources[i] = Source{Latitude: e.Latitude, Longitude: math.Remainder(e.Longitude, 360), Km: roundUp(max(kms[i], leastKm)), Weight: 1}
	}
	return sources
}
