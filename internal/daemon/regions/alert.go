package regions

import (
	"context"
	"time"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/wire"
)

const (
	// alertPatience is how long an alert outlives its feed's progress. It is longer than stale_after
	// by default, because a feed without heartbeats is often silent, and an outage does not end the danger.
	alertPatience = 24 * time.Hour
	// assumedBaseRate stands in for a model that has none. It puts the default alert at a probability of a half.
	assumedBaseRate = 1.0 / 6
)

// updateAlert follows a forecast. Only a live one can raise the alert, but any can clear it.
func (i *issuer) updateAlert(p *wire.CatalogPrediction) {
	active := p.Probability != nil && i.levels(p).Next(i.state.Alert, *p.Probability)
	if !active || !p.Backfill {
		i.setAlert(active, p.Envelope, p)
	}
}

// expireAlert clears an alert whose feed has long stood still, and reports whether it did.
func (i *issuer) expireAlert(now time.Time) bool {
	if !i.state.Alert || now.Sub(i.progress.at) <= max(alertPatience, i.settings.StaleAfter) {
		return false
	}
	i.setAlert(false, wire.NewEnvelope(i.latest.Time, wire.Stale), &i.latest)
	return true
}

func (i *issuer) levels(p *wire.CatalogPrediction) config.Alert {
	if p.BaseRate == nil {
		return i.settings.Alert.ForBaseRate(assumedBaseRate)
	}
	return i.settings.Alert.ForBaseRate(*p.BaseRate)
}

func (i *issuer) setAlert(active bool, envelope wire.Envelope, p *wire.CatalogPrediction) {
	if active != i.state.Alert {
		if active {
			i.state.ClearLevel = i.levels(p).Threshold(false)
		}
		queueAlert(&i.state, i.name, active, envelope, p, i.levels(p).Threshold(active))
	}
}

func queueAlert(state *store.RegionState, region string, active bool, envelope wire.Envelope, p *wire.CatalogPrediction, threshold float64) {
	alert := wire.Alert{Envelope: envelope, Region: region, Active: active, Key: "probability", Threshold: threshold}
	if p.Probability != nil {
		alert.Value = *p.Probability
	}
	state.Alert, state.Unsent = active, append(state.Unsent, alert)
}

// sendAlerts publishes the alerts in a state that has been saved, and then saves it without them.
// If the daemon dies in between, the next owner sends them: an alert may come twice, but is never lost.
func (s *Service) sendAlerts(ctx context.Context, region string, state *store.RegionState) error {
	if len(state.Unsent) == 0 {
		return nil
	}
	for _, alert := range state.Unsent {
		s.bus.PublishAlert(alert, wire.Catalog, region)
	}
	state.Unsent = nil // the save follows the alerts on the same connection
	return s.store.SaveRegion(ctx, region, state)
}
