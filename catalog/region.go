package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// Tolerance is the distance within which two magnitudes are equal.
const Tolerance = 1e-6

// Region selects the events that a forecast is about. Its area is where its Box, Circle and
// Polygon overlap. With none of them it covers the globe, and takes events that have no location.
type Region struct {
	Box     *Box      `json:"box,omitempty"`
	Circle  *Circle   `json:"circle,omitempty"`
	Polygon *Polygon  `json:"polygon,omitempty"`
	Depth   *Depths   `json:"depth,omitempty"`
	Mc      float64   `json:"mc"`            // magnitude of completeness, inclusive
	From    time.Time `json:"from,omitzero"` // inclusive; zero for no bound
	To      time.Time `json:"to,omitzero"`   // exclusive; zero for no bound

	// MarginKm, if it is positive, also selects the events around the area: all those
	// in its [Region.Bounds], widened by this distance. They can trigger events inside it.
	MarginKm float64 `json:"-"`
}

// Depths is a range of depths in km, positive downwards, with both ends included.
type Depths struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

// SetArea sets the box, the circle and the depths from lists of numbers, as people write them:
// south, north, west and east; latitude, longitude and radius; least and greatest depth.
// An empty list sets nothing.
func (r *Region) SetArea(box, circle, depth []float64) error {
	switch {
	case len(box) != 0 && len(box) != 4:
		return fmt.Errorf("a box needs four numbers, SOUTH,NORTH,WEST,EAST; found %d", len(box))
	case len(circle) != 0 && len(circle) != 3:
		return fmt.Errorf("a circle needs three numbers, LAT,LON,KM; found %d", len(circle))
	case len(depth) != 0 && len(depth) != 2:
		return fmt.Errorf("a depth range needs two numbers, MIN,MAX in km; found %d", len(depth))
	}
	if len(box) > 0 {
		r.Box = &Box{box[0], box[1], box[2], box[3]}
	}
	if len(circle) > 0 {
		r.Circle = &Circle{circle[0], circle[1], circle[2]}
	}
	if len(depth) > 0 {
		r.Depth = &Depths{depth[0], depth[1]}
	}
	return nil
}

// HasArea reports whether the region has a box, a circle or a polygon.
func (r Region) HasArea() bool { return r.Box != nil || r.Circle != nil || r.Polygon != nil }

// ContainsPoint reports whether a point is in the area, without the margin.
func (r Region) ContainsPoint(latitude, longitude float64) bool {
	return (r.Box == nil || r.Box.Contains(latitude, longitude)) &&
		(r.Circle == nil || r.Circle.Contains(latitude, longitude)) &&
		(r.Polygon == nil || r.Polygon.Contains(latitude, longitude))
}

// Bounds returns a box that holds the area, without the margin.
func (r Region) Bounds() Box {
	switch {
	case r.Box != nil:
		return *r.Box
	case r.Polygon != nil:
		return r.Polygon.bounds
	case r.Circle != nil:
		return r.Circle.bounds()
	}
	return Box{-90, 90, -180, 180}
}

// widened returns a region with no margin that selects the same events.
func (r Region) widened() Region {
	if r.MarginKm > 0 && r.HasArea() {
		r.Box, r.Circle, r.Polygon, r.MarginKm = new(r.Bounds().Widen(r.MarginKm)), nil, nil, 0
	}
	return r
}

// Exclusion is the reason that an event is not in a region.
type Exclusion uint8

// The reasons, in the order in which they are tested.
const (
	Included Exclusion = iota
	Deleted
	OutsideArea   // or it has no location, and the region has an area
	OutsideDepths // or it has no depth, and the region limits depths
	OutsideDates
	NotEarthquake
	NoMagnitude
	BelowMc
	exclusionCount
)

func (x Exclusion) String() string {
	return [...]string{"included", "deleted", "outside its area", "outside its depths or without a depth", "outside its dates", "not earthquakes", "without a magnitude", "under Mc"}[x]
}

// Exclude says why the region leaves e out, or returns [Included].
func (r Region) Exclude(e *Event) Exclusion {
	r = r.widened()
	return r.exclude(e)
}

// exclude is Exclude for a region with no margin.
func (r *Region) exclude(e *Event) Exclusion {
	switch {
	case e.Deleted:
		return Deleted
	case !r.ContainsPoint(e.Latitude, e.Longitude):
		return OutsideArea
	case r.Depth != nil && !(e.Depth >= r.Depth.Min && e.Depth <= r.Depth.Max):
		return OutsideDepths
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
	if p := r.Polygon; p != nil {
		b := p.bounds
		parts = append(parts, fmt.Sprintf("a polygon of %d points within %.6g,%.6g,%.6g,%.6g", p.points, b.South, b.North, b.West, b.East))
	}
	text := cmp.Or(strings.Join(parts, " and "), "anywhere")
	if d := r.Depth; d != nil {
		text += fmt.Sprintf(", %g to %g km deep", d.Min, d.Max)
	}
	return fmt.Sprintf("%s, Mc %g", text, r.Mc)
}

// Validate reports a region that cannot be what its author meant.
func (r Region) Validate() error {
	if !(r.Mc >= MinMagnitude && r.Mc <= MaxMagnitude) {
		return fmt.Errorf("mc %v is outside %v to %v", r.Mc, MinMagnitude, MaxMagnitude)
	}
	if !r.To.IsZero() && !r.From.Before(r.To) {
		return fmt.Errorf("from (%s) must be before to (%s)", r.From.Format(time.RFC3339), r.To.Format(time.RFC3339))
	}
	if d := r.Depth; d != nil && (!(d.Min < d.Max) || math.IsInf(d.Max-d.Min, 0)) {
		return fmt.Errorf("depth %v,%v: want MIN,MAX in km, with MIN < MAX", d.Min, d.Max)
	}
	var boxErr, circleErr error
	if r.Box != nil {
		boxErr = r.Box.validate()
	}
	if r.Circle != nil {
		circleErr = r.Circle.validate()
	}
	return errors.Join(boxErr, circleErr)
}
