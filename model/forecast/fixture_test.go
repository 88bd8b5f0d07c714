package forecast_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

const day = 24 * time.Hour

// now is the time of receipt in these tests, after all of their events.
var now = date(2040)

func date(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }

var loadChile = sync.OnceValues(func() (*forecast.Model, error) {
	bundle, err := builtin.Open("chile")
	if err != nil {
		return nil, err
	}
	return forecast.NewModel(bundle)
})

func chile(t testing.TB) *forecast.Model {
	t.Helper()
	m, err := loadChile()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// simulated returns about 100 events a year in the chile model's region.
func simulated(t testing.TB, from, to int) []catalog.Event {
	t.Helper()
	events, err := sim.Catalog(sim.DefaultCatalogConfig(date(from), date(to)))
	if err != nil {
		t.Fatal(err)
	}
	return events
}

func quake(id string, at time.Time, mag float64) catalog.Event {
	return catalog.Event{ID: id, Time: at, Latitude: -34, Longitude: -71, Mag: mag}
}

func batch(events ...catalog.Event) catalog.Batch { return catalog.Batch{Events: events} }

// apply returns the forecasts that a batch gives.
func apply(t testing.TB, r *forecast.Region, b catalog.Batch, received time.Time) (out []wire.CatalogPrediction) {
	t.Helper()
	if err := r.Apply(b, received, func(r *forecast.Result) { out = append(out, r.Message("test")) }); err != nil {
		t.Fatal(err)
	}
	return out
}

// restored returns a region that holds the batch.
func restored(t testing.TB, m *forecast.Model, b catalog.Batch) *forecast.Region {
	t.Helper()
	r := forecast.NewRegion(m)
	if err := r.Apply(b, now, nil); err != nil {
		t.Fatal(err)
	}
	return r
}

func latest(t testing.TB, r *forecast.Region) wire.CatalogPrediction {
	t.Helper()
	result := r.Forecast()
	if result.Time.IsZero() {
		t.Fatal("the region has no forecast")
	}
	return result.Message("test")
}

func replay(t testing.TB, p forecast.Replay, m *forecast.Model, b catalog.Batch) (out []wire.CatalogPrediction) {
	t.Helper()
	p.Received = now
	if err := p.Run(context.Background(), m, b, func(r *forecast.Result) { out = append(out, r.Message("test")) }); err != nil {
		t.Fatal(err)
	}
	return out
}

// text returns messages as they are published, so that equal means equal to the bit.
func text(t testing.TB, messages any) string {
	t.Helper()
	data, err := json.Marshal(messages)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
