package forecasttrain

import (
	"math"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/forecast"
)

// Data is one region of a catalogue, with its revisions resolved.
type Data struct {
	source string
	read   []catalog.Event // as they came, with their types of magnitude
	store  *catalog.Store  // may hold events under the region's Mc too
	region catalog.Region
	series
	nearby []etas.Event // the series, and the events that surround its area
}

// NewData takes a store and the batch that filled it. For events near the area to
// trigger, the store must be of the region's [forecast.Surroundings].
func NewData(source string, store *catalog.Store, b catalog.Batch) *Data {
	region, end := store.Region(), forecast.Clock(b)
	if region.MarginKm = 0; !region.To.IsZero() && region.To.Before(end) {
		end = region.To
	}
	return (&Data{source: source, read: b.Events, store: store, series: series{end: catalog.Days(end)}}).within(region)
}

// Len returns the number of events in the region itself.
func (d *Data) Len() int { return len(d.times) }

// within selects from the store again, for a region with a higher Mc or with an area.
func (d *Data) within(region catalog.Region) *Data {
	kept := &Data{source: d.source, read: d.read, store: d.store, region: region, series: series{end: d.end}}
	for i, mag := range d.store.Mags() {
		if mag < region.Mc-catalog.Tolerance {
			continue
		}
		e := forecast.RateEvent(region, d.store, i)
		if !e.Outside {
			kept.times, kept.mags = append(kept.times, e.Day), append(kept.mags, mag)
		} else if math.IsNaN(e.Latitude + e.Longitude) {
			continue
		}
		kept.nearby = append(kept.nearby, e)
	}
	return kept
}

// batch returns the events, and a heartbeat at their end.
func (d *Data) batch() catalog.Batch {
	b := catalog.Batch{Events: make([]catalog.Event, 0, len(d.nearby)), Heartbeat: catalog.FromDays(d.end)}
	for i, mag := range d.store.Mags() {
		if mag >= d.region.Mc-catalog.Tolerance {
			b.Events = append(b.Events, d.store.At(i))
		}
	}
	return b
}
