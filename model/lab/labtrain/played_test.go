package labtrain_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/labtrain"
	"github.com/labquake/streamd/wire"
)

// playCycles scores countdowns, one a second, in cycles that end half a second after their last one.
func playCycles(t *testing.T, cycles ...[]float64) *labtrain.Result {
	t.Helper()
	var played labtrain.Played
	now := 0.0
	for _, countdowns := range append(cycles, []float64{9}) {
		failures := []float64{now - 0.5}
		for _, ttf := range countdowns {
			r := lab.Result{Seconds: now, NewRun: now == 0, Failures: failures, Cycle: 5, Stress: now, ClockTTF: math.NaN()}
			r.Prediction.Status, r.Prediction.TTF, r.Prediction.Stress = wire.OK, wire.Number(ttf), wire.Number(now+1)
			played.Add(&r)
			now, failures = now+1, nil
		}
	}
	result, err := played.Result(&model.Bundle{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAlertScoresCountLeadsMissesAndFalseAlarms(t *testing.T) {
	result := playCycles(t,
		[]float64{5, 4, 3, 1, 0}, // raised 1.5 s before the failure
		[]float64{0, 5, 4, 3, 2}, // still raised from the last cycle, cleared, and then missed
		[]float64{5, 1, 4, 2, 1}, // a false alarm, and then raised 0.5 s before
	)
	result.ScoreAlert(func(active bool, ttf, cycle float64) bool { return ttf <= cycle/5 || active && ttf < 3 })
	if got := result.Channels[0].Alert; got.Failures != 3 || got.Missed != 1 || got.FalseAlarms != 1 || !slices.Equal(got.Leads, []float64{1.5, 0.5}) {
		t.Errorf("got %+v", got)
	}
}

func TestScoresHaveRSquaredTheRollingClockAndAVerdict(t *testing.T) {
	// Each countdown is 1 s too long. The true values have a variance of 2, and the stress one of 56/3.
	late := []float64{5.5, 4.5, 3.5, 2.5, 1.5}
	scores := playCycles(t, late, late, late).Channels[0]
	learned, _ := scores.Find(labtrain.LearnedName)
	clock, found := scores.Find(labtrain.RollingClockName)
	if learned.MAE != 1 || math.Abs(*learned.R2-0.5) > 1e-12 || !found || clock.MAE != 0 {
		t.Errorf("got %+v and %+v", learned, clock)
	}
	if stress := scores.Targets[0]; stress.Name != "stress" || stress.MAE != 1 || math.Abs(*stress.R2-(1-3.0/56)) > 1e-12 {
		t.Errorf("got %+v", stress)
	}
	if v := scores.Verdict; v.Beats || !strings.Contains(v.Reasons[0], "does not beat the rolling clock") {
		t.Errorf("the verdict is %+v", v)
	}
}

func TestScoresSayThatTheRollingClockLacksTheFirstCycle(t *testing.T) {
	var text strings.Builder
	playCycles(t, []float64{4, 3, 2, 1, 0}, []float64{2, 1, 0}).WriteText(&text)
	if got := text.String(); !strings.Contains(got, "on 8 windows of 2 cycles") || !strings.Contains(got, `"rolling clock" covers only the 3 of the 8 windows`) ||
		strings.Count(got, "covers only") != 1 {
		t.Errorf("got\n%s", got)
	}
}

func TestVerdictTellsALeadFromChance(t *testing.T) {
	// Cycles of 4 and 8 s take turns, so the rolling clock is always wrong.
	short, long := []float64{3.5, 2.5, 1.5, 0.5}, []float64{7.5, 6.5, 5.5, 4.5, 3.5, 2.5, 1.5, 0.5}
	if v := playCycles(t, short, long, short, long, short, long).Channels[0].Verdict; !v.Beats || !strings.Contains(v.Reasons[0], "100% less error") ||
		!strings.Contains(v.Reasons[1], ": 6. They hold 36 windows") {
		t.Errorf("exact countdowns get the verdict %+v", v)
	}
	late := []float64{9.5, 8.5, 7.5, 6.5}
	if v := playCycles(t, short, long, late, long).Channels[0].Verdict; v.Beats || !strings.Contains(v.Headline, "could be chance") {
		t.Errorf("a model that loses one cycle of three gets the verdict %+v", v)
	}
}
