package num

import (
	"math"
	"slices"
	"testing"
)

func TestFinite(t *testing.T) {
	for x, want := range map[float64]bool{0: true, -math.MaxFloat64: true, math.Inf(1): false, math.Inf(-1): false, math.NaN(): false} {
		if Finite(x) != want {
			t.Errorf("Finite(%v) is not %v", x, want)
		}
	}
}

func TestOddsOfThreeToOne(t *testing.T) {
	if logit, p := Logit(0.75), Sigmoid(math.Log(3)); math.Abs(logit-math.Log(3)) > 1e-15 || math.Abs(p-0.75) > 1e-15 {
		t.Errorf("logit %v, sigmoid %v", logit, p)
	}
}

func TestPickAppendsInTheColumnsOrder(t *testing.T) {
	if got := Pick([]float64{1}, []float64{10, 20, 30}, []int{2, 0}); !slices.Equal(got, []float64{1, 30, 10}) {
		t.Error(got)
	}
}
