package model_test

import (
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/model"
)

func TestForecastVerdictFollowsTheDailySkillAndItsInterval(t *testing.T) {
	noon := time.Date(2019, 12, 31, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		skill          model.Estimate
		episodes, days int
		beats          bool
		want           []string
	}{
		{model.Estimate{Value: 0.16, Low: 0.05, High: 0.3}, 40, 366, true, []string{"The forecast beats", "16.0% less", "40 independent episodes", "Each of the 366 days"}},
		{model.Estimate{Value: 0.02, Low: -0.1, High: 0.1}, 8, 300, false, []string{"could be chance", "2.0% less", "66 of the 366 days got no forecast"}},
		{model.Estimate{Value: -0.07, Low: -0.3, High: 0.1}, 8, 366, false, []string{"does not beat", "7.0% more"}},
		{model.Estimate{Value: 0.9, Low: 0.8, High: 1}, 2, 366, false, []string{"cannot be scored", "holds 2"}},
	} {
		scores := model.CatalogScores{From: noon, To: noon.AddDate(1, 0, 0), Episodes: c.episodes, TooFewEpisodes: c.episodes < model.MinEpisodes}
		scores.PerDay.Forecasts, scores.PerDay.Served.BrierSkill = c.days, &c.skill
		var text strings.Builder
		scores.Verdict().Describe(&text)
		for _, want := range c.want {
			if !strings.Contains(text.String(), want) || scores.Verdict().Beats != c.beats {
				t.Errorf("want %q, and Beats %t, in:\n%s", want, c.beats, &text)
			}
		}
	}
}
