package export

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/etas"
)

// ErrCell means that no map can be made with cells of the size asked for.
var ErrCell = errors.New("unusable size of cell")

// Map holds the expected number of events in each cell of a grid.
type Map struct {
	etas.Grid
	// Expected runs row by row from the south-west. A cell on the area's edge counts only its
	// part of the area, and a cell outside the area holds 0.
	Expected []float64
}

// Grid returns the cells that cover the model's area. Their edges are whole multiples of Cell.
func (f *Forecast) Grid() (etas.Grid, error) {
	region, step := f.Model.Region(), f.Cell
	if !region.HasArea() {
		return etas.Grid{}, etas.ErrNoPlaces
	}
	if !(step >= 0.001 && step <= 90) {
		return etas.Grid{}, fmt.Errorf("%w: %g degrees is not from 0.001 to 90", ErrCell, step)
	}
	const slack = 1e-6 // of a cell, for decimals that a float64 cannot hold
	cover := func(from, to float64) (start, cells float64) {
		first := math.Floor(from/step + slack)
		return tidy(first * step), max(math.Ceil(to/step-slack)-first, 1)
	}
	b := region.Bounds()
	south, rows := cover(b.South, b.North)
	west, columns := cover(wrap(b.West), wrap(b.West)+b.Width())
	if rows*columns > etas.MaxMapCells {
		return etas.Grid{}, fmt.Errorf("%w: %g degrees gives %.0f cells, and the limit is %d", ErrCell, step, rows*columns, etas.MaxMapCells)
	}
	if (west < -180 || tidy(west+columns*step) > 180) && math.Abs(math.Remainder(180, step)) > slack*step {
		return etas.Grid{}, fmt.Errorf("%w: the area reaches the antimeridian, and %g degrees does not divide 180", ErrCell, step)
	}
	return etas.Grid{South: south, West: west, Step: step, Rows: int(rows), Columns: int(min(columns, math.Ceil(360/step-slack)))}, nil
}

// Map returns where the events are expected. The cells sum to the count expected in the whole area.
func (f *Forecast) Map() (*Map, error) {
	grid, err := f.Grid()
	if err != nil {
		return nil, err
	}
	m := &Map{Grid: grid}
	if m.Expected, err = f.Outlook.Map(grid, f.Magnitude, f.Days); err != nil {
		return nil, err
	}
	region, total, fullest := f.Model.Region(), floats.Sum(m.Expected), floats.MaxIdx(m.Expected)
	for i := range m.Expected {
		if i != fullest && !touches(region, m.cell(i)) {
			m.Expected[i] = 0
		}
	}
	if total > 0 {
		floats.Scale(total/floats.Sum(m.Expected), m.Expected)
	}
	return m, nil
}

// touches reports whether the area reaches into a cell, judged by nine points of the cell.
func touches(region catalog.Region, cell catalog.Box) bool {
	if region.Circle == nil && region.Polygon == nil {
		return true // the grid has no cell outside a box
	}
	shares := [...]float64{0.5, 0.001, 0.999}
	for _, north := range shares {
		for _, east := range shares {
			if region.ContainsPoint(cell.South+north*(cell.North-cell.South), cell.West+east*(cell.East-cell.West)) {
				return true
			}
		}
	}
	return false
}

func (m *Map) cell(i int) catalog.Box {
	south, west := m.South+float64(i/m.Columns)*m.Step, wrap(tidy(m.West+float64(i%m.Columns)*m.Step))
	return catalog.Box{South: max(tidy(south), -90), North: min(tidy(south+m.Step), 90), West: tidy(west), East: tidy(west + m.Step)}
}

// Cells yields each cell of the area with its expected count, column by column from the south-west,
// which is the order of CSEP's grids. Longitudes are from -180 to 180.
func (m *Map) Cells() iter.Seq2[catalog.Box, float64] {
	return func(yield func(catalog.Box, float64) bool) {
		for k := range m.Expected {
			if i := k%m.Rows*m.Columns + k/m.Rows; m.Expected[i] > 0 && !yield(m.cell(i), m.Expected[i]) {
				return
			}
		}
	}
}

// wrap returns a longitude from -180 up to, but not including, 180.
func wrap(longitude float64) float64 { return longitude - 360*math.Floor((longitude+180)/360) }

// tidy removes the error that sums of decimals gather. Adding 0 turns -0 into 0.
func tidy(x float64) float64 { return math.Round(x*1e8)/1e8 + 0 }

// writeGeoJSON writes a polygon for each cell, as RFC 7946 has it: anticlockwise, and none across the antimeridian.
func (f *Forecast) writeGeoJSON(w io.Writer) error {
	m, err := f.Map()
	if err != nil {
		return err
	}
	about, err := json.Marshal(map[string]any{
		"model": f.Model.Name(), "time": f.Time, "magnitude": f.Magnitude, "horizon_days": f.Days,
		"expected": floats.Sum(m.Expected), "note": model.ForecastCaveat,
	})
	if err != nil {
		return err
	}
	out, separator := bufio.NewWriter(w), ""
	fmt.Fprintf(out, `{"type":"FeatureCollection","forecast":%s,"features":[`, about)
	for c, expected := range m.Cells() {
		fmt.Fprintf(out, `%s`+"\n"+`{"type":"Feature","properties":{"expected":%.6g},"geometry":{"type":"Polygon","coordinates":[[[%g,%g],[%g,%g],[%g,%g],[%g,%g],[%g,%g]]]}}`,
			separator, expected, c.West, c.South, c.East, c.South, c.East, c.North, c.West, c.North, c.West, c.South)
		separator = ","
	}
	fmt.Fprintln(out, "\n]}")
	return out.Flush()
}
