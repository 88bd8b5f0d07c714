package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/wire"
)

// RegionState is how far a region has come. It is saved before a batch's forecasts are
// published, so a restart resumes from it and repeats no alert.
type RegionState struct {
	// Sequence is the state's place in its stream; 0 before the first.
	Sequence uint64 `json:"-"`

	Feed string `json:"feed"`
	// Model is the digest of the bundle that made the forecasts.
	Model string `json:"model"`
	// Position is the sequence of the last batch applied, and Batches how many up to there held
	// events: a replay that finds fewer has lost some.
	Position uint64 `json:"position"`
	Batches  int    `json:"batches"`

	Latest json.RawMessage `json:"latest,omitempty"`
	Alert  bool            `json:"alert"`
	Score  Score           `json:"score"`

	// ClearLevel is the probability at which the alert clears.
	ClearLevel float64 `json:"clear_level,omitempty"`
	// Unsent holds the alerts that may not have been published yet.
	Unsent []wire.Alert `json:"unsent,omitempty"`
	// Retired is true while no instance serves the region, and Latest then says so.
	Retired bool `json:"retired,omitempty"`
	// Rebuilding is true while the history of forecasts is being made again from the events.
	Rebuilding bool `json:"rebuilding,omitempty"`
}

// Score is the record of a region's live forecasts.
type Score struct {
	Open []OpenForecast `json:"open,omitempty"`
	// Closed forecasts, with their summed squared errors and those of the base rate.
	Closed    int     `json:"closed"`
	Error     float64 `json:"error"`
	BaseError float64 `json:"base_error"`
}

// OpenForecast is a forecast whose horizon has not closed.
type OpenForecast struct {
	Day         float64 `json:"day"`
	Magnitude   float64 `json:"magnitude"`
	HorizonDays float64 `json:"horizon_days"`
	Probability float64 `json:"probability"`
	BaseRate    float64 `json:"base_rate"`
}

// CheckBatches reports a loss, given how many batches of events were found up to Position.
func (r *RegionState) CheckBatches(found int) error {
	if found < r.Batches {
		return fmt.Errorf("%w: the feed %s had %d batches of events, and %d are left", ErrDamaged, r.Feed, r.Batches, found)
	}
	return nil
}

// Regions returns the names of the regions that have a saved state.
func (s *Store) Regions(ctx context.Context) ([]string, error) {
	return s.namesUnder(ctx, s.regions, "regions")
}

// Region returns a region's saved state, or the zero one.
func (s *Store) Region(ctx context.Context, name string) (RegionState, error) {
	msg, err := s.last(ctx, s.regions, s.subjects.Store("regions", name))
	if msg == nil {
		return RegionState{}, err
	}
	state, err := decodeRegion(msg.Data)
	state.Sequence = msg.Sequence
	return state, err
}

// SaveRegion replaces the state at state.Sequence, and updates that. It fails if another
// has been saved since, so an owner that does not know it was replaced publishes nothing.
func (s *Store) SaveRegion(ctx context.Context, name string, state *RegionState) error {
	text, err := json.Marshal(state)
	if err != nil {
		return err
	}
	ack, err := s.publish(ctx, s.regions, s.subjects.Store("regions", name), text, jetstream.WithExpectLastSequencePerSubject(state.Sequence))
	if err == nil {
		state.Sequence = ack.Sequence
	}
	return err
}

func decodeRegion(data []byte) (state RegionState, err error) {
	if err := json.Unmarshal(data, &state); err != nil {
		return state, fmt.Errorf("%w: a region's state: %w", ErrDamaged, err)
	}
	return state, nil
}
