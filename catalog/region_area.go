package catalog

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// KmPerDegree is the length of a degree of a great circle.
const KmPerDegree = 6371 * radians

const (
	radians = math.Pi / 180
	// edgeTolerance, in degrees, keeps an event on a box's edge inside it whichever
	// way its longitude is written.
	edgeTolerance = 1e-9
)

// Box runs eastwards from West to East, edges included. One across the
// antimeridian may be written 175 to -175 or 175 to 185.
type Box struct {
	South float64 `json:"south"`
	North float64 `json:"north"`
	West  float64 `json:"west"`
	East  float64 `json:"east"`
}

// BoxAround returns the smallest box, in whole tenths of a degree, that holds the
// events of a store. It returns nil if none of them has a location.
func BoxAround(events *Store) *Box {
	var points []Box
	for i := range events.Len() {
		if e := events.At(i); !math.IsNaN(e.Latitude + e.Longitude) {
			points = append(points, Box{e.Latitude, e.Latitude, e.Longitude, e.Longitude})
		}
	}
	if points == nil {
		return nil
	}
	b := cover(points)
	below := func(degrees float64) float64 { return (math.Ceil(degrees*10) - 1) / 10 }
	above := func(degrees float64) float64 { return (math.Floor(degrees*10) + 1) / 10 }
	return &Box{max(below(b.South), -90), min(above(b.North), 90), below(b.West), above(b.East)}
}

// cover returns the smallest box that holds all the boxes, of which there must be at least
// one. It leaves out the widest gap between their longitudes, and it reorders them.
func cover(boxes []Box) Box {
	all, reach := boxes[0], math.Inf(-1)
	for i, b := range boxes {
		west := eastwards(-180, b.West) - 180
		boxes[i].West, boxes[i].East = west, west+b.Width()
		all.South, all.North, reach = min(all.South, b.South), max(all.North, b.North), max(reach, boxes[i].East-360)
	}
	slices.SortFunc(boxes, func(a, b Box) int { return cmp.Compare(a.West, b.West) })
	all.West, all.East = -180, 180
	widest := 0.0
	for _, b := range boxes {
		if gap := b.West - reach; gap > widest {
			widest, all.West, all.East = gap, b.West, reach+360
		}
		reach = max(reach, b.East)
	}
	if all.East > 360 {
		all.West, all.East = all.West-360, all.East-360
	}
	return all
}

// Width returns the degrees of longitude that the box spans.
func (b Box) Width() float64 {
	if b.East-b.West >= 360 {
		return 360
	}
	return eastwards(b.West, b.East)
}

// Contains reports whether the point is in the box. An unknown point is not.
func (b Box) Contains(latitude, longitude float64) bool {
	return latitude >= b.South && latitude <= b.North &&
		eastwards(b.West-edgeTolerance, longitude) <= b.Width()+2*edgeTolerance
}

// Widen returns a box that also holds every point within km of b.
func (b Box) Widen(km float64) Box {
	if km == 0 {
		return b
	}
	radius, poleward := km/KmPerDegree, max(-b.South, b.North)
	wide := Box{max(b.South-radius, -90), min(b.North+radius, 90), -180, 180}
	if poleward+radius < 90 { // otherwise it holds a pole, and so every longitude
		step := math.Asin(math.Sin(radius*radians)/math.Cos(poleward*radians)) / radians
		if width := b.Width() + 2*step; width < 360 {
			wide.West = math.Remainder(b.West-step, 360)
			wide.East = wide.West + width
		}
	}
	return wide
}

func (b Box) validate() error {
	if b.South >= -90 && b.South < b.North && b.North <= 90 && math.Abs(b.West) <= 360 && math.Abs(b.East) <= 360 && b.Width() > 0 {
		return nil
	}
	return fmt.Errorf("box %v,%v,%v,%v: want SOUTH,NORTH,WEST,EAST in degrees, with -90 <= SOUTH < NORTH <= 90 and two different longitudes",
		b.South, b.North, b.West, b.East)
}

// eastwards returns the degrees from one longitude east to another, 0 to 360.
func eastwards(from, to float64) float64 {
	d := to - from
	return d - 360*math.Floor(d/360)
}

// Circle holds the epicentres within RadiusKm of a point.
type Circle struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
	RadiusKm  float64 `json:"radius_km"`
}

// Contains reports whether the point is in the circle. An unknown point is not.
func (c Circle) Contains(latitude, longitude float64) bool {
	north := math.Sin((latitude - c.Latitude) * radians / 2)
	east := math.Sin((longitude - c.Longitude) * radians / 2)
	haversine := north*north + math.Cos(latitude*radians)*math.Cos(c.Latitude*radians)*east*east
	return 2*math.Asin(math.Sqrt(min(haversine, 1)))/radians*KmPerDegree <= c.RadiusKm
}

func (c Circle) bounds() Box {
	return Box{c.Latitude, c.Latitude, c.Longitude, c.Longitude}.Widen(c.RadiusKm)
}

func (c Circle) validate() error {
	if math.Abs(c.Latitude) <= 90 && math.Abs(c.Longitude) <= 360 && c.RadiusKm > 0 && !math.IsInf(c.RadiusKm, 0) {
		return nil
	}
	return fmt.Errorf("circle %v,%v,%v: want LATITUDE,LONGITUDE in degrees and a positive radius in km", c.Latitude, c.Longitude, c.RadiusKm)
}
