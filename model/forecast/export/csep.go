package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/model/etas"
)

// MaxSimulations is the most catalogues in one forecast.
const MaxSimulations = 1_000_000

// A grid's magnitude bins are a tenth wide. The last starts at lastBin or just under it, and is open.
const (
	binWidth = 0.1
	lastBin  = 9
)

// allDepths stands for a region that does not limit its depths.
var allDepths = catalog.Depths{Min: 0, Max: 700}

// writeCSEPGrid writes CSEP's gridded format, which has no header: each line is
// "lon0 lon1 lat0 lat1 z0 z1 m0 m1 rate flag", and the magnitude varies fastest.
func (f *Forecast) writeCSEPGrid(ctx context.Context, w io.Writer) error {
	m, err := f.Map()
	if err != nil {
		return err
	}
	bins, depths := f.magnitudeBins(), cmp.Or(f.Model.Region().Depth, &allDepths)
	out := bufio.NewWriterSize(w, 256<<10)
	var place, lines []byte
	for c, expected := range m.Cells() {
		place, lines = fmt.Appendf(place[:0], "%g %g %g %g %g %g ", c.West, c.East, c.South, c.North, depths.Min, depths.Max), lines[:0]
		for _, bin := range bins {
			lines = append(append(lines, place...), bin.edges...)
			lines = append(strconv.AppendFloat(lines, expected*bin.share, 'e', 6, 64), " 1\n"...)
		}
		if _, err := out.Write(lines); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return out.Flush()
}

type magnitudeBin struct {
	edges string
	share float64 // of the events of the forecast's magnitude or more
}

func (f *Forecast) magnitudeBins() (bins []magnitudeBin) {
	law := f.Outlook
	for low, last := f.Magnitude, false; !last; low = tidy(low + binWidth) {
		high := tidy(low + binWidth)
		share := law.Share(low) - law.Share(high)
		if last = high > lastBin || law.Share(high) == 0; last {
			high, share = max(high, catalog.MaxMagnitude), law.Share(low)
		}
		bins = append(bins, magnitudeBin{fmt.Sprintf("%g %g ", low, high), share / law.Share(f.Magnitude)})
	}
	return bins
}

// writeCSEPCatalogs writes simulated catalogues in CSEP's format, numbered from 0.
func (f *Forecast) writeCSEPCatalogs(ctx context.Context, w io.Writer) error {
	if !f.Model.Region().HasArea() {
		return etas.ErrNoPlaces
	}
	if f.Simulations < 1 || f.Simulations > MaxSimulations {
		return fmt.Errorf("the number of simulations is %d: it must be from 1 to %d", f.Simulations, MaxSimulations)
	}
	const timeLayout = "2006-01-02T15:04:05.000000" // in UTC, but pyCSEP refuses a zone
	out, depth := delimited.NewWriter(w, "lon", "lat", "mag", "time_string", "depth", "catalog_id", "event_id"), f.typicalDepth()
	err := f.Outlook.Simulate(ctx, f.Magnitude, f.Days, f.Simulations, f.Seed, func(number int, events []etas.Event) error {
		for i, e := range events {
			out.Rounded(e.Longitude).Rounded(e.Latitude).Rounded(e.Mag).Text(catalog.FromDays(e.Day).Format(timeLayout))
			out.Rounded(depth).Int(int64(number)).Int(int64(i)).EndRow()
		}
		if len(events) == 0 { // a reader could not otherwise count the empty catalogues at the end
			out.Text("", "", "", "", "").Int(int64(number)).Text("").EndRow()
		}
		return out.Err()
	})
	return cmp.Or(err, out.Flush())
}

// typicalDepth returns the median depth of the newest events, in km, since the model has no depths.
func (f *Forecast) typicalDepth() float64 {
	var depths []float64
	for _, e := range f.newest {
		if !math.IsNaN(e.Depth) {
			depths = append(depths, e.Depth)
		}
	}
	if depths == nil {
		return cmp.Or(f.Model.Region().Depth, &allDepths).Min
	}
	slices.Sort(depths)
	return depths[len(depths)/2]
}
