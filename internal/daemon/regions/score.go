package regions

import (
	"math"
	"slices"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

// scoredPerHorizon makes it one forecast a day for a horizon of 15 days. Scoring
// them all would let one aftershock sequence outweigh years of quiet.
const scoredPerHorizon = 15

// openHorizon keeps a live forecast for scoring, if it is the first of its period.
func openHorizon(s *store.Score, p *wire.CatalogPrediction) {
	day := catalog.Days(p.Time)
	period := func(day float64) float64 { return math.Floor(day * scoredPerHorizon / p.HorizonDays) }
	if p.BaseRate == nil || len(s.Open) > 0 && period(s.Open[len(s.Open)-1].Day) == period(day) {
		return
	}
	s.Open = append(s.Open, store.OpenForecast{
		Day: day, Magnitude: p.Magnitude, HorizonDays: p.HorizonDays, Probability: *p.Probability, BaseRate: *p.BaseRate,
	})
}

// closeHorizons scores the forecasts whose horizons the feed's clock has passed.
func closeHorizons(s *store.Score, region *forecast.Region) {
	s.Open = slices.DeleteFunc(s.Open, func(f store.OpenForecast) bool {
		happened, known := region.Outcome(catalog.FromDays(f.Day), f.Magnitude, f.HorizonDays)
		if known {
			s.Closed++
			s.Error += squaredError(f.Probability, happened)
			s.BaseError += squaredError(f.BaseRate, happened)
		}
		// A horizon that has passed and is still not known met a hole in the feed, and is never scored.
		return known || catalog.Days(region.Clock()) > f.Day+f.HorizonDays
	})
}

func squaredError(probability float64, happened bool) float64 {
	if happened {
		probability = 1 - probability
	}
	return probability * probability
}
