package labtrain

import (
	"fmt"
	"math"
	"strings"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
)

// clearLead is the share of a baseline's error that a model must remove to beat it clearly.
const clearLead = 0.05

// baselines are what a countdown must beat. ifNotBeaten says what it means when it does not.
var baselines = []struct{ name, meaning, ifNotBeaten string }{
	{ConstantName, "always the median time to failure of training", "It has learned nothing from the signal."},
	{ClockName, "the mean cycle of training, counted down from the last failure", "The signal tells it when a cycle began, and little more."},
	{RollingClockName, "the mean of the last five cycles, counted down from the last mark", "The marks alone predict about as well, or better."},
}

// comparison holds the model's and a baseline's errors, on the windows that have both.
type comparison struct {
	own, other errorSum
	gains      []errorSum // by cycle, the baseline's error less the model's
}

func compare(outcomes []Outcome, baseline string) (c comparison) {
	for i, o := range outcomes {
		if i == 0 || o.Cycle != outcomes[i-1].Cycle {
			c.gains = append(c.gains, errorSum{})
		}
		if value, ok := o.Values[baseline]; ok && o.Message.TTF != nil {
			own, other := math.Abs(*o.Message.TTF-o.Truth), math.Abs(value-o.Truth)
			c.own.add(errorSum{own, 1})
			c.other.add(errorSum{other, 1})
			c.gains[len(c.gains)-1].add(errorSum{other - own, 1})
		}
	}
	return c
}

// verdict compares ttf_s with each baseline that covers most of the windows.
func verdict(outcomes []Outcome, scores *model.LabScores) *model.Verdict {
	v := &model.Verdict{}
	var unbeaten, uncertain []string
	for _, baseline := range baselines {
		c := compare(outcomes, baseline.name)
		if c.own.count <= float64(len(outcomes))/2 {
			continue
		}
		lead := 1 - c.own.sum/c.other.sum
		reason := fmt.Sprintf("Its mean error is %s s, and that of the %s (%s) is %s s.",
			num.Text(c.own.mean(), 3), baseline.name, baseline.meaning, num.Text(c.other.mean(), 3))
		if lead > 0 {
			reason += fmt.Sprintf(" That is %.0f%% less error.", 100*lead)
		}
		switch _, leastGain, _ := meanWithInterval(c.gains); {
		case !(lead > 0):
			unbeaten, reason = append(unbeaten, baseline.name), fmt.Sprintf("The model does not beat the %s. %s %s", baseline.name, reason, baseline.ifNotBeaten)
		case lead < clearLead:
			unbeaten, reason = append(unbeaten, baseline.name), fmt.Sprintf("The model does not clearly beat the %s. %s %s", baseline.name, reason, baseline.ifNotBeaten)
		case leastGain <= 0:
			uncertain, reason = append(uncertain, baseline.name), fmt.Sprintf("The model is ahead of the %s. %s On these cycles, that lead could be chance.", baseline.name, reason)
		default:
			reason = fmt.Sprintf("The model beats the %s. %s", baseline.name, reason)
		}
		v.Reasons = append(v.Reasons, reason)
	}
	switch {
	case len(v.Reasons) == 0:
		v.Headline = "No baseline covers most of these windows, so the model cannot be judged against one."
	case len(unbeaten) > 0:
		v.Headline = "The model is no clear gain over the " + strings.Join(unbeaten, " or the ") + "."
	case len(uncertain) > 0:
		v.Headline = "The model is ahead of its baselines, but its lead over the " + strings.Join(uncertain, " and the ") + " could be chance."
	default:
		v.Beats, v.Headline = true, "The model beats its baselines."
	}
	answers := "Every window got an answer."
	if scores.Unanswered > 0 {
		answers = fmt.Sprintf("Windows that got no answer, and are left out of the model's error: %d.", scores.Unanswered)
	}
	v.Reasons = append(v.Reasons, fmt.Sprintf("Cycles scored, each from one failure to the next: %d. They hold %d windows, each of which is one prediction. %s", scores.Cycles, scores.Windows, answers))
	return v
}
