package regions

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

// issuer turns a feed's stored batches into forecasts. It saves its state before it
// publishes any, so that neither a restart nor a takeover repeats a forecast or an alert.
type issuer struct {
	*region
	mu       sync.Mutex // lets the API read the pipeline's events between batches
	pipeline *forecast.Region
	state    store.RegionState
	latest   wire.CatalogPrediction
	heard    time.Time

	// What the present batch has given, to be stored and then published.
	forecasts []json.RawMessage
	outbox    []func()
}

// loadIssuer replays the batches that have had their forecasts, computing none.
func loadIssuer(ctx context.Context, r *region) (*issuer, error) {
	st := r.service.store
	last, err := st.Region(ctx, r.name)
	if err != nil {
		return nil, err
	}
	if last.Sequence == 0 && r.saved {
		r.service.bus.Log.Error().Str("region", r.name).Msg("the NATS server has lost this region's data: replay its catalogue")
	}
	r.saved = last.Sequence != 0
	var issued wire.CatalogPrediction
	_ = json.Unmarshal(last.Latest, &issued) // there may be none
	clock := issued.Time
	if last.Feed != r.feed.name {
		last, clock = store.RegionState{Sequence: last.Sequence, Feed: r.feed.name, Alert: last.Alert}, time.Time{}
	}
	i := &issuer{region: r, pipeline: forecast.NewRegion(r.settings.model), state: last, heard: time.Now()}
	if err := i.replay(ctx, clock); err != nil {
		return nil, err
	}
	if last.Model != r.settings.digest {
		i.startAfresh(&issued)
	}
	if len(i.outbox) > 0 {
		return i, i.commit(ctx)
	}
	i.show()
	return i, nil
}

// replay is given the time of the last forecast, since the heartbeat that set it may have been trimmed.
func (i *issuer) replay(ctx context.Context, clock time.Time) error {
	restore := func(batch catalog.Batch) {
		_ = i.pipeline.Apply(batch, time.Now(), nil) // a refusal was reported when the batch was new
	}
	batches := 0
	err := i.service.store.Replay(ctx, i.feed.name, i.state.Position, func(entry store.Entry) {
		restore(entry.Batch)
		batches += min(1, len(entry.Events))
		i.heard = entry.Stored
	})
	if err != nil {
		return err
	}
	restore(catalog.Batch{Heartbeat: clock})
	if result := i.pipeline.Forecast(); !result.Time.IsZero() {
		i.latest = result.Message(i.name)
	}
	return i.state.CheckBatches(batches)
}

// startAfresh follows a change of model or feed, which may change the area too. The score and the
// alert belong to the old forecasts, so the score is reset and only a live forecast keeps the alert raised.
func (i *issuer) startAfresh(old *wire.CatalogPrediction) {
	i.state.Score = store.Score{}
	if result := i.pipeline.Forecast(); !result.Time.IsZero() {
		i.add(result)
	}
	if !isLive(&i.latest) {
		i.setAlert(false, wire.NewEnvelope(old.Time, wire.Stale), old)
	}
}

func (i *issuer) follow(ctx context.Context) error {
	return i.service.store.Follow(ctx, i.feed.name, i.state.Position, func(entry store.Entry) error {
		i.state.Position, i.heard = entry.Sequence, entry.Stored
		i.state.Batches += min(1, len(entry.Events))
		i.apply(entry.Batch)
		if len(i.outbox) == 0 && len(entry.Events) == 0 {
			i.show()
			return nil
		}
		// A stop between saving the state and publishing would lose its alert.
		return i.commit(context.WithoutCancel(ctx))
	})
}

func (i *issuer) apply(batch catalog.Batch) {
	i.mu.Lock()
	defer i.mu.Unlock()
	// A forecast is live or backfill by when it is issued, however long its events were stored.
	if err := i.pipeline.Apply(batch, time.Now(), i.add); err != nil {
		i.feed.reject(1, err)
	}
	closeHorizons(&i.state.Score, i.pipeline)
}

func (i *issuer) newest(n int) []catalog.Event {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.pipeline.Newest(n)
}

func (i *issuer) add(result *forecast.Result) {
	b, p := i.service.bus, result.Message(i.name)
	message, err := json.Marshal(p)
	if err != nil {
		b.Errors.Report("region "+i.name, err)
		return
	}
	i.latest, i.state.Latest = p, message
	i.forecasts = append(i.forecasts, message)
	i.later(func() { b.PublishJSON(b.Subjects.Predictions(wire.Catalog, i.name), message) })
	if i.settings.Features {
		head := wire.CatalogFeatures{Envelope: p.Envelope, Region: p.Region, Model: p.Model, EventID: p.EventID}
		names, values := result.FeatureNames, slices.Clone(result.Features)
		i.later(func() { b.PublishFeatures(head, names, values, wire.Catalog, i.name) })
	}
	if isLive(&p) {
		openHorizon(&i.state.Score, &p)
		i.setAlert(i.levels(&p).Next(i.state.Alert, *p.Probability), p.Envelope, &p)
	}
}

func isLive(p *wire.CatalogPrediction) bool { return !p.Backfill && p.Probability != nil }

func (i *issuer) levels(p *wire.CatalogPrediction) config.Alert {
	return i.settings.Alert.ForBaseRate(wire.Value(p.BaseRate))
}

func (i *issuer) setAlert(active bool, envelope wire.Envelope, p *wire.CatalogPrediction) {
	if active == i.state.Alert {
		return
	}
	i.state.Alert = active
	alert := wire.Alert{Envelope: envelope, Region: i.name, Active: active, Key: "probability", Threshold: i.levels(p).Threshold(active)}
	if p.Probability != nil {
		alert.Value = *p.Probability
	}
	i.later(func() { i.service.bus.PublishAlert(alert, wire.Catalog, i.name) })
}

func (i *issuer) later(publish func()) { i.outbox = append(i.outbox, publish) }

func (i *issuer) commit(ctx context.Context) error {
	i.state.Model = i.settings.digest
	if err := i.service.store.SaveRegion(ctx, i.name, &i.state); err != nil {
		return err
	}
	i.saved = true
	if err := i.service.store.AppendForecasts(ctx, i.name, i.forecasts); err != nil {
		i.service.bus.Errors.Report("region "+i.name, fmt.Errorf("forecasts are missing from the history: %w", err))
	}
	for _, publish := range i.outbox {
		publish()
	}
	i.outbox, i.forecasts = nil, nil
	i.show()
	return nil
}

func (i *issuer) show() {
	i.mu.Lock()
	defer i.mu.Unlock()
	now, score := i.pipeline.Forecast().Message(i.name), &i.state.Score
	status := wire.CatalogStatus{
		Envelope: now.Envelope, Region: i.name, Model: now.Model, Clock: now.Time,
		Events: now.Events, Excluded: i.pipeline.Excluded(catalog.NotEarthquake),
		Scored: score.Closed, LiveSkill: wire.Number(1 - score.Error/score.BaseError),
	}
	status.Alert = i.state.Alert
	if skill, ok := i.settings.model.Manifest().DailySkill(); ok {
		status.HeldOutSkill = wire.Number(skill)
	}
	i.view.Store(&view{Report: Report{Status: status, Latest: i.latest}, position: i.state.Position, heard: i.heard, newest: i.newest})
}
