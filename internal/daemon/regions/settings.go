package regions

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
)

// The defaults of a region that is given only an area.
const (
	defaultMagnitude   = 5
	defaultHorizonDays = 15
	// startingMc can be low, because the model follows the completeness above it.
	startingMc = 2.5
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
	// model is a bundle's, or the generic one on which a region with an area starts.
	model *forecast.Model
	// area selects the events that a region fits its own model to. It is nil for a region with a bundle.
	area *catalog.Region
	// digest changes whenever earlier forecasts, and a model that was fitted, no longer apply.
	digest string
	zone   *time.Location
	poller Poller
}

// LoadSettings loads the model of each region of c.
func LoadSettings(c *config.Config, newPoller NewPoller) (Settings, error) {
	settings := Settings{}
	for name, region := range c.Regions {
		r := &regionSettings{Region: region}
		if region.HasArea() {
			if err := r.loadArea(); err != nil {
				return nil, fmt.Errorf("regions.%s: %w", name, err)
			}
		} else if err := r.loadModel(); err != nil {
			return nil, fmt.Errorf("regions.%s.model: %w", name, err)
		}
		var err error
		if r.zone, err = delimited.ParseZone(region.Zone); err != nil {
			return nil, fmt.Errorf("regions.%s.zone: %w", name, err)
		}
		if region.FDSN != "" {
			if r.poller, err = newPoller(region, r.model.Surroundings()); err != nil {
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

func (r *regionSettings) loadArea() (err error) {
	r.Magnitude, r.HorizonDays = cmp.Or(r.Magnitude, defaultMagnitude), cmp.Or(r.HorizonDays, defaultHorizonDays)
	r.area = &catalog.Region{Mc: catalog.MinMagnitude}
	if err := r.area.SetArea(r.Box, r.Circle, r.Depth); err != nil {
		return err
	}
	if r.Polygon != "" {
		if r.area.Polygon, err = catalog.ReadPolygon(r.Polygon); err != nil {
			return err
		}
	}
	start := *r.area
	if start.Mc = min(startingMc, r.Magnitude); r.Mc != nil {
		start.Mc, r.area.Mc = *r.Mc, *r.Mc
	}
	bundle, err := forecast.GenericModel("generic", start, r.Magnitude, r.HorizonDays)
	if err != nil {
		return err
	}
	text, _ := json.Marshal([]any{r.area, r.Magnitude, r.HorizonDays, r.Feed}) // they are valid, so finite
	r.digest = fmt.Sprintf("%.8x", sha256.Sum256(text))
	r.model, err = forecast.NewModel(bundle)
	return err
}

func (r *regionSettings) equal(other *regionSettings) bool {
	return other != nil && reflect.DeepEqual(r.Region, other.Region) && r.digest == other.digest
}
