package model

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/labquake/streamd/catalog"
)

// Verdict says in words how a model did against its baselines.
type Verdict struct {
	// Beats is true if the model beats every baseline by more than chance explains.
	Beats bool `json:"beats_baselines"`
	// Headline is one sentence. Reasons say by how much, and on how much data.
	Headline string   `json:"headline"`
	Reasons  []string `json:"reasons"`
}

// Describe writes the verdict, a sentence or two on each line.
func (v *Verdict) Describe(w io.Writer) {
	fmt.Fprintln(w, v.Headline)
	for _, reason := range v.Reasons {
		fmt.Fprintln(w, "-", reason)
	}
}

// Verdict judges the served forecast by its Brier skill at each midnight.
func (s *CatalogScores) Verdict() *Verdict {
	const episode = "An episode is a group of target events that lies over a horizon from the next group."
	skill := s.PerDay.Served.BrierSkill
	if s.TooFewEpisodes || skill == nil {
		return &Verdict{Headline: "This period cannot be scored.", Reasons: []string{
			fmt.Sprintf("A score needs %d independent episodes, and the period holds %d. %s", MinEpisodes, s.Episodes, episode),
		}}
	}
	v := &Verdict{Beats: skill.Low > 0, Headline: "The forecast does not beat the base rate."}
	switch {
	case v.Beats:
		v.Headline = "The forecast beats the base rate."
	case skill.Value > 0:
		v.Headline = "The forecast is ahead of the base rate, but the lead could be chance."
	}
	v.Reasons = append(v.Reasons, fmt.Sprintf("The base rate is the long-run probability, given unchanged every day. The daily forecasts have %s than it has. "+
		"That is a Brier skill of %.3f, with a 95%% interval of %.2f to %.2f.", squaredError(skill.Value), skill.Value, skill.Low, skill.High))
	if trees, x6 := s.PerDay.Trees.BrierSkill, s.PerDay.X6.BrierSkill; trees != nil && x6 != nil {
		v.Reasons = append(v.Reasons, fmt.Sprintf("The paper's trees alone have %s than the base rate. A forecast from the last week's largest magnitude alone (x6) has %s.",
			squaredError(trees.Value), squaredError(x6.Value)))
	}
	if s.Episodes > 0 { // a bundle of format 1 did not count them
		v.Reasons = append(v.Reasons, fmt.Sprintf("The period holds %d independent episodes, which is the true size of the test. %s", s.Episodes, episode))
	}
	days := midnights(s.From, s.To)
	unanswered := fmt.Sprintf("Each of the %d days got a forecast.", days)
	if missing := days - s.PerDay.Forecasts; missing > 0 {
		unanswered = fmt.Sprintf("%d of the %d days got no forecast that can be scored, because events before or after them are unknown.", missing, days)
	}
	v.Reasons = append(v.Reasons, unanswered)
	return v
}

// squaredError puts a Brier skill in words.
func squaredError(skill float64) string {
	if skill < 0 {
		return fmt.Sprintf("%.1f%% more squared error", -100*skill)
	}
	return fmt.Sprintf("%.1f%% less squared error", 100*skill)
}

// midnights counts those from one time to another, both included.
func midnights(from, to time.Time) int {
	return int(math.Floor(catalog.Days(to))-math.Ceil(catalog.Days(from))) + 1
}
