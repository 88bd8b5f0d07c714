// Command coastlines makes the dashboard's outlines of the land from Natural Earth's, at 1:10 million,
// which are in the public domain. It reads them as TopoJSON, from the package world-atlas:
//
//	npm pack world-atlas@2.0.2
//	tar -xOf world-atlas-2.0.2.tgz package/land-10m.json | go run ./scripts/coastlines >internal/web/static/vendor/land.json.gz
//
// It writes gzipped JSON: an array of rings, each a flat array of steps east and north in hundredths
// of a degree, the first from 0°, 0°. A ring that crosses the antimeridian runs on past 180°.
package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"log"
	"math"
	"os"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
	"github.com/paulmach/orb/simplify"
)

const (
	stepsPerDegree = 100
	// tolerance is how far a coast may move, in degrees: about 1.5 km.
	tolerance = 0.015
	// smallestIsland is in square degrees: about 20 km².
	smallestIsland = 0.002
)

// topology is the part of TopoJSON that the file uses: https://github.com/topojson/topojson-specification.
type topology struct {
	Transform struct{ Scale, Translate orb.Point }
	Arcs      [][]orb.Point
	Objects   struct {
		Land struct {
			Geometries []struct{ Arcs [][][]int }
		}
	}
}

func main() {
	if err := convert(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func convert(in io.Reader, out io.Writer) error {
	var t topology
	if err := json.NewDecoder(in).Decode(&t); err != nil {
		return err
	}
	var rings [][]int
	for _, geometry := range t.Objects.Land.Geometries {
		for _, arcs := range slices.Concat(geometry.Arcs...) {
			if ring := flatten(t.ring(arcs)); math.Abs(planar.Area(ring)) >= smallestIsland {
				rings = append(rings, steps(simplify.DouglasPeucker(tolerance).Ring(ring)))
			}
		}
	}
	packed, err := gzip.NewWriterLevel(out, gzip.BestCompression)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(packed).Encode(rings), packed.Close())
}

// ring joins arcs. An arc holds steps, and a negative index is the complement of an arc to be reversed.
func (t *topology) ring(arcs []int) (ring orb.Ring) {
	scale, origin := t.Transform.Scale, t.Transform.Translate
	for _, index := range arcs {
		first, at := len(ring), origin
		for _, step := range t.Arcs[max(index, ^index)] {
			at = orb.Point{at[0] + step[0]*scale[0], at[1] + step[1]*scale[1]}
			ring = append(ring, at)
		}
		if index < 0 {
			slices.Reverse(ring[first:])
		}
	}
	return ring
}

// flatten takes a ring from the sphere to the plane. The one that goes round the globe is closed by way of the South Pole.
func flatten(ring orb.Ring) orb.Ring {
	for i := 1; i < len(ring); i++ {
		ring[i][0] = ring[i-1][0] + math.Remainder(ring[i][0]-ring[i-1][0], 360)
	}
	if first, last := ring[0], ring[len(ring)-1]; math.Abs(last[0]-first[0]) > 180 {
		return append(ring, orb.Point{last[0], -90}, orb.Point{first[0], -90}, first)
	}
	return ring
}

func steps(ring orb.Ring) (flat []int) {
	var x, y int
	for _, p := range ring {
		nextX, nextY := int(math.Round(p[0]*stepsPerDegree)), int(math.Round(p[1]*stepsPerDegree))
		flat, x, y = append(flat, nextX-x, nextY-y), nextX, nextY
	}
	return flat
}
