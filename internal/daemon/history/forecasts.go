package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/wire"
)

const (
	day = 86400.0
	// forecastLasts is how long a forecast is drawn if no other follows. The chance decays meanwhile.
	forecastLasts  = day
	forecastPoints = 8192
	keptModels     = 8
	// checkpointEvery is far less than it takes the issued forecasts to age out of their stream.
	checkpointEvery = time.Minute
)

// ForecastStore is a [Store] that also holds the forecasts as they were issued.
type ForecastStore interface {
	Store
	// ForecastsAfter visits a region's batches of forecasts after a position.
	// If the position is of a store that has since been lost, it begins with the oldest.
	ForecastsAfter(ctx context.Context, region string, after store.ForecastPosition, visit func(store.ForecastBatch)) error
}

// Forecasts keeps a thinned copy of the regions' forecasts, which outlasts those that were issued. It is
// made from them alone, so it costs a forecast nothing and a kill loses none. It is safe for concurrent use.
type Forecasts struct {
	store  ForecastStore
	report func(error)

	mu      sync.Mutex
	regions map[string]*region
}

type region struct {
	busy    chan struct{} // a mutex that a request can give up on
	series  *series       // nil until it is loaded
	savedAt store.ForecastPosition
}

// series holds the forecasts of a region's present model.
type series struct {
	Position store.ForecastPosition
	wire.Forecaster
	Digest  string
	Curve   curve
	Earlier []wire.PastForecaster
}

// issued holds the keys of a [wire.CatalogPrediction] that are drawn.
type issued struct {
	wire.Forecaster
	Time        time.Time `json:"time"`
	Probability *float64  `json:"probability"`
	BaseRate    *float64  `json:"base_rate"`
	Expected    *float64  `json:"expected"`
	BValue      *float64  `json:"b_value"`
	BPositive   *float64  `json:"b_positive"`
}

const probabilityName = "probability"

func (s *series) add(digest string, f *issued) {
	// A region that trains itself renames its model at each fit, and keeps the digest. Old forecasts have none.
	sameModel := digest == s.Digest
	if digest == "" || s.Digest == "" {
		sameModel = f.Model == s.Model
	}
	if !sameModel || f.Magnitude != s.Magnitude || f.HorizonDays != s.HorizonDays {
		if len(s.Curve.Times) > 0 {
			s.Earlier = append(newest(s.Earlier, keptModels-1), wire.PastForecaster{Forecaster: s.Forecaster, From: s.Curve.Times[0], To: s.Curve.end()})
		}
		s.Curve = newCurve(probabilityName)
	}
	s.Forecaster, s.Digest = f.Forecaster, digest

	c, at := &s.Curve, epoch(f.Time)
	c.cut(at)
	if n := len(c.Times); n > 0 && at-c.end() > forecastLasts && !isNone(c.Columns[0].Values[n-1]) {
		c.add(c.end() + forecastLasts)
	}
	c.thin(forecastPoints)
	c.add(at)
	c.set(probabilityName, float32(wire.Value(f.Probability)))
	c.set("base_rate", float32(wire.Value(f.BaseRate)))
	c.set("expected", float32(wire.Value(f.Expected)))
	c.set("b_value", float32(wire.Value(f.BValue)))
	c.set("b_positive", float32(wire.Value(f.BPositive)))
}

// NewForecasts returns a history that saves nothing until [Forecasts.Run]. It tells report of each error.
func NewForecasts(store ForecastStore, report func(error)) *Forecasts {
	return &Forecasts{store: store, report: report, regions: map[string]*region{}}
}

// use brings a region's series up to date, and lends it.
func (f *Forecasts) use(ctx context.Context, name string, read func(*region) error) error {
	f.mu.Lock()
	if f.regions[name] == nil {
		f.regions[name] = &region{busy: make(chan struct{}, 1)}
	}
	r := f.regions[name]
	f.mu.Unlock()
	select {
	case r.busy <- struct{}{}:
		defer func() { <-r.busy }()
	case <-ctx.Done():
		return ErrLoading
	}

	if r.series == nil {
		stored := &series{}
		err := loadCopy(ctx, f.store, stored, wire.Catalog, name)
		if errors.Is(err, errUnreadable) {
			f.report(err)
		} else if err != nil {
			return err
		}
		if err != nil || !stored.Curve.isValid() {
			stored = &series{Curve: newCurve(probabilityName)}
		}
		r.series, r.savedAt = stored, stored.Position
	}
	err := f.store.ForecastsAfter(ctx, name, r.series.Position, func(batch store.ForecastBatch) {
		r.series.Position = batch.Position
		forecasts, _ := store.DecodeForecasts[issued](batch.Data) // a damaged batch is only a gap in a chart
		for _, forecast := range forecasts {
			if !forecast.Time.IsZero() {
				r.series.add(batch.Model, &forecast)
			}
		}
	})
	if err != nil {
		return err
	}
	return read(r)
}

// Chart returns the forecasts of a region that this instance serves, over a span that ends at its clock.
// The chart's events and marks are left for [AddEvents].
func (f *Forecasts) Chart(ctx context.Context, name string, clock time.Time, request wire.ChartRequest) (chart wire.CatalogChart, err error) {
	err = f.use(ctx, name, func(r *region) error {
		s, to := r.series, 0.0
		if !clock.IsZero() || len(s.Curve.Times) > 0 {
			to = max(epoch(clock), s.Curve.end())
		}
		chart = wire.CatalogChart{
			Chart: s.Curve.chart(to, cmp.Or(request.Span, 365*day), request.Points), Forecaster: s.Forecaster,
			Earlier: append([]wire.PastForecaster{}, s.Earlier...), Events: []wire.Event{},
		}
		return nil
	})
	return chart, err
}

// Run saves the series of the regions that served names from time to time, and forgets the others.
func (f *Forecasts) Run(ctx context.Context, served func() []string) {
	for tick := time.Tick(checkpointEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			f.checkpoint(ctx, served())
		}
	}
}

func (f *Forecasts) checkpoint(ctx context.Context, names []string) {
	f.mu.Lock()
	maps.DeleteFunc(f.regions, func(name string, _ *region) bool { return !slices.Contains(names, name) })
	f.mu.Unlock()
	for _, name := range names {
		attempt, cancel := context.WithTimeout(ctx, checkpointEvery)
		err := f.use(attempt, name, func(r *region) error {
			if r.savedAt == r.series.Position {
				return nil
			}
			err := f.store.AppendChart(attempt, encode(r.series), true, wire.Catalog, name)
			if err == nil {
				r.savedAt = r.series.Position
			}
			return err
		})
		if cancel(); err != nil && ctx.Err() == nil {
			f.report(fmt.Errorf("the history of the region %s: %w", name, err))
		}
	}
}
