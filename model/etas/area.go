package etas

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	earthKm     = 6371
	radians     = math.Pi / 180
	kmPerDegree = earthKm * radians
	// maskSide is the number of cells along each side of an area's bounds.
	maskSide = 256
)

// Area is the part of the Earth whose events a model counts.
type Area struct {
	south, west, height, width float64 // degrees
	contains                   func(latitude, longitude float64) bool
	mask                       []bool // row by row from the south-west
	// clearance holds how many cells each is from the nearest outside, along rows, columns or diagonals.
	clearance []uint8
	km2       float64
}

// NewArea returns the points that contains accepts. They lie within the given
// bounds, which run width degrees eastwards from west.
func NewArea(south, north, west, width float64, contains func(latitude, longitude float64) bool) *Area {
	a := &Area{south: south, west: west, height: north - south, width: width, contains: contains, mask: make([]bool, maskSide*maskSide)}
	for row := range maskSide {
		latitude := south + (float64(row)+0.5)*a.height/maskSide
		cellKm2 := a.height * width / (maskSide * maskSide) * kmPerDegree * kmPerDegree * math.Cos(latitude*radians)
		a.fillRow(row, latitude)
		for _, inside := range a.mask[row*maskSide:][:maskSide] {
			if inside {
				a.km2 += cellKm2
			}
		}
	}
	a.clearance = clearances(a.mask)
	return a
}

// clearances sweeps the mask forwards and then backwards, which is the same sweep of its reverse.
func clearances(mask []bool) []uint8 {
	cells := make([]uint8, len(mask))
	for i, inside := range mask {
		if inside {
			cells[i] = maskSide / 2
		}
	}
	for range 2 {
		for i, own := range cells {
			if column := i % maskSide; i < maskSide || column == 0 || column == maskSide-1 {
				cells[i] = min(own, 1)
			} else if own > 0 {
				cells[i] = min(own, 1+min(cells[i-1], cells[i-maskSide-1], cells[i-maskSide], cells[i-maskSide+1]))
			}
		}
		slices.Reverse(cells)
	}
	return cells
}

// fillRow tests the cells of a row. It passes over a run whose two ends agree with each
// other and with the whole run in the row before, since no edge comes near it.
func (a *Area) fillRow(row int, latitude float64) {
	const run = 5 // divides maskSide - 1
	cells := a.mask[row*maskSide:][:maskSide]
	test := func(column int) {
		cells[column] = a.contains(latitude, math.Remainder(a.west+(float64(column)+0.5)*a.width/maskSide, 360))
	}
	test(0)
	for first := 0; first+run < maskSide; first += run {
		test(first + run)
		even := row > 0 && cells[first] == cells[first+run] && !slices.Contains(a.mask[(row-1)*maskSide+first:][:run+1], !cells[first])
		for column := first + 1; column < first+run; column++ {
			if cells[column] = cells[first]; !even {
				test(column)
			}
		}
	}
}

// eastOf returns the degrees from a western edge to a longitude, within half a turn
// of the middle of the given width.
func eastOf(west, width, longitude float64) float64 {
	east := longitude - west
	return east - 360*math.Round((east-width/2)/360)
}

// locate returns a point in units of the mask's cells.
func (a *Area) locate(latitude, longitude float64) (row, column float64) {
	return (latitude - a.south) / a.height * maskSide, eastOf(a.west, a.width, longitude) / a.width * maskSide
}

func (a *Area) covers(row, column float64) bool {
	return row >= 0 && row < maskSide && column >= 0 && column < maskSide && a.mask[int(row)*maskSide+int(column)]
}

// kmPerDegreeEast is kept off zero, so that a pole is no special case.
func kmPerDegreeEast(latitude float64) float64 {
	return kmPerDegree * max(math.Cos(latitude*radians), 0.01)
}

// The plane round an event is cut into rings, each wider than the last by ringRatio.
// The share of its aftershocks in the area is the sum, over the rings, of the
// kernel's mass in the ring times the part of the ring that is in the area.
const (
	rings       = 24
	firstRingKm = 0.05
	ringRatio   = 1.6
	// spokes is the most points at which a ring is tested.
	spokes = 64
)

type ringValues [rings]float64

func (r *ringValues) dot(other *ringValues) (sum float64) {
	for i, v := range r {
		sum += v * other[i]
	}
	return sum
}

// ringPoints holds km north and east. Any 2^n first points of a ring are spread
// evenly round it and across it.
var ringPoints = func() (points [rings][spokes][2]float64) {
	for ring := range rings {
		for i := range spokes {
			_, turn := math.Modf(float64(ring*spokes+i) * math.Phi)
			_, across := math.Modf(0.5 + float64(i)*math.Sqrt2)
			km := firstRingKm * math.Pow(ringRatio, float64(ring)-across)
			north, east := math.Sincos(2 * math.Pi * turn)
			points[ring][i] = [2]float64{km * north, km * east}
		}
	}
	return points
}()

// ringMasses returns the mass in each ring of the kernel f of the given width.
func ringMasses(width, rho float64) (masses ringValues) {
	km, beyond := firstRingKm, 1.0
	for ring := range masses {
		next := width / (width + km*km)
		if rho != 1 {
			next = math.Exp(rho * math.Log(next))
		}
		masses[ring], beyond, km = beyond-next, next, km*ringRatio
	}
	return masses
}

// coverage returns the part of each ring round e that is in the area. It looks
// more closely at an event that is far above Mc.
func (a *Area) coverage(e *Event, excess float64) (parts ringValues) {
	points := 8
	if excess >= 1.5 {
		points = spokes
	}
	row, column := a.locate(e.Latitude, e.Longitude)
	rowsPerKm, columnsPerKm := maskSide/(a.height*kmPerDegree), maskSide/(a.width*kmPerDegreeEast(e.Latitude))
	furthestKm := math.Hypot((math.Abs(row-maskSide/2)+maskSide/2)/rowsPerKm, (math.Abs(column-maskSide/2)+maskSide/2)/columnsPerKm)
	cellKm, km := 0.5/max(rowsPerKm, columnsPerKm), firstRingKm
	clearKm := 0.0
	if a.covers(row, column) {
		clearKm = 2 * cellKm * float64(a.clearance[int(row)*maskSide+int(column)]-1)
	}
	for ring := 0; ring < rings && km < furthestKm*ringRatio; ring, km = ring+1, km*ringRatio {
		if km < cellKm { // too fine for the mask
			if !e.Outside {
				parts[ring] = 1
			}
			continue
		}
		if km < clearKm {
			parts[ring] = 1
			continue
		}
		inside := 0
		for _, point := range ringPoints[ring][:points] {
			if a.covers(row+point[0]*rowsPerKm, column+point[1]*columnsPerKm) {
				inside++
			}
		}
		parts[ring] = float64(inside) / float64(points)
	}
	return parts
}

// draw returns a point that is uniform over the area.
func (a *Area) draw(random *rand.Rand) (latitude, longitude float64) {
	low, high := math.Sin(a.south*radians), math.Sin((a.south+a.height)*radians)
	for {
		latitude = math.Asin(low+random.Float64()*(high-low)) / radians
		longitude = math.Remainder(a.west+random.Float64()*a.width, 360)
		if a.contains(latitude, longitude) {
			return latitude, longitude
		}
	}
}
