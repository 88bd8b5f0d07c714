package regions

import (
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/daemon/history"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

// Chart returns the answer to a request for a region's chart, if this instance serves the region.
// forecasts gives the curve up to the feed's clock, and the events are added as they now stand.
func (s *Service) Chart(name string, brief bool, forecasts func(clock time.Time) (wire.CatalogChart, error)) (answer any, served bool) {
	v := s.view(name)
	if v == nil {
		return nil, false
	}
	chart, err := forecasts(v.Status.Clock)
	if err != nil {
		return wire.Refusal(wire.CodeUnavailable, err), true
	}
	var m *forecast.Model
	var outlook *etas.Outlook
	v.read(func(r *forecast.Region) {
		result := r.Forecast()
		m = result.Model
		chart.Forecaster = wire.Forecaster{Model: m.Name(), Magnitude: m.Manifest().Magnitude, HorizonDays: m.Manifest().HorizonDays}
		if result.Ready && !brief {
			outlook = r.Outlook()
		}
		history.AddEvents(&chart, r.Since(history.Start(&chart)), brief)
	})
	if outlook != nil {
		chart.Horizons = horizons(m, outlook)
	}
	return chart, true
}

func horizons(m *forecast.Model, outlook *etas.Outlook) (chances []wire.Chance) {
	magnitudes := append([]float64{m.Manifest().Magnitude}, model.TableMagnitudes[:]...)
	slices.Sort(magnitudes)
	for _, magnitude := range slices.Compact(magnitudes) {
		if magnitude < m.Region().Mc-catalog.Tolerance {
			continue
		}
		for _, days := range model.TableDays {
			chances = append(chances, wire.Chance{Magnitude: magnitude, HorizonDays: days, Probability: outlook.Probability(magnitude, days)})
		}
	}
	return chances
}
