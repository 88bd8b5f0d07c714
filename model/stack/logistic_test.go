package stack

import (
	"math"
	"testing"

	"github.com/labquake/streamd/model/internal/num"
)

// With one input of ±1 and no ridge, the weight has a closed form: the log-odds
// of the outcome agreeing with the input's sign.
func TestFitLogisticFindsTheLogOddsAndKeepsWeightsFromGoingNegative(t *testing.T) {
	rows := []Observation{
		{X: []float64{1, -1}, Happened: true, Weight: 3},
		{X: []float64{1, -1}, Happened: false, Weight: 1},
		{X: []float64{-1, 1}, Happened: false, Weight: 3},
		{X: []float64{-1, 1}, Happened: true, Weight: 1},
	}
	if w := FitLogistic(rows, 2, 1e-9); math.Abs(w[0]-math.Log(3)) > 1e-6 || w[1] != 0 {
		t.Errorf("weights %v, want [log 3, 0]", w)
	}
	// With a ridge the slope of the penalised loss is zero: 8 sigmoid(w) - 6 + 2 w.
	if w := FitLogistic(rows, 1, 2)[0]; math.Abs(8*num.Sigmoid(w)-6+2*w) > 1e-6 {
		t.Errorf("weight %g is not the penalised minimum", w)
	}
}

func TestLogisticGivesTheBaseRateOnAverageAndDoesNotExtrapolate(t *testing.T) {
	l := Logistic{BaseRate: 0.2, Terms: []Term{{Weight: math.Log(4), Mean: 5, Low: 0, High: 6}}}
	for x, want := range map[float64]float64{5: 0.2, 6: 0.5, 100: 0.5} {
		if got := l.Predict([]float64{x}); math.Abs(got-want) > 1e-12 {
			t.Errorf("at %g: %g, want %g", x, got, want)
		}
	}
}
