package forecast

import (
	"sort"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
)

// marginKm is how far outside an area an event can be and still trigger in it.
const marginKm = 200

// Surroundings returns a selection of a region's events and of those near its area.
func Surroundings(region catalog.Region) catalog.Region {
	region.MarginKm = marginKm
	return region
}

// Area returns a region's area as ETAS takes it, or nil if it has none.
func Area(region catalog.Region) *etas.Area {
	if !region.HasArea() {
		return nil
	}
	b := region.Bounds()
	return etas.NewArea(b.South, b.North, b.West, b.Width(), region.ContainsPoint)
}

// RateEvent returns event i of a store of the region's surroundings, as ETAS takes it.
func RateEvent(region catalog.Region, store *catalog.Store, i int) etas.Event {
	e := store.At(i)
	return etas.Event{Day: store.Times()[i], Mag: e.Mag, Latitude: e.Latitude, Longitude: e.Longitude, Outside: !region.ContainsPoint(e.Latitude, e.Longitude)}
}

// events holds the events of a region's surroundings, and picks out its own.
type events struct {
	region catalog.Region
	store  *catalog.Store
	// The region's own events among the store's first read, and their places in it.
	times, mags []float64
	positions   []int
	read        int
}

func newEvents(region catalog.Region) events {
	return events{region: region, store: catalog.NewStore(Surroundings(region))}
}

// invalidate says that the store has changed from position on. It returns how many of
// the region's own events are sure to be as they were.
func (e *events) invalidate(position int) int {
	if position < e.read {
		kept := sort.SearchInts(e.positions, position)
		e.times, e.mags, e.positions, e.read = e.times[:kept], e.mags[:kept], e.positions[:kept], position
	}
	return len(e.times)
}

// update reads the rest of the store.
func (e *events) update() {
	for ; e.read < e.store.Len(); e.read++ {
		if event := RateEvent(e.region, e.store, e.read); !event.Outside {
			e.times, e.mags, e.positions = append(e.times, event.Day), append(e.mags, event.Mag), append(e.positions, e.read)
		}
	}
}

// at returns the region's own event number i.
func (e *events) at(i int) catalog.Event { return e.store.At(e.positions[i]) }
