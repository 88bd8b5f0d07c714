package regions

import (
	"context"
	"encoding/json"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

// loadIssuer brings a region back to where its saved state says that it was.
func loadIssuer(ctx context.Context, r *region, t *trainer) (*issuer, error) {
	st, m := r.service.store, t.model.Load()
	i := &issuer{region: r, trainer: t, model: m, pipeline: forecast.NewRegion(m), progress: progress{at: time.Now()}}
	var err error
	if i.state, err = st.Region(ctx, r.name); err != nil {
		return nil, err
	}
	if i.backlog, err = st.End(ctx, r.feed.name); err != nil {
		return nil, err
	}
	stateLost, err := i.checkLosses(ctx)
	if err != nil {
		return nil, err
	}
	var issued wire.CatalogPrediction
	_ = json.Unmarshal(i.state.Latest, &issued) // there may be none
	clock := issued.Time
	if last := i.state; last.Feed != r.feed.name {
		i.state, clock = store.RegionState{Sequence: last.Sequence, Feed: r.feed.name, Alert: last.Alert, Unsent: last.Unsent}, time.Time{}
	}
	if stateLost {
		// The stored batches have had their forecasts, and an alert may have been raised.
		i.state.Position, i.state.Alert = i.backlog, true
	}
	if err := i.replay(ctx, clock); err != nil {
		return nil, err
	}
	isNewModel := i.state.Model != r.settings.digest
	if isNewModel {
		// The score and the alert belong to the old forecasts. Only a live one keeps the alert raised.
		i.state.Score = store.Score{}
		if !isLive(&i.latest) {
			i.setAlert(false, wire.NewEnvelope(issued.Time, wire.Stale), &issued)
		}
	}
	if result := i.pipeline.Forecast(); !result.Time.IsZero() && (isNewModel || issued.Model != m.Name() || i.state.Retired) {
		i.add(result)
	}
	if len(i.outbox) > 0 || len(i.state.Unsent) > 0 || i.state.Rebuilding || i.state.Retired {
		i.state.Rebuilding, i.state.Retired = false, false
		return i, i.commit(ctx)
	}
	i.show()
	return i, nil
}

// checkLosses compares the state with the history of forecasts, since damage may have taken either.
// It starts the rebuilding of a history that is lost, and reports whether the state is.
func (i *issuer) checkLosses(ctx context.Context) (stateLost bool, err error) {
	st, log := i.service.store, i.service.bus.Log.With().Str("region", i.name).Logger()
	history, err := st.Forecasts(ctx, i.name)
	if err != nil {
		return false, err
	}
	wasSaved := i.saved
	switch i.saved = i.state.Sequence != 0; {
	case !i.saved && history == store.ForecastsKept:
		log.Error().Msg("the region's saved state is lost: it is rebuilt from the events, but its live score starts afresh")
		return true, nil
	case !i.saved && wasSaved:
		log.Error().Msg("the NATS server has lost this region's data: replay its catalogue")
	case i.state.Rebuilding || history == store.ForecastsAbsent && i.state.Latest != nil:
		log.Error().Msg("the region's history of forecasts is lost: rebuilding it from the events")
		i.state.Rebuilding = true // so that a rebuilding which is cut short starts again
		if err := st.SaveRegion(ctx, i.name, &i.state); err != nil {
			return false, err
		}
		return false, st.DropForecasts(ctx, i.name)
	}
	return false, nil
}

// replay applies the batches that have had their forecasts, and computes none unless the history is being
// rebuilt. It is given the time of the last forecast, since the heartbeat that set it may have been trimmed.
func (i *issuer) replay(ctx context.Context, clock time.Time) error {
	st, batches := i.service.store, 0
	var rebuilt []json.RawMessage
	var emit func(*forecast.Result)
	if i.state.Rebuilding {
		emit = func(result *forecast.Result) {
			if message, err := json.Marshal(result.Message(i.name)); err == nil { // an error was reported when it was first issued
				rebuilt = append(rebuilt, message)
			}
		}
	}
	err := st.Replay(ctx, i.feed.name, i.state.Position, func(entry store.Entry) error {
		batches += min(1, len(entry.Events))
		_ = i.apply(entry, emit) // a refusal was reported when the batch was new
		if len(rebuilt) < store.BatchEvents/2 {
			return nil
		}
		defer func() { rebuilt = nil }()
		return st.AppendForecasts(ctx, i.name, i.settings.digest, rebuilt)
	})
	if err != nil {
		return err
	}
	_ = i.pipeline.Apply(catalog.Batch{Heartbeat: clock}, time.Now(), emit) // only events can be refused
	if result := i.pipeline.Forecast(); !result.Time.IsZero() {
		i.latest = result.Message(i.name)
	}
	if err := i.state.CheckBatches(batches); err != nil {
		i.service.bus.Log.Error().Err(err).Str("region", i.name).Msg("the region carries on without the lost events: send the feed's catalogue again")
		i.add(i.pipeline.Forecast())
	}
	i.state.Batches = batches
	return st.AppendForecasts(ctx, i.name, i.settings.digest, rebuilt)
}
