package tracker

import (
	"cmp"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

// Coverage is the share of true values that the interval is meant to hold.
const Coverage = 0.8

const bandCount = 5

// Band describes the errors around one value of the estimate.
type Band struct {
	Estimate float64 `json:"estimate_s"`
	// Below and Above are the distances from the estimate to the interval's ends.
	Below    float64 `json:"below_s"`
	Above    float64 `json:"above_s"`
	Imminent float64 `json:"p_imminent"`
}

func interpolate(bands []Band, estimate float64) Band {
	low := bands[0]
	for _, high := range bands {
		if estimate < high.Estimate {
			if high.Estimate <= low.Estimate {
				break
			}
			w := (estimate - low.Estimate) / (high.Estimate - low.Estimate)
			return Band{
				Estimate: estimate,
				Below:    low.Below + w*(high.Below-low.Below),
				Above:    low.Above + w*(high.Above-low.Above),
				Imminent: low.Imminent + w*(high.Imminent-low.Imminent),
			}
		}
		low = high
	}
	return low
}

// outcome pairs an estimate with the truth.
type outcome struct{ estimate, truth float64 }

// fitBands cuts the outcomes, which come from so many cycles, into equal
// groups by estimate and describes each.
func fitBands(outcomes []outcome, cycles int) []Band {
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.estimate, b.estimate) })
	var bands []Band
	for group := range slices.Chunk(outcomes, len(outcomes)/bandCount+1) {
		bands = append(bands, fitBand(group, cycles))
	}
	return bands
}

func fitBand(outcomes []outcome, cycles int) Band {
	if len(outcomes) == 0 {
		return Band{}
	}
	var estimates, imminent float64
	residuals := make([]float64, len(outcomes))
	for i, o := range outcomes {
		residuals[i] = o.truth - o.estimate
		estimates += o.estimate
		if o.truth < ImminentSeconds {
			imminent++
		}
	}
	// Quantiles of a few cycles cover too little of a new one. The conformal
	// correction (n+1)/n is for errors that are all alike within a cycle; as they
	// are only partly so, half of it is taken.
	n := float64(cycles)
	tail := max(1-Coverage*(n+0.5)/n, 0) / 2
	count := float64(len(outcomes))
	return Band{
		Estimate: estimates / count,
		Below:    max(-num.Quantile(residuals, tail), 0),
		Above:    max(num.Quantile(residuals, 1-tail), 0),
		Imminent: (imminent + 0.5) / (count + 1),
	}
}
