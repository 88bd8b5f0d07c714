// Package sensor holds the stages that need only one window of one sensor: the
// signal checks, the features, the range check and the models of each target.
// They keep no state, so windows may pass through them in parallel.
package sensor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/network"
	"github.com/labquake/streamd/model/trees"
	"github.com/labquake/streamd/wire"
)

const trainHint = "For a model of this rig, send failure marks or shear stress, or run `streamd train lab`."

// Model is a loaded bundle. It never changes, and goroutines may share it.
type Model struct {
	Name string
	// ID is a short digest of the bundle.
	ID string
	// Rate is the sample rate that the model was trained at.
	Rate float64
	// Settings are those that its features are computed with.
	Settings   dsp.Settings
	predictors []*Predictor
	// A model that was learned during an experiment has a saved state for each channel, and no predictors.
	learned map[string][]byte
}

// NewModel checks a bundle and loads its models.
func NewModel(b *model.Bundle) (*Model, error) {
	switch {
	case b.Lab == nil:
		return nil, fmt.Errorf("model %q forecasts a catalogue; a lab model is needed", b.Name)
	case len(b.Lab.Learned) > 0:
		return newLearnedModel(b)
	case !(b.Lab.Rate > 0):
		return nil, fmt.Errorf("model %q: the rate is %v; it must be positive", b.Name, b.Lab.Rate)
	case len(b.Lab.Channels) == 0:
		return nil, fmt.Errorf("model %q has no channels", b.Name)
	}
	m := &Model{Name: b.Name, ID: b.Digest()[:8], Rate: b.Lab.Rate, Settings: dsp.Settings{Deviation: b.Lab.Deviation}}
	for i := range b.Lab.Channels {
		p, err := loadPredictor(b, i, m.Settings)
		if err != nil {
			return nil, fmt.Errorf("model %q, %s: %w", b.Name, channelDir(i), err)
		}
		m.predictors = append(m.predictors, p)
	}
	return m, nil
}

func channelDir(i int) string    { return fmt.Sprintf("channel-%d", i) }
func treesFile(i int) string     { return channelDir(i) + "/trees.txt" }
func networkDir(i, j int) string { return fmt.Sprintf("%s/network-%d", channelDir(i), j) }

func targetFile(i, j int) string { return fmt.Sprintf("%s/target-%d.txt", channelDir(i), j) }

// LearnedFile is the name in a bundle of the state of learned channel i.
func LearnedFile(i int) string { return channelDir(i) + "/learned.gz" }

func newLearnedModel(b *model.Bundle) (*Model, error) {
	m := &Model{Name: b.Name, ID: b.Digest()[:8], Rate: b.Lab.Rate, learned: map[string][]byte{}}
	for i, channel := range b.Lab.Learned {
		var err error
		if m.learned[channel.Name], err = b.File(LearnedFile(i)); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// IsLearned reports whether the model was saved from a rig that learned. Only a Rig can run it.
func (m *Model) IsLearned() bool { return len(m.learned) > 0 }

// Learned returns a channel's saved state, or nil. A lone one serves a channel of any name.
func (m *Model) Learned(channel string) []byte {
	for name, state := range m.learned {
		if name == channel || len(m.learned) == 1 {
			return state
		}
	}
	return nil
}

// ModelOf returns a model that serves every channel with one predictor.
func ModelOf(p *Predictor, rate float64) *Model {
	return &Model{Rate: rate, predictors: []*Predictor{p}}
}

func loadTrees(b *model.Bundle, file string) (*trees.Model, error) {
	text, err := b.File(file)
	if err != nil {
		return nil, err
	}
	forest, err := trees.ParseLightGBM(text)
	if err != nil {
		return nil, err
	}
	forest.Predict(make([]float64, len(forest.Names()))) // builds the evaluator now, not during the first window
	return forest, nil
}

func loadPredictor(b *model.Bundle, i int, settings dsp.Settings) (*Predictor, error) {
	forest, err := loadTrees(b, treesFile(i))
	if err != nil {
		return nil, err
	}
	spec := b.Lab.Channels[i]
	var networks []*network.Network
	for j := range spec.Networks {
		n, err := network.Load(b.Dir(networkDir(i, j)))
		if err != nil {
			return nil, fmt.Errorf("network %d: %w", j, err)
		}
		networks = append(networks, n)
	}
	targets := spec.Targets
	spec.Targets = nil
	p, err := NewPredictor(spec, settings, forest, networks)
	for j := 0; err == nil && j < len(targets); j++ {
		if forest, err = loadTrees(b, targetFile(i, j)); err == nil {
			err = p.AddTarget(targets[j], forest)
		}
	}
	return p, err
}

// NewBundle stores predictors, one for each channel, under a manifest whose
// Channels it fills in.
func NewBundle(name string, manifest model.LabManifest, predictors []*Predictor) (*model.Bundle, error) {
	files := map[string][]byte{}
	manifest.Channels = nil
	for i, p := range predictors {
		manifest.Channels = append(manifest.Channels, p.Spec)
		files[treesFile(i)] = p.Trees.Text()
		for j, target := range p.targets {
			files[targetFile(i, j)] = target.trees.Text()
		}
		for j, n := range p.networks {
			parts, err := n.Files()
			if err != nil {
				return nil, err
			}
			for part, data := range parts {
				files[networkDir(i, j)+"/"+part] = data
			}
		}
	}
	return &model.Bundle{Manifest: model.Manifest{Name: name, Lab: &manifest}, Files: files}, nil
}

// Predictor returns the model of a channel, or nil if the bundle is for a rig
// with several channels and this is none of them.
func (m *Model) Predictor(channel string) *Predictor {
	for _, p := range m.predictors {
		if p.Spec.Name == channel || len(m.predictors) == 1 {
			return p
		}
	}
	return nil
}

// Features returns those of the first channel. Training gives every channel the same.
func (m *Model) Features() []string {
	if len(m.predictors) == 0 {
		return nil
	}
	return m.predictors[0].Names()
}

// Mismatch says why the model does not suit a channel at a rate, or returns "".
func (m *Model) Mismatch(channel string, rate float64) string {
	if m.Learned(channel) != nil {
		return fmt.Sprintf("Model %s was learned from another kind of input.", m.Name)
	}
	if m.Predictor(channel) == nil {
		names := slices.Sorted(maps.Keys(m.learned))
		for _, p := range m.predictors {
			names = append(names, p.Spec.Name)
		}
		return fmt.Sprintf("Model %s has no channel %s; its channels are %s.", m.Name, channel, strings.Join(names, ", "))
	}
	if !ingest.SameRate(rate, m.Rate) {
		return fmt.Sprintf("The rate is %.0f samples a second and model %s was trained at %.0f. %s", rate, m.Name, m.Rate, trainHint)
	}
	return ""
}

// Read fills r from a channel's window, whose samples are needed only if it is
// complete. They are scaled in place.
func (m *Model) Read(r *WindowResult, w *Worker, channel string, window ingest.Window, samples []float32) {
	if hint := m.Mismatch(channel, window.Rate); hint != "" {
		r.Refuse(wire.Mismatch, hint)
		return
	}
	p := m.Predictor(channel)
	p.Read(r, w, window.State, samples)
	p.Estimate(r, w)
}
