package delimited

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func rounded(v float64) string {
	return strings.TrimSuffix(string(appendRounded(nil, []float64{v})), ",")
}

func TestAppendRoundedNearEachPowerOfTenAndOfTwo(t *testing.T) {
	for n := -20; n < 45; n++ {
		for _, power := range []float64{math.Pow10(n / 2), -math.Ldexp(1, n)} {
			for _, off := range []float64{0, 1e-16, -2e-16, -4e-13, -4.99e-13, -5e-13, -5.01e-13, -6e-13, -1e-12, 1e-11} {
				v := power * (1 + off)
				if got, err := strconv.ParseFloat(rounded(v), 64); err != nil || math.Abs(got/v-1) > 6e-12 {
					t.Errorf("%v is written %s", v, rounded(v))
				}
			}
		}
	}
}

func TestAppendRoundedAgreesWithStrconv(t *testing.T) {
	for _, v := range []float64{0, 1, -4.5, 0.1, 1e-4, 1200, 0.1 + 0.2, 9.9999999999999, 0.00099999999999999, 99999999999.99, 1e11, 1e-300, math.Inf(1)} {
		if got, want := rounded(v), strconv.FormatFloat(v, 'g', 12, 64); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		v := random.NormFloat64() * math.Pow10(random.IntN(20)-6)
		text := rounded(v)
		if got, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(got/v-1) > 6e-12 {
			t.Fatalf("%v is written %s", v, text)
		}
	}
}

func TestRound(t *testing.T) {
	for x, want := range map[float64]float64{3_999_700: 4e6, -0.012345: -0.0123, 0: 0} {
		if got := Round(x, 3); got != want {
			t.Errorf("Round(%v, 3) = %v, want %v", x, got, want)
		}
	}
}
