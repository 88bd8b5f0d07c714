package regions

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/forecast/forecasttrain"
)

const (
	// A region is fitted each time that its events have grown by minNewEvents and by refitGrowth.
	minNewEvents = 100
	refitGrowth  = 0.1
	// minFitDays keeps one swarm from being taken for the background.
	minFitDays = 30
	// While events pour in, as when history is loaded, a fit waits for a pause of settleTime, but no longer than maxSettling.
	settleTime  = time.Second
	maxSettling = time.Minute
	// retryFitAfter is the pause after a fit that failed for want of storage.
	retryFitAfter = 30 * time.Second
)

// trainer fits the model of a region that is given only an area, for as long as this instance owns the region.
type trainer struct {
	*region
	// offered is set by the issuer, and model by the trainer, which then signals on fitted.
	offered atomic.Pointer[offer]
	model   atomic.Pointer[forecast.Model]
	fitted  chan struct{}

	tried int // the events of the last fit, whether it succeeded or not
}

// offer says how much there is to fit to.
type offer struct {
	position uint64 // in the feed's stored batches
	events   int    // versions of events in the area up to there
	clock    time.Time
}

// loadTrainer starts from the stored model, if that was fitted under the same settings.
func loadTrainer(ctx context.Context, r *region) (*trainer, error) {
	t := &trainer{region: r, fitted: make(chan struct{}, 1)}
	t.model.Store(r.settings.model)
	t.offered.Store(&offer{})
	if r.settings.area == nil {
		return t, nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	stored, err := r.service.store.Model(ctx, r.name)
	if err != nil && !r.service.keeper.Stored() {
		return nil, err
	}
	if err == nil && stored.Bundle != nil && stored.Settings == r.settings.digest {
		var m *forecast.Model
		if m, err = forecast.NewModel(stored.Bundle); err == nil {
			t.model.Store(m)
			t.tried = stored.Events
		}
	}
	if err != nil {
		r.service.bus.Errors.Report("region "+r.name, fmt.Errorf("its stored model cannot be read, so it is fitted again: %w", err))
	}
	return t, nil
}

func (t *trainer) run(ctx context.Context) {
	var last offer
	var waited time.Duration
	for pause := settleTime; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		now := *t.offered.Load()
		settled := now.events == last.events || waited >= maxSettling
		last, pause = now, settleTime
		if now.events-t.tried < max(minNewEvents, int(refitGrowth*float64(t.tried))) {
			continue
		}
		if waited += settleTime; !settled {
			continue
		}
		waited = 0
		if err := t.fit(ctx, now); err != nil && ctx.Err() == nil {
			t.service.bus.Errors.Report("region "+t.name, fmt.Errorf("fitting its model failed, and will be tried again: %w", err))
			pause = retryFitAfter
		}
	}
}

// fit stores the new model before it is used, so that the next owner goes on with the same one.
func (t *trainer) fit(ctx context.Context, o offer) error {
	s, settings := t.service, t.settings
	select {
	case s.fitting <- struct{}{}: // one fit at a time leaves the other cores to the rigs
		defer func() { <-s.fitting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	events := catalog.NewStore(forecast.Surroundings(*settings.area))
	err := s.store.Replay(ctx, t.feed.name, o.position, func(entry store.Entry) error {
		for _, e := range entry.Events {
			events.Apply(e) // the issuer has reported any refusal
		}
		return nil
	})
	if err != nil {
		return err
	}
	if times := events.Times(); len(times) == 0 || catalog.Days(o.clock)-times[0] < minFitDays {
		t.tried = o.events
		return nil
	}
	log := s.bus.Log.With().Str("region", t.name).Logger()
	bundle, err := forecasttrain.Fit(ctx, forecasttrain.NewData("the feed "+t.feed.name, events, catalog.Batch{Heartbeat: o.clock}), forecasttrain.Config{
		Target: forecasttrain.Target{Magnitude: settings.Magnitude, HorizonDays: settings.HorizonDays}, Set: "none", EstimateMc: settings.Mc == nil,
	})
	var m *forecast.Model
	if err == nil {
		bundle.Name = fmt.Sprintf("fitted-to-%d-events", bundle.Catalog.Training.Events)
		m, err = forecast.NewModel(bundle)
	}
	if err != nil { // only more events can help
		t.tried = o.events
		if ctx.Err() == nil {
			log.Info().AnErr("cause", err).Msg("the region keeps its model until it has more events")
		}
		return nil
	}
	if err := s.store.SaveModel(ctx, t.name, store.FittedModel{Bundle: bundle, Settings: settings.digest, Events: o.events}); err != nil {
		return err
	}
	log.Info().Str("model", m.Name()).Float64("mc", m.Region().Mc).Msg("the region has fitted its model")
	t.tried = o.events
	t.model.Store(m)
	select {
	case t.fitted <- struct{}{}:
	default:
	}
	return nil
}
