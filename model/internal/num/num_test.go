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

// The values are those of NumPy's nanmedian, and of its nanquantile with the method inverted_cdf.
func TestMedianAndQuantile(t *testing.T) {
	values := []float64{7, math.NaN(), 1, 4, 2}
	got := []float64{Median(values), Median(values[:4]), Quantile(values, 0), Quantile(values, 0.5), Quantile(values, 0.51), Quantile(values, 1)}
	if !slices.Equal(got, []float64{3, 4, 1, 2, 4, 7}) || values[0] != 7 {
		t.Errorf("got %v, and the values are now %v", got, values)
	}
	if none := values[1:2]; !math.IsNaN(Median(none)) || !math.IsNaN(Median(nil)) || !math.IsNaN(Quantile(none, 0.5)) {
		t.Error("want NaN from no values")
	}
}

func TestTextWritesOutLargeNumbers(t *testing.T) {
	for x, want := range map[float64]string{12610.4: "12610", -999.96: "-1000", 1.2345: "1.23", 0.00012345: "0.000123", 2e-7: "2e-07", 1e300: "1e+300"} {
		if got := Text(x, 3); got != want {
			t.Errorf("%v: got %s, want %s", x, got, want)
		}
	}
}
