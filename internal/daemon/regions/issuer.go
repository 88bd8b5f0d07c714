package regions

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

// readAhead is how many stored batches may wait for the issuer in memory.
const readAhead = 32

// issuer turns a feed's stored batches into forecasts. It saves its state before it
// publishes any, so that neither a restart nor a takeover repeats a forecast or an alert.
type issuer struct {
	*region
	trainer *trainer
	model   *forecast.Model
	seen    int // versions of events that the trainer could use

	mu       sync.Mutex // lets the API read the pipeline between batches
	pipeline *forecast.Region
	state    store.RegionState
	latest   wire.CatalogPrediction
	progress progress
	// backlog is the sequence of the last batch that was stored before the issuer started.
	backlog uint64
	// overdue is true if batches have been applied since the last forecast, which may have changed it.
	overdue bool
	// deferred is true if batches have been applied whose commit was left to a later one.
	deferred bool

	// What the batches since the last commit have given, to be stored and then published.
	forecasts []json.RawMessage
	outbox    []func()
}

// follow issues the forecasts of each batch as it is stored. It returns nil when the trainer has a new model.
func (i *issuer) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var reader sync.WaitGroup
	defer reader.Wait()
	defer cancel(nil)
	entries, after := make(chan store.Entry, readAhead), i.state.Position
	reader.Go(func() {
		cancel(i.service.store.Follow(ctx, i.feed.name, after, func(entry store.Entry) error {
			select {
			case entries <- entry:
			case <-ctx.Done():
			}
			return ctx.Err()
		}))
	})
	// A stop between saving the state and publishing would lose the forecasts.
	unstoppable := context.WithoutCancel(ctx)
	for tick := time.Tick(time.Second); ; {
		var err error
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-i.trainer.fitted:
			return nil
		case entry := <-entries:
			err = i.take(unstoppable, entry, entry.Waiting > 0 || len(entries) > 0)
		case now := <-tick:
			if i.deferred || i.state.Position >= i.backlog && i.expireAlert(now) {
				err = i.commit(unstoppable)
			}
		}
		if err != nil {
			return err
		}
	}
}

// take applies a batch. While more are waiting they share one commit, which costs two writes to disk.
func (i *issuer) take(ctx context.Context, entry store.Entry, moreWait bool) error {
	if queued := len(i.forecasts); queued > 0 && queued+len(entry.Events) > store.BatchEvents {
		if err := i.commit(ctx); err != nil {
			return err
		}
	}
	i.state.Position = entry.Sequence
	i.state.Batches += min(1, len(entry.Events))
	// Changes to the past are the costliest, so while more batches are waiting they share one forecast.
	isNew := func(e catalog.Event) bool { return !e.Time.Before(i.latest.EventTime) }
	emit := i.add
	if moreWait && entry.Heartbeat.IsZero() && !slices.ContainsFunc(entry.Events, isNew) {
		emit, i.overdue = nil, true
	}
	if err := i.apply(entry, emit); err != nil {
		i.feed.reject(1, err)
	}
	switch {
	case moreWait:
		i.deferred = true
		return nil
	case len(i.outbox) == 0 && len(entry.Events) == 0 && !i.deferred:
		i.show()
		return nil
	}
	return i.commit(ctx)
}

// apply gives the pipeline a stored batch.
func (i *issuer) apply(entry store.Entry, emit func(*forecast.Result)) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	now, before := time.Now(), i.pipeline.Clock()
	// Another region's poller vouches only for its own area and service.
	foreign := entry.Source != "" && i.settings.poller.Source != "" && entry.Source != i.settings.poller.Source
	if foreign {
		area := i.settings.model.Surroundings()
		entry.Heartbeat = time.Time{}
		entry.Events = slices.DeleteFunc(entry.Events, func(e catalog.Event) bool { return e.Time.After(before) && !area.Contains(e) })
	}
	for k := 0; i.settings.area != nil && k < len(entry.Events); k++ {
		if i.settings.area.Contains(entry.Events[k]) {
			i.seen++
		}
	}
	// A forecast is live or backfill by when it is issued, however long its events were stored.
	err := i.pipeline.Apply(entry.Batch, now, emit)
	if emit != nil {
		closeHorizons(&i.state.Score, i.pipeline)
	}
	if entry.Sequence <= i.backlog && entry.Received.Before(now) {
		now = entry.Received
	}
	if !foreign {
		i.progress.note(i.pipeline.Clock().After(before), entry.Heartbeat, now)
	}
	return err
}

// progress knows when a feed last moved forward in time. A feed that only repeats itself does not.
type progress struct {
	at        time.Time // by the daemon's clock, never the NATS server's
	heartbeat time.Time // the newest, which may be behind an event that has set the clock
}

func (p *progress) note(clockMoved bool, heartbeat, received time.Time) {
	if heartbeat.After(p.heartbeat) {
		p.heartbeat, p.at = heartbeat, received
	} else if clockMoved {
		p.at = received
	}
}

// add queues a forecast to be stored and published.
func (i *issuer) add(result *forecast.Result) {
	b, p := i.service.bus, result.Message(i.name)
	message, err := json.Marshal(p)
	if err != nil {
		b.Errors.Report("region "+i.name, err)
		return
	}
	if i.overdue && bytes.Equal(message, i.state.Latest) {
		return
	}
	i.latest, i.state.Latest, i.overdue = p, message, false
	i.forecasts = append(i.forecasts, message)
	i.later(func() { b.PublishJSON(b.Subjects.Predictions(wire.Catalog, i.name), message) })
	if i.settings.Features {
		head := wire.CatalogFeatures{Envelope: p.Envelope, Region: p.Region, Model: p.Model, EventID: p.EventID}
		names, values := result.FeatureNames, slices.Clone(result.Features)
		i.later(func() { b.PublishFeatures(head, names, values, wire.Catalog, i.name) })
	}
	if isLive(&p) {
		openHorizon(&i.state.Score, &p)
	}
	i.updateAlert(&p)
}

func isLive(p *wire.CatalogPrediction) bool { return !p.Backfill && p.Probability != nil }

func (i *issuer) later(publish func()) { i.outbox = append(i.outbox, publish) }

func (i *issuer) commit(ctx context.Context) error {
	if i.overdue {
		i.read(func(r *forecast.Region) { i.add(r.Forecast()) })
		i.overdue = false
	}
	s := i.service
	i.state.Model = i.settings.digest
	if err := s.store.SaveRegion(ctx, i.name, &i.state); err != nil {
		return err
	}
	i.saved, i.deferred = true, false
	if err := s.store.AppendForecasts(ctx, i.name, i.settings.digest, i.forecasts); err != nil {
		s.bus.Errors.Report("region "+i.name, fmt.Errorf("forecasts are missing from the history: %w", err))
	}
	for _, publish := range i.outbox {
		publish()
	}
	i.outbox, i.forecasts = nil, nil
	i.show()
	return s.sendAlerts(ctx, i.name, &i.state)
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
	countLeftOut(&status, i.pipeline, i.model)
	if skill, ok := i.model.Manifest().DailySkill(); ok {
		status.HeldOutSkill = wire.Number(skill)
	}
	i.view.Store(&view{Report: Report{Status: status, Latest: i.latest}, position: i.state.Position, progress: i.progress.at, read: i.read, maps: &mapCache{draw: i.drawMap}})
	i.trainer.offered.Store(&offer{position: i.state.Position, events: i.seen, clock: now.Time})
}

// read lets another goroutine use the pipeline between batches.
func (i *issuer) read(use func(*forecast.Region)) {
	i.mu.Lock()
	defer i.mu.Unlock()
	use(i.pipeline)
}
