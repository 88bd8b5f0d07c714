package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestVectorAgreesWithPlain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	got, want, values := make([]byte, 3*Room), make([]byte, 3*Room), make([]float64, 3)
	for range 100_000 {
		for i := range values {
			// Numbers of few digits, and those just under them, have runs of zeros and of nines.
			digits := float64(random.Int64N(int64(math.Pow10(1+random.IntN(13))))) * float64(1-2*random.IntN(2))
			values[i] = digits * math.Pow10(random.IntN(18)-12) * (1 - 1e-12*float64(random.IntN(2)))
		}
		n, done := PutRounded(got, values)
		if m, wantDone := putPlain(want, values); done != wantDone || string(got[:n]) != string(want[:m]) {
			t.Fatalf("%v is written %s, and not %s", values, got[:n], want[:m])
		}
	}
}
