package regions

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/labquake/streamd/internal/daemon/routine"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/wire"
)

// sweepEvery is the time between searches for regions that no instance serves.
const sweepEvery = 3 * time.Second

// retire ends the alert and the newest forecast of a region that is no longer served.
func (s *Service) retire(ctx context.Context, region string, state store.RegionState) error {
	if state.Latest != nil && !state.Retired {
		var last wire.CatalogPrediction
		if err := json.Unmarshal(state.Latest, &last); err != nil {
			return err
		}
		stale := wire.NewEnvelope(last.Time, wire.Stale)
		stale.Hint = "no instance serves this region"
		if state.Alert {
			queueAlert(&state, region, false, stale, &last, state.ClearLevel)
		}
		state.Retired = true
		var err error
		state.Latest, err = json.Marshal(wire.CatalogPrediction{
			Envelope: stale, Region: region, Model: last.Model, Events: last.Events, Backfill: last.Backfill, Magnitude: last.Magnitude, HorizonDays: last.HorizonDays,
		})
		if err != nil {
			return err
		}
		if err := s.store.SaveRegion(ctx, region, &state); err != nil {
			return err
		}
	}
	return s.sendAlerts(ctx, region, &state)
}

// retireRemoved retires a region that this instance has just stopped serving.
func (s *Service) retireRemoved(region string) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	state, err := s.store.Region(ctx, region)
	if err == nil {
		err = s.retire(ctx, region, state)
	}
	if err != nil {
		s.bus.Errors.Report("region "+region, fmt.Errorf("retiring it failed, and will be tried again: %w", err))
	}
}

// sweep retires the regions that have had no owner twice in a row: those that were removed
// from the config during a restart, and those whose only instance has died.
func (s *Service) sweep(ctx context.Context) {
	var unowned map[string]bool
	routine.Repeat(ctx, sweepEvery, storeTimeout, func(ctx context.Context) { unowned = s.sweepOnce(ctx, unowned) })
}

// sweepOnce ignores errors: JetStream's are reported elsewhere, and the next sweep tries again.
func (s *Service) sweepOnce(ctx context.Context, before map[string]bool) (unowned map[string]bool) {
	names, _ := s.store.Regions(ctx)
	unowned = map[string]bool{}
	for _, name := range names {
		if s.region(name) != nil {
			continue
		}
		if owned, err := s.Owned(ctx, name); owned || err != nil {
			continue
		}
		unowned[name] = true
		if state, err := s.store.Region(ctx, name); err == nil && before[name] {
			_ = s.retire(ctx, name, state)
		}
	}
	return unowned
}
