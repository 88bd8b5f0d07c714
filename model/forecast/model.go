package forecast

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/forecast/internal/temporal"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/stack"
	"github.com/labquake/streamd/model/trees"
)

// Limits on a model's settings.
const (
	MinWindow      = 10 // events
	MaxWindow      = 2000
	MaxHorizonDays = 3650
)

// Model is a catalogue bundle ready to forecast. Any number of regions, on any
// goroutines, may share one.
type Model struct {
	name       string
	manifest   *model.CatalogManifest
	trees      *trees.Model
	columns    []int // of the trees' features, in a row of an Extractor
	background *temporal.Background
	horizons   *temporal.Horizons
}

// NewModel checks and loads a bundle.
func NewModel(b *model.Bundle) (*Model, error) {
	if b.Catalog == nil {
		return nil, fmt.Errorf("model %q is a %s model: a region needs a catalog model", b.Name, b.Kind())
	}
	m := &Model{name: b.Name, manifest: b.Catalog}
	if err := m.load(b); err != nil {
		return nil, fmt.Errorf("model %q: %w", b.Name, err)
	}
	return m, nil
}

func (m *Model) load(b *model.Bundle) (err error) {
	if err := m.checkManifest(); err != nil {
		return err
	}
	if m.columns, err = Columns(m.manifest.Features); err != nil {
		return err
	}
	text, err := b.File(model.CatalogTreesFile)
	if err != nil {
		return err
	}
	if m.trees, err = trees.ParseLightGBM(text); err != nil {
		return fmt.Errorf("%s: %w", model.CatalogTreesFile, err)
	}
	if n := len(m.trees.Names()); n != len(m.columns) {
		return fmt.Errorf("the trees take %d features and the manifest names %d", n, len(m.columns))
	}
	if text, err = b.File(model.CatalogBackgroundFile); err != nil {
		return err
	}
	if m.background, err = temporal.ParseBackground(text); err != nil {
		return fmt.Errorf("%s: %w", model.CatalogBackgroundFile, err)
	}
	m.horizons = temporal.NewHorizons(m.manifest)
	return nil
}

func (m *Model) checkManifest() error {
	c := m.manifest
	if len(c.Features) == 0 {
		return errors.New("the manifest names no features")
	}
	if !(c.Scaling.B > 0 && c.Scaling.Exponent > 0) {
		return errors.New("the scaling's b and exponent must be positive")
	}
	if max(math.Abs(c.Rate.Mc), math.Abs(c.Rate.ETAS.Mc)) > catalog.MaxMagnitude {
		return fmt.Errorf("the rate model's magnitudes, %g and %g, are out of range", c.Rate.Mc, c.Rate.ETAS.Mc)
	}
	return errors.Join(
		m.Region().Validate(),
		CheckQuestion(c.Magnitude, c.HorizonDays, c.Region.Mc),
		CheckWindow(c.Window),
		c.Rate.ETAS.Check(),
		checkStack("stack", c.Stack, temporal.InputCount),
		checkStack("rate_stack", c.RateStack, temporal.InputTrees),
		checkStack("x6", c.X6, 1),
	)
}

func checkStack(name string, s stack.Logistic, terms int) error {
	if len(s.Terms) != terms || !(s.BaseRate > 0 && s.BaseRate < 1) {
		return fmt.Errorf("%s has %d terms and a base rate of %g: it needs %d, and a rate between 0 and 1", name, len(s.Terms), s.BaseRate, terms)
	}
	const largest = 1e6 // keeps every sum finite
	for i, t := range s.Terms {
		if t.Weight < 0 || t.Low > t.High || max(t.Weight, math.Abs(t.Mean), -t.Low, t.High) > largest {
			return fmt.Errorf("term %d of %s is out of range: %+v", i+1, name, t)
		}
	}
	return nil
}

// CheckQuestion reports a magnitude or horizon that a region cannot forecast.
func CheckQuestion(magnitude, horizonDays, mc float64) error {
	switch {
	case !(magnitude >= mc-catalog.Tolerance && magnitude <= catalog.MaxMagnitude):
		return fmt.Errorf("the magnitude to forecast is %g: it must be from Mc, %g, to %g", magnitude, mc, catalog.MaxMagnitude)
	case !(horizonDays > 0 && horizonDays <= MaxHorizonDays):
		return fmt.Errorf("the horizon is %g days: it must be over 0 and at most %d", horizonDays, MaxHorizonDays)
	}
	return nil
}

// CheckWindow reports a window size outside the limits.
func CheckWindow(events int) error {
	if events < MinWindow || events > MaxWindow {
		return fmt.Errorf("the window is %d events: it must be from %d to %d", events, MinWindow, MaxWindow)
	}
	return nil
}

// Name returns the bundle's name.
func (m *Model) Name() string { return m.name }

// Manifest returns the bundle's manifest, which must not be changed.
func (m *Model) Manifest() *model.CatalogManifest { return m.manifest }

// Region returns the selection of events that the model takes. It has no end date.
func (m *Model) Region() catalog.Region {
	r := m.manifest.Region
	r.To = time.Time{}
	return r
}

// Contributions returns the exact SHAP value, in log-odds, of each of the
// manifest's features for a Result's Features.
func (m *Model) Contributions(features []float64) []float64 {
	shap := make([]float64, len(m.columns)+1)
	m.trees.Contributions(shap, num.Pick(nil, features, m.columns))
	return shap[:len(m.columns)]
}
