// Package export writes a region's forecast in the formats that seismologists exchange: the
// gridded and the catalogue-based forecasts of CSEP, the aftershock forecast of the USGS, and GeoJSON.
package export

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/forecast"
)

// Forecast is a view ahead from one moment, and the question that is asked of it.
type Forecast struct {
	Model   *forecast.Model
	Outlook *etas.Outlook
	Time    time.Time

	// The question is about events of Magnitude or more within Days.
	Magnitude, Days float64
	// Cell is the side of a map's cells, in degrees.
	Cell float64
	// Simulations is the number of simulated catalogues. The same Seed gives the same ones.
	Simulations int
	Seed        uint64

	// Received holds the events that the region was given. An aftershock forecast reads
	// the last of them again, since its observations include those under Mc.
	Received []catalog.Event

	newest []catalog.Event // of the region
}

// New returns a region's forecast for its model's own question, with cells of 0.1 degrees and
// 1,000 simulations. It stays valid when the region changes. The region must have a clock.
func New(r *forecast.Region) *Forecast {
	const depthEvents = 201
	result := r.Forecast()
	question := result.Model.Manifest()
	return &Forecast{
		Model: result.Model, Outlook: r.Outlook(), Time: result.Time, newest: r.Newest(depthEvents),
		Magnitude: question.Magnitude, Days: question.HorizonDays, Cell: 0.1, Simulations: 1000, Seed: 1,
	}
}

// Write writes the forecast in a format: summary, csep-grid, csep-catalogs, oaf or geojson.
// For those that say where, a model without an area gives [etas.ErrNoPlaces].
func (f *Forecast) Write(ctx context.Context, w io.Writer, format string) error {
	if err := forecast.CheckQuestion(f.Magnitude, f.Days, f.Model.Region().Mc); err != nil {
		return err
	}
	switch format {
	case "summary":
		return f.writeSummary(w)
	case "csep-grid":
		return f.writeCSEPGrid(ctx, w)
	case "csep-catalogs":
		return f.writeCSEPCatalogs(ctx, w)
	case "oaf":
		return f.writeOAF(w)
	case "geojson":
		return f.writeGeoJSON(w)
	}
	return fmt.Errorf("unknown format %q", format)
}

// after returns the time that is some days after the forecast's.
func (f *Forecast) after(days float64) time.Time {
	return f.Time.Add(time.Duration(days * float64(24*time.Hour)))
}
