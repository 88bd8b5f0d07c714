package channels

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// Settings are a checked config with its lab models loaded. They do not change.
type Settings struct {
	config *config.Config
	others *rigSettings
	listed map[string]*rigSettings
	models map[string]loadedModel // by the setting that names them
}

type loadedModel struct {
	*lab.Model
	digest string
}

type rigSettings struct {
	config.Rig
	model    *lab.Model
	defaults ingest.Defaults
}

// LoadSettings loads each model that c names for a rig, once. A bundle that is as it was
// in previous, which may be nil, gives the same model, so that its countdowns carry on.
func LoadSettings(c *config.Config, previous *Settings) (*Settings, error) {
	s := &Settings{config: c, listed: map[string]*rigSettings{}, models: map[string]loadedModel{}}
	if previous == nil {
		previous = &Settings{}
	}
	var err error
	if s.others, err = s.loadRig(c.Lab, previous); err != nil {
		return nil, fmt.Errorf("lab.%w", err)
	}
	for name, rig := range c.Rigs {
		if s.listed[name], err = s.loadRig(rig, previous); err != nil {
			return nil, fmt.Errorf("rigs.%s.%w", name, err)
		}
	}
	return s, nil
}

func (s *Settings) loadRig(rig config.Rig, previous *Settings) (*rigSettings, error) {
	format, err := ingest.ParseFormat(rig.Format)
	if err != nil {
		return nil, fmt.Errorf("format: %w", err)
	}
	if _, loaded := s.models[rig.Model]; !loaded {
		if s.models[rig.Model], err = loadModel(rig.Model, previous.models[rig.Model]); err != nil {
			return nil, fmt.Errorf("model: %w", err)
		}
	}
	defaults := ingest.Defaults{Format: format, Rate: rig.Rate, Scale: rig.Scale, Channels: rig.Channels}
	return &rigSettings{Rig: rig, model: s.models[rig.Model].Model, defaults: defaults}, nil
}

// builtinModels holds a [loadedModel] for each built-in name that has been used. Those cannot
// change, so a reload need not unpack them again.
var builtinModels sync.Map

func loadModel(nameOrPath string, previous loadedModel) (loadedModel, error) {
	if loaded, ok := builtinModels.Load(nameOrPath); ok {
		return loaded.(loadedModel), nil
	}
	bundle, err := builtin.Open(nameOrPath)
	if err != nil {
		return loadedModel{}, err
	}
	digest := bundle.Digest()
	if digest == previous.digest {
		return previous, nil
	}
	model, err := lab.NewModel(bundle)
	loaded := loadedModel{model, digest}
	if err == nil && slices.Contains(builtin.Names(), nameOrPath) {
		builtinModels.Store(nameOrPath, loaded)
	}
	return loaded, err
}

func (s *Settings) rig(name string) *rigSettings { return cmp.Or(s.listed[name], s.others) }

// pipelineConfig returns the rig's settings as package lab takes them.
func (r *rig) pipelineConfig() lab.Config {
	b, settings := r.service.bus, r.service.settings.Load().rig(r.name)
	return lab.Config{
		Name: r.name, Model: settings.model, Hop: settings.Hop,
		Learn: settings.Learn, Background: r.service.background.fit, Pause: r.service.pauseFit,
		JoinGap: cmp.Or(settings.JoinGap, -1), // to the pipeline, 0 is the default and a negative gap is none
		OnRig: func(p wire.RigPrediction) {
			r.service.observer.Rig(&p)
			b.Publish(b.Subjects.Predictions(wire.Rig, r.name), p)
		},
	}
}
