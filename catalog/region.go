package catalog

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Tolerance is the distance within which two magnitudes are equal.
const Tolerance = 1e-6

// KmPerDegree is the length of a degree of a great circle.
const KmPerDegree = 6371 * math.Pi / 180

// edgeTolerance, in degrees, keeps an event on a box's edge inside it whichever
// way its longitude is written.
const edgeTolerance = 1e-9

// Region selects the events that a forecast is about. With neither Box nor
// Circle it covers the globe, and takes events that have no location.
type Region struct {
	Box    *Box      `json:"box,omitempty"`
	Circle *Circle   `json:"circle,omitempty"`
	Mc     float64   `json:"mc"`            // magnitude of completeness, inclusive
	From   time.Time `json:"from,omitzero"` // inclusive; zero for no bound
	To     time.Time `json:"to,omitzero"`   // exclusive; zero for no bound
}

// Box runs eastwards from West to East, edges included. One across the
// antimeridian may be written 175 to -175 or 175 to 185.
type Box struct {
	South float64 `json:"south"`
	North float64 `json:"north"`
	West  float64 `json:"west"`
	East  float64 `json:"east"`
}

// Circle holds the epicentres within RadiusKm of a point.
type Circle struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
	RadiusKm  float64 `json:"radius_km"`
}

// Exclusion is the reason that an event is not in a region.
type Exclusion uint8

// The reasons, in the order in which they are tested.
const (
	Included Exclusion = iota
	Deleted
	OutsideArea // or it has no location, and the region has an area
	OutsideDates
	NotEarthquake
	NoMagnitude
	BelowMc
	exclusionCount
)

func (x Exclusion) String() string {
	return [...]string{"included", "deleted", "outside its area", "outside its dates", "not earthquakes", "without a magnitude", "under Mc"}[x]
}

// Exclude says why the region leaves e out, or returns [Included].
func (r Region) Exclude(e *Event) Exclusion {
	switch {
	case e.Deleted:
		return Deleted
	case r.Box != nil && !r.Box.Contains(e.Latitude, e.Longitude),
		r.Circle != nil && !r.Circle.Contains(e.Latitude, e.Longitude):
		return OutsideArea
	case e.Time.Before(r.From), !r.To.IsZero() && !e.Time.Before(r.To):
		return OutsideDates
	case !IsEarthquake(e.Type):
		return NotEarthquake
	case math.IsNaN(e.Mag):
		return NoMagnitude
	case e.Mag < r.Mc-Tolerance:
		return BelowMc
	}
	return Included
}

// Contains reports whether e counts in the region.
func (r Region) Contains(e Event) bool { return r.Exclude(&e) == Included }

// String describes the area and Mc for people.
func (r Region) String() string {
	var parts []string
	if b := r.Box; b != nil {
		parts = append(parts, fmt.Sprintf("box %g,%g,%g,%g", b.South, b.North, b.West, b.East))
	}
	if c := r.Circle; c != nil {
		parts = append(parts, fmt.Sprintf("within %g km of %g,%g", c.RadiusKm, c.Latitude, c.Longitude))
	}
	if parts == nil {
		parts = append(parts, "anywhere")
	}
	return fmt.Sprintf("%s, Mc %g", strings.Join(parts, " and "), r.Mc)
}

// Validate reports a region that cannot be what its author meant.
func (r Region) Validate() error {
	if !(r.Mc >= MinMagnitude && r.Mc <= MaxMagnitude) {
		return fmt.Errorf("mc %v is outside %v to %v", r.Mc, MinMagnitude, MaxMagnitude)
	}
	if !r.To.IsZero() && !r.From.Before(r.To) {
		return fmt.Errorf("from (%s) must be before to (%s)", r.From.Format(time.RFC3339), r.To.Format(time.RFC3339))
	}
	if b := r.Box; b != nil && !b.isValid() {
		return fmt.Errorf("box %v,%v,%v,%v: want SOUTH,NORTH,WEST,EAST in degrees, with -90 <= SOUTH < NORTH <= 90 and two different longitudes",
			b.South, b.North, b.West, b.East)
	}
	if c := r.Circle; c != nil && !c.isValid() {
		return fmt.Errorf("circle %v,%v,%v: want LATITUDE,LONGITUDE in degrees and a positive radius in km",
			c.Latitude, c.Longitude, c.RadiusKm)
	}
	return nil
}

func (b Box) isValid() bool {
	return b.South >= -90 && b.South < b.North && b.North <= 90 &&
		math.Abs(b.West) <= 360 && math.Abs(b.East) <= 360 && b.Width() > 0
}

func (c Circle) isValid() bool {
	return math.Abs(c.Latitude) <= 90 && math.Abs(c.Longitude) <= 360 && c.RadiusKm > 0 && !math.IsInf(c.RadiusKm, 0)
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

// eastwards returns the degrees from one longitude east to another, 0 to 360.
func eastwards(from, to float64) float64 {
	d := to - from
	return d - 360*math.Floor(d/360)
}

// Contains reports whether the point is in the circle. An unknown point is not.
func (c Circle) Contains(latitude, longitude float64) bool {
	const radians = math.Pi / 180
	north := math.Sin((latitude - c.Latitude) * radians / 2)
	east := math.Sin((longitude - c.Longitude) * radians / 2)
	haversine := north*north + math.Cos(latitude*radians)*math.Cos(c.Latitude*radians)*east*east
	return 2*math.Asin(math.Sqrt(min(haversine, 1)))/radians*KmPerDegree <= c.RadiusKm
}
