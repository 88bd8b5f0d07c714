package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"

	"github.com/labquake/streamd/internal/delimited"
)

// Limits on a polygon.
const (
	MaxPolygonPoints = 20_000
	maxPolygonBytes  = 8 << 20
)

// Polygon is an area of one or more parts, which may have holes. Its edges are straight
// in latitude and longitude, and belong to it. An edge that spans over 180 degrees of
// longitude goes the short way, across the antimeridian, unless it spans all 360.
//
// In JSON it is a GeoJSON Polygon or MultiPolygon, or features or a collection of them.
type Polygon struct {
	parts  orb.MultiPolygon // with longitudes that run on across the antimeridian
	boxes  []Box            // of each part
	bands  [][]orb.Polygon  // of each part: see [inBands]
	bounds Box
	points int
}

// ReadPolygon reads a GeoJSON file.
func ReadPolygon(path string) (*Polygon, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(delimited.Decode(file), maxPolygonBytes+1))
	p := &Polygon{}
	if len(text) > maxPolygonBytes {
		err = fmt.Errorf("the file is over the limit of %d MiB for a polygon", maxPolygonBytes>>20)
	} else if err == nil {
		err = p.UnmarshalJSON(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// geoObject is any GeoJSON object. Package orb/geojson would link a database driver into every program.
type geoObject struct {
	Type        string          `json:"type"`
	Coordinates json.RawMessage `json:"coordinates"`
	Geometry    *geoObject      `json:"geometry"`
	Geometries  []geoObject     `json:"geometries"`
	Features    []geoObject     `json:"features"`
}

// degrees is a coordinate. A plain float64 would take null for 0.
type degrees float64

func (d *degrees) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if *d = degrees(value); err != nil {
		return fmt.Errorf("%.40s is not a number", text)
	}
	return nil
}

// UnmarshalJSON reads GeoJSON.
func (p *Polygon) UnmarshalJSON(text []byte) error {
	var object geoObject
	if err := json.Unmarshal(text, &object); err != nil {
		return fmt.Errorf("the polygon is not GeoJSON: %w", err)
	}
	*p = Polygon{}
	if err := p.add(object); err != nil {
		return err
	}
	if p.parts == nil {
		return errors.New("the GeoJSON holds no polygon")
	}
	p.bounds = cover(slices.Clone(p.boxes))
	return nil
}

func (p *Polygon) add(object geoObject) (err error) {
	members := slices.Concat(object.Features, object.Geometries)
	var parts [][][][]degrees
	switch object.Type {
	case "Polygon":
		parts = make([][][][]degrees, 1)
		err = json.Unmarshal(object.Coordinates, &parts[0])
	case "MultiPolygon":
		err = json.Unmarshal(object.Coordinates, &parts)
	case "Feature":
		if object.Geometry != nil {
			members = []geoObject{*object.Geometry}
		}
	case "FeatureCollection", "GeometryCollection":
	default:
		return fmt.Errorf("the GeoJSON has an object of type %.40q, and an area needs a Polygon or a MultiPolygon", object.Type)
	}
	if err != nil {
		return fmt.Errorf("the coordinates of a %s are malformed: %w", object.Type, err)
	}
	for _, rings := range parts {
		if err := p.addPart(rings); err != nil {
			return err
		}
	}
	for _, member := range members {
		if err := p.add(member); err != nil {
			return err
		}
	}
	return nil
}

// addPart takes an outline and then its holes.
func (p *Polygon) addPart(rings [][][]degrees) error {
	if len(rings) == 0 {
		return errors.New("a polygon has no points")
	}
	var part orb.Polygon
	var outline orb.Bound
	for _, positions := range rings {
		ring, err := newRing(positions)
		if err != nil {
			return err
		}
		if p.points += len(ring) - 1; p.points > MaxPolygonPoints {
			return fmt.Errorf("the polygon has over %d points: simplify it", MaxPolygonPoints)
		}
		if part == nil {
			outline = ring.Bound()
		}
		// A hole may be written on the other side of the antimeridian.
		shift := 360 * math.Round((outline.Center().Lon()-ring.Bound().Center().Lon())/360)
		for i := range ring {
			ring[i][0] += shift
		}
		part = append(part, ring)
	}
	p.parts, p.boxes = append(p.parts, part), append(p.boxes, Box{outline.Bottom(), outline.Top(), outline.Left(), outline.Right()})
	p.bands = append(p.bands, inBands(part, p.boxes[len(p.boxes)-1]))
	return nil
}

// newRing closes the ring, and makes its longitudes continuous.
func newRing(positions [][]degrees) (ring orb.Ring, err error) {
	if len(positions) > 0 && !slices.Equal(positions[0], positions[len(positions)-1]) {
		positions = append(positions, positions[0])
	}
	turns := 0.0
	for i, position := range positions {
		if len(position) < 2 || math.Abs(float64(position[0])) > 360 || math.Abs(float64(position[1])) > 90 {
			return nil, fmt.Errorf("the point %.6g is not [longitude, latitude] in degrees: are they swapped, or projected?", position[:min(len(position), 3)])
		}
		if step := float64(position[0] - positions[max(i-1, 0)][0]); math.Abs(step) > 180 && math.Abs(step) != 360 {
			turns -= math.Round(step / 360)
		}
		ring = append(ring, orb.Point{float64(position[0]) + 360*turns, float64(position[1])})
	}
	switch bound := ring.Bound(); {
	case turns != 0 || bound.Right()-bound.Left() > 360 || max(-bound.Left(), bound.Right()) > 360:
		return nil, errors.New("a ring of the polygon goes round the globe: cut it at the antimeridian, and keep its edges under 180 degrees of longitude")
	case len(ring) < 4 || planar.Area(ring) == 0:
		return nil, errors.New("a ring of the polygon has no area: it needs three corners or more, in order")
	}
	return ring, nil
}

// MarshalJSON writes a GeoJSON MultiPolygon.
func (p *Polygon) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"type": "MultiPolygon", "coordinates": p.parts})
}

// Contains reports whether the point is in the polygon. An unknown point is not.
func (p *Polygon) Contains(latitude, longitude float64) bool {
	for i, box := range p.boxes {
		if !box.Contains(latitude, longitude) {
			continue
		}
		turns := math.Floor((longitude - box.West + edgeTolerance) / 360)
		if planar.PolygonContains(p.bands[i][bandOf(latitude, box, len(p.bands[i]))], orb.Point{longitude - 360*turns, latitude}) {
			return true
		}
	}
	return false
}

// inBands cuts a part's box into bands of latitude, and returns for each a polygon that is the
// same within the band. It keeps only the edges that meet the band, so a point is tested against few.
func inBands(part orb.Polygon, box Box) []orb.Polygon {
	const pointsPerBand, mostBands = 16, 64
	bands := make([]orb.Polygon, min(len(part[0])/pointsPerBand+1, mostBands))
	for band := range bands {
		side := func(point orb.Point) int { return cmp.Compare(bandOf(point.Lat(), box, len(bands)), band) }
		for k, ring := range part {
			var kept orb.Ring
			meets := false
			for i, point := range ring {
				needed := side(point) == 0 || side(ring[max(i-1, 0)]) != side(point) || side(ring[min(i+1, len(ring)-1)]) != side(point)
				if meets = meets || needed; needed || i == 0 || i == len(ring)-1 {
					kept = append(kept, point)
				}
			}
			if meets || k == 0 {
				bands[band] = append(bands[band], kept)
			}
		}
	}
	return bands
}

func bandOf(latitude float64, box Box, bands int) int {
	return min(max(int((latitude-box.South)/(box.North-box.South)*float64(bands)), 0), bands-1)
}
