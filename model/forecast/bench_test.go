package forecast_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/forecast/export"
)

// large returns a region that holds about 100,000 events.
func large(b *testing.B) (*forecast.Region, []catalog.Event) {
	c := sim.DefaultCatalogConfig(date(2000), date(2030))
	c.ETAS.Mu = 4.5
	events, err := sim.Catalog(c)
	if err != nil {
		b.Fatal(err)
	}
	r := restored(b, chile(b), batch(events...))
	r.Forecast()
	return r, events
}

func BenchmarkNewEvent(b *testing.B) {
	r, events := large(b)
	for i := 0; b.Loop(); i++ {
		apply(b, r, batch(quake(fmt.Sprint("new", i), date(2030).Add(time.Duration(i)*time.Hour), events[i%len(events)].Mag)), now)
	}
}

func BenchmarkLateEvent(b *testing.B) {
	r, events := large(b)
	rng := rand.New(rand.NewPCG(1, 1))
	for i := 0; b.Loop(); i++ {
		e := events[rng.IntN(len(events))]
		e.ID, e.Time = fmt.Sprint("late", i), e.Time.Add(-time.Hour)
		apply(b, r, batch(e), now)
	}
}

func BenchmarkRestore(b *testing.B) {
	_, events := large(b)
	for b.Loop() {
		latest(b, restored(b, chile(b), batch(events...)))
	}
}

func BenchmarkMap(b *testing.B) {
	r, _ := large(b)
	for b.Loop() {
		f := export.New(r)
		f.Cell = 0.03 // about 10,000 cells
		if _, err := f.Map(); err != nil {
			b.Fatal(err)
		}
	}
}
