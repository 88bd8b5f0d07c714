package forecast_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/model/forecast"
)

// BenchmarkNewEvent takes one more event to its forecast, with about 100,000 held.
func BenchmarkNewEvent(b *testing.B) {
	c := sim.DefaultCatalogConfig(date(2000), date(2030))
	c.ETAS.Mu = 4.5
	events, err := sim.Catalog(c)
	if err != nil {
		b.Fatal(err)
	}
	r := restored(b, chile(b), batch(events...))
	r.Forecast()
	for i := 0; b.Loop(); i++ {
		e := quake(fmt.Sprint("new", i), date(2030).Add(time.Duration(i)*time.Hour), events[i%len(events)].Mag)
		if err := r.Apply(batch(e), now, func(*forecast.Result) {}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(events)), "events")
}
