package regions

import (
	"context"
	"fmt"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
)

// Poller publishes the events of a web service on a region's feed.
type Poller struct {
	// Source is the [wire.HeaderSource] of its messages.
	Source string
	// Run returns when ctx ends.
	Run func(ctx context.Context, b *bus.Bus) error
}

// NewPoller checks a region's fdsn setting and returns its poller. The poller is an
// ordinary client of the daemon, so the caller supplies it.
type NewPoller func(settings config.Region, area catalog.Region) (Poller, error)

// Settings are a checked config's regions, by name, with their models loaded.
type Settings map[string]*regionSettings

type regionSettings struct {
	config.Region
	model  *forecast.Model
	digest string
	zone   *time.Location
	poller Poller
}

// LoadSettings loads the model of each region of c.
func LoadSettings(c *config.Config, newPoller NewPoller) (Settings, error) {
	settings := Settings{}
	for name, region := range c.Regions {
		r := &regionSettings{Region: region}
		if err := r.loadModel(); err != nil {
			return nil, fmt.Errorf("regions.%s.model: %w", name, err)
		}
		var err error
		if r.zone, err = delimited.ParseZone(region.Zone); err != nil {
			return nil, fmt.Errorf("regions.%s.zone: %w", name, err)
		}
		if region.FDSN != "" {
			if r.poller, err = newPoller(region, r.model.Region()); err != nil {
				return nil, fmt.Errorf("regions.%s.fdsn: %w", name, err)
			}
		}
		settings[name] = r
	}
	return settings, nil
}

func (r *regionSettings) loadModel() error {
	bundle, err := builtin.Open(r.Model)
	if err != nil {
		return err
	}
	r.digest = bundle.Digest()
	r.model, err = forecast.NewModel(bundle)
	return err
}

func (r *regionSettings) equal(other *regionSettings) bool {
	return other != nil && r.Region == other.Region && r.digest == other.digest
}
