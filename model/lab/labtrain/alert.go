package labtrain

import (
	"math"
	"slices"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/wire"
)

// AlertRule says whether an alert is active after a countdown, given whether it
// was before, on a rig with the given usual seconds between failures.
type AlertRule func(active bool, ttf, cycle float64) bool

// ScoreAlert adds to each channel's scores how an alert would have done. Call it before the bundle is written.
func (r *Result) ScoreAlert(rule AlertRule) {
	for _, c := range r.Channels {
		if c.LabScores != nil && c.Protocol != PaperProtocol {
			c.Alert = scoreAlert(c.Outcomes, rule)
		}
	}
}

// scoreAlert returns nil if no cycle was followed to its failure.
func scoreAlert(outcomes []Outcome, rule AlertRule) *model.LabAlertScore {
	var score model.LabAlertScore
	// lead is the true time to failure when the alert was raised, or NaN if that was in an earlier cycle.
	active, lead := false, math.NaN()
	for i := range outcomes {
		o := &outcomes[i]
		if ttf := wire.Value(o.Message.TTF); !math.IsNaN(ttf) && o.usual > 0 {
			next := rule(active, ttf, o.usual)
			if next && !active {
				lead = o.Truth
			} else if active && !next && !math.IsNaN(lead) {
				score.FalseAlarms++
			}
			active = next
		}
		if i+1 < len(outcomes) && outcomes[i+1].Cycle == o.Cycle {
			continue
		}
		if reachesFailure := i > 0 && o.Truth <= 2*(outcomes[i-1].Truth-o.Truth); reachesFailure {
			if score.Failures++; active && !math.IsNaN(lead) {
				score.Leads = append(score.Leads, lead)
			} else {
				score.Missed++
			}
		}
		lead = math.NaN()
	}
	if score.Failures == 0 {
		return nil
	}
	if len(score.Leads) > 0 {
		score.MedianLead, score.LeastLead, score.GreatestLead = num.Median(score.Leads), slices.Min(score.Leads), slices.Max(score.Leads)
	}
	return &score
}
