package forecast_test

import (
	"fmt"
	"log"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
)

// This example forecasts for central Chile from a simulated year: an M4.6 each week, then an M7.5.
// Package catalog/format reads real catalogues into the same [catalog.Batch].
func Example() {
	bundle, err := builtin.Open("chile")
	if err != nil {
		log.Fatal(err)
	}
	model, err := forecast.NewModel(bundle)
	if err != nil {
		log.Fatal(err)
	}
	var events []catalog.Event
	for week := range 52 {
		events = append(events, catalog.Event{Time: time.Date(2024, 1, 1+7*week, 0, 0, 0, 0, time.UTC), Latitude: -34, Longitude: -72, Mag: 4.6})
	}
	events[51].Mag = 7.5

	region := forecast.NewRegion(model)
	if err := region.Apply(catalog.Batch{Events: events}, time.Now(), nil); err != nil {
		log.Fatal(err)
	}
	result := region.Forecast()
	fmt.Printf("%s, from %s: %.1f\n", bundle.Catalog.Question(), result.Time.Format(time.DateOnly), result.Probability)
	// Output: M5+ within 15 days, from 2024-12-23: 0.9
}
