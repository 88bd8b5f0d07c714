package forecasttrain

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/model"
)

// servedSkill scores against a base rate of a half.
func servedSkill(rows []Forecast, blockDays float64) model.Skill {
	return newBootstrap(rows, blockDays).skill(served, served, 0.5)
}

func TestScoresOfFourForecastsWorkedByHand(t *testing.T) {
	rows := []Forecast{{Day: 0, Served: 0.1}, {Day: 1, Served: 0.4}, {Day: 2, Served: 0.4, Happened: true}, {Day: 3, Served: 0.8, Happened: true}}
	s := servedSkill(rows, 1)
	for name, c := range map[string][2]float64{
		"AUC":      {s.AUC.Value, 3.5 / 4},
		"skill":    {s.BrierSkill.Value, 1 - (0.01 + 0.16 + 0.36 + 0.04)},
		"gain":     {s.LogGain.Value, math.Log(0.9*0.6*0.4*0.8/0.0625) / 4},
		"accuracy": {s.Accuracy.Value, 0.75},
	} {
		if math.Abs(c[0]-c[1]) > 1e-12 {
			t.Errorf("%s is %g, want %g", name, c[0], c[1])
		}
	}
	if s := servedSkill(rows[:2], 1); s.AUC != nil {
		t.Errorf("with no event the AUC is %s", s.AUC)
	}
}

func TestAUCMatchesGonumAndRepeatedRowsDoNotNarrowItsInterval(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	var rows, repeated []Forecast
	var values []float64
	var happened []bool
	for day := range 400 {
		p := math.Round(rng.Float64()*20) / 20
		f := Forecast{Day: float64(day), Served: p, Happened: rng.Float64() < p}
		rows, values, happened = append(rows, f), append(values, p), append(happened, f.Happened)
		repeated = append(repeated, f, f, f, f, f)
	}
	stat.SortWeightedLabeled(values, happened, nil)
	tpr, fpr, _ := stat.ROC(nil, values, happened, nil)
	auc := *servedSkill(rows, 4).AUC
	if want := integrate.Trapezoidal(fpr, tpr); math.Abs(auc.Value-want) > 1e-12 {
		t.Errorf("the AUC is %g, want %g", auc.Value, want)
	}
	// Hanley and McNeil's standard error is 0.02 for 200 of each kind at an AUC of 0.84.
	if width := auc.High - auc.Low; width < 0.06 || width > 0.1 {
		t.Errorf("the interval is %s", &auc)
	}
	if again := *servedSkill(repeated, 4).AUC; math.Abs(again.Low-auc.Low)+math.Abs(again.High-auc.High) > 1e-9 {
		t.Errorf("five copies of each row give %s, one gives %s", &again, &auc)
	}
}
