package forecast

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/etas"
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
	name     string
	manifest *model.CatalogManifest
	process  *etas.Process
	tallies  catalog.Background
	trees    *trees.Model // nil if there are none
	columns  []int        // of the trees' features, in a row of an Extractor
}

// background is what a bundle keeps of its training events.
type background struct {
	// Tallies are for the features z and beta.
	Tallies catalog.Background `json:"tallies"`
	Sources []etas.Source      `json:"sources,omitempty"`
}

// NewBundle packs the parts of a model. t is nil for a model without trees.
func NewBundle(name string, m *model.CatalogManifest, t *trees.Model, tallies catalog.Background) (*model.Bundle, error) {
	text, err := json.Marshal(background{tallies, m.ETAS.Background})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", model.CatalogBackgroundFile, err)
	}
	b := &model.Bundle{
		Manifest: model.Manifest{Format: model.FormatVersion, Name: name, Catalog: m},
		Files:    map[string][]byte{model.CatalogBackgroundFile: text},
	}
	if t != nil {
		b.Files[model.CatalogTreesFile] = t.Text()
	}
	return b, nil
}

// GenericModel returns a model that needs no training. It has generic parameters and no
// trees, and learns the region's background rate from the events that it is given.
func GenericModel(name string, region catalog.Region, magnitude, days float64) (*model.Bundle, error) {
	m := &model.CatalogManifest{Region: region, Magnitude: magnitude, HorizonDays: days, Window: catalog.DefaultWindow, ETAS: etas.Generic(region.Mc)}
	if err := checkManifest(m); err != nil {
		return nil, err
	}
	return NewBundle(name, m, nil, nil)
}

// NewModel checks and loads a bundle.
func NewModel(b *model.Bundle) (*Model, error) {
	if b.Catalog == nil {
		return nil, fmt.Errorf("model %q is a %s model: a region needs a catalog model", b.Name, b.Kind())
	}
	m := &Model{name: b.Name, manifest: b.Catalog}
	err := checkManifest(b.Catalog)
	if err == nil {
		err = cmp.Or(m.loadRate(b), m.loadTrees(b))
	}
	if err != nil {
		return nil, fmt.Errorf("model %q: %w", b.Name, err)
	}
	return m, nil
}

func (m *Model) loadRate(b *model.Bundle) error {
	text, err := b.File(model.CatalogBackgroundFile)
	if err != nil {
		return err
	}
	var kept background
	if err := json.Unmarshal(text, &kept); err != nil {
		return fmt.Errorf("%s: %w", model.CatalogBackgroundFile, err)
	}
	rate := *m.manifest.ETAS
	m.tallies, rate.Background = kept.Tallies, kept.Sources
	m.process, err = etas.NewProcess(&rate, Area(m.manifest.Region))
	return err
}

func (m *Model) loadTrees(b *model.Bundle) (err error) {
	if len(m.manifest.Features) == 0 {
		return nil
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
	return nil
}

func checkManifest(m *model.CatalogManifest) error {
	switch {
	case m.ETAS == nil:
		return errors.New("the manifest has no ETAS model")
	case !(m.BaseRate >= 0 && m.BaseRate < 1):
		return fmt.Errorf("the base rate is %g: it must be from 0 to under 1", m.BaseRate)
	case len(m.X6.Terms) > 1:
		return fmt.Errorf("x6 has %d terms: it can have only one", len(m.X6.Terms))
	}
	for _, t := range append([]stack.Term{m.TreesTerm}, m.X6.Terms...) {
		const largest = 50 // keeps the multiplier of the rate finite
		if t.Weight < 0 || t.Low > t.High || t.Weight*max(math.Abs(t.High-t.Mean), math.Abs(t.Low-t.Mean)) > largest {
			return fmt.Errorf("the term of the trees or of x6 is out of range: %+v", t)
		}
	}
	return errors.Join(m.Region.Validate(), CheckQuestion(m.Magnitude, m.HorizonDays, m.Region.Mc), CheckWindow(m.Window))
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

// Surroundings returns the selection of events that a [Region] of the model must be
// given: its own, and those near enough to trigger events in it.
func (m *Model) Surroundings() catalog.Region { return Surroundings(m.Region()) }

// Process returns the model's ETAS, prepared for its area.
func (m *Model) Process() *etas.Process { return m.process }

// Contributions returns the exact SHAP value, in log-odds, of each of the
// manifest's features for a Result's Features.
func (m *Model) Contributions(features []float64) []float64 {
	if m.trees == nil {
		return nil
	}
	shap := make([]float64, len(m.columns)+1)
	m.trees.Contributions(shap, num.Pick(nil, features, m.columns))
	return shap[:len(m.columns)]
}
