package temporal

import (
	"math"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/rate"
)

// The other questions that every forecast answers.
var (
	TableMagnitudes = [...]float64{5, 6}
	TableDays       = [...]float64{1, 7, 15, 30}
)

// Ratios holds the ETAS count of each of TableDays over that of the model's horizon.
type Ratios [len(TableDays)]float64

// Horizons carries a model's forecast to the other questions.
type Horizons struct {
	manifest *model.CatalogManifest
	own      *rate.Horizon
	table    [len(TableDays)]*rate.Horizon
}

// NewHorizons reads the manifest's question and rate model.
func NewHorizons(m *model.CatalogManifest) *Horizons {
	h := &Horizons{manifest: m, own: m.Rate.Horizon(m.HorizonDays)}
	for i, days := range TableDays {
		h.table[i] = m.Rate.Horizon(days)
	}
	return h
}

// Ratios returns the ratios in the given state.
func (h *Horizons) Ratios(s *rate.State) Ratios {
	var ratios Ratios
	own := h.own.Count(s)
	for i, horizon := range h.table {
		ratios[i] = horizon.Count(s) / own
	}
	return ratios
}

// Scale returns the forecast p for a magnitude that is higher by step and a
// horizon with the given ratio. It falls with the one and rises with the other,
// so answers are never out of order with each other or with p.
func Scale(s model.CatalogScaling, p, step, ratio float64) float64 {
	exponent := s.Exponent*math.Log(ratio) - math.Ln10*s.B*step
	if exponent == 0 {
		return p
	}
	return -math.Expm1(math.Exp(exponent) * math.Log1p(-p))
}

// Table holds a probability for each of TableMagnitudes within each of TableDays.
type Table = [len(TableMagnitudes)][len(TableDays)]float64

// UnknownTable returns a table of NaN.
func UnknownTable() Table {
	nan := math.NaN()
	return Table{{nan, nan, nan, nan}, {nan, nan, nan, nan}}
}

// Table carries the forecast p to the table's questions. Those about magnitudes
// under Mc stay NaN, because the region knows nothing of them.
func (h *Horizons) Table(p float64, s *rate.State) Table {
	table, ratios := UnknownTable(), h.Ratios(s)
	for i, magnitude := range TableMagnitudes {
		if magnitude < h.manifest.Region.Mc-catalog.Tolerance {
			continue
		}
		for j, ratio := range ratios {
			table[i][j] = Scale(h.manifest.Scaling, p, magnitude-h.manifest.Magnitude, ratio)
		}
	}
	return table
}
