package catalog

import (
	"math"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/simplify"
)

// Outline returns closed rings of longitudes and latitudes around the region's box, circle and polygon, of
// about maxPoints points in all. Longitudes run on across the antimeridian, within 180 degrees of middle.
func (r Region) Outline(middle float64, maxPoints int) [][][2]float64 {
	var rings []orb.Ring
	if b := r.Box; b != nil {
		rings = append(rings, orb.Bound{Min: orb.Point{b.West, b.South}, Max: orb.Point{b.West + b.Width(), b.North}}.ToRing())
	}
	if r.Circle != nil {
		rings = append(rings, r.Circle.ring())
	}
	if p := r.Polygon; p != nil {
		for _, part := range p.parts {
			for _, ring := range part {
				if share := len(ring) * maxPoints / max(p.points, maxPoints); share >= 4 {
					rings = append(rings, simplify.VisvalingamKeep(share).Ring(ring.Clone()))
				}
			}
		}
	}
	outline := make([][][2]float64, len(rings))
	for i, ring := range rings {
		shift := 360 * math.Round((middle-ring.Bound().Center().Lon())/360)
		for _, point := range ring {
			outline[i] = append(outline[i], [2]float64{math.Round(1e4*(point.Lon()+shift)) / 1e4, math.Round(1e4*point.Lat()) / 1e4})
		}
	}
	return outline
}

// ring returns the points at the circle's radius, every five degrees of bearing, on a sphere.
func (c Circle) ring() (ring orb.Ring) {
	sinArc, cosArc := math.Sincos(min(c.RadiusKm/KmPerDegree, 180) * radians)
	sinCentre, cosCentre := math.Sincos(c.Latitude * radians)
	for bearing := 0.0; bearing <= 360; bearing += 5 {
		sinBearing, cosBearing := math.Sincos(bearing * radians)
		sinLatitude := max(min(sinCentre*cosArc+cosCentre*sinArc*cosBearing, 1), -1)
		east := math.Atan2(sinBearing*sinArc*cosCentre, cosArc-sinCentre*sinLatitude)
		ring = append(ring, orb.Point{c.Longitude + east/radians, math.Asin(sinLatitude) / radians})
	}
	return ring
}
