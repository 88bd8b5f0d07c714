package forecasttrain

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/internal/num"
)

// driftNote says if target events followed far more or fewer days than in training.
// Any forecast that merely follows such a change then shows skill.
func (e *Evaluation) driftNote() []string {
	const leastOddsRatio = 1.5
	days := slices.DeleteFunc(slices.Clone(e.Forecasts), func(f Forecast) bool { return !f.Midnight })
	if len(days) == 0 || e.Scores.TooFewEpisodes {
		return nil
	}
	b := newBootstrap(days, blockDays(e.Model.Manifest().HorizonDays, days[len(days)-1].Day-days[0].Day))
	share := b.ratio(func(f Forecast) float64 { return indicator(f.Happened) }, one)
	if share.Low <= e.BaseRate && e.BaseRate <= share.High || math.Abs(num.Logit(share.Value)-num.Logit(e.BaseRate)) < math.Log(leastOddsRatio) {
		return nil
	}
	return []string{fmt.Sprintf("The base rate drifted: a target event followed %.0f%% of these days, and %.0f%% of those in training. "+
		"Against the period's own rate, the daily Brier skill is %s.", 100*share.Value, 100*e.BaseRate, b.skill(served, served, share.Value).BrierSkill)}
}

// holesNote says how much of the period is unknown time.
func holesNote(holes []etas.Period, period etas.Period) []string {
	var days float64
	var longest etas.Period
	for _, hole := range holes {
		if hole.To > period.From {
			if days += hole.To - max(hole.From, period.From); hole.To-hole.From > longest.To-longest.From {
				longest = hole
			}
		}
	}
	if days == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The catalogue has holes, which are taken as unknown time and not scored: %.0f days in all, the longest from %s to %s.",
		days, date(longest.From), date(longest.To))}
}

// typesNote says if the region's magnitudes are of several scales, which differ by
// tenths of a unit. A change of scale then looks like a change of rate.
func (d *Data) typesNote() []string {
	const leastShare = 0.1
	counts, total := map[string]float64{}, 0.0
	for _, e := range d.read {
		if e.MagType != "" && d.region.Contains(e) {
			scale := strings.ToLower(e.MagType)
			if strings.HasPrefix(scale, "mw") { // mww, mwc and the like are ways to measure one scale
				scale = "mw"
			}
			counts[scale]++
			total++
		}
	}
	var common []string
	for _, scale := range slices.Sorted(maps.Keys(counts)) {
		if counts[scale] >= leastShare*total {
			common = append(common, fmt.Sprintf("%s %.0f%%", scale, 100*counts[scale]/total))
		}
	}
	if len(common) < 2 {
		return nil
	}
	return []string{"The magnitudes are of mixed types (" + strings.Join(common, ", ") + "), which the model takes as one scale."}
}
