package trees

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/labquake/streamd/model/internal/num"
)

// simulate draws the same rows as its namesake in scripts/fixtures/trees.py:
// Friedman's function, with missing values that carry news and a feature full of ties.
func simulate(seed uint64, rows, features int, loss Loss) Data {
	d := Data{}
	step := seed << 32
	for range rows {
		u := make([]float64, features+3)
		for i := range u {
			u[i] = float64(mix(step)>>11) / (1 << 53)
			step++
		}
		x, noise, gap, weight := u[:features], u[features], u[features+1], u[features+2]
		x[4] = math.Floor(x[4]*5) - 2
		y := 10*math.Sin(math.Pi*x[0]*x[1]) + 20*(x[2]-0.5)*(x[2]-0.5) + 10*x[3] + x[4] + 1.5*num.Logit(noise)
		if gap < 0.1 {
			x[3], y = math.NaN(), y+4
		}
		if gap > 0.95 {
			x[0] = math.NaN()
		}
		if loss == Logistic {
			y = float64(oneIf(y > 14))
		}
		d.X, d.Y, d.Weight = append(d.X, x), append(d.Y, y), append(d.Weight, 0.25+2*weight)
	}
	return d
}

func unweighted(d Data) Data {
	d.Weight = nil
	return d
}

var allLosses = []Loss{L2, L1, Fair, Logistic}

func mustTrain(t testing.TB, train Data, valid *Data, p Params) (*Model, History) {
	t.Helper()
	m, history, err := Train(train, valid, p)
	if err != nil {
		t.Fatal(err)
	}
	return m, history
}

func readFixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(t testing.TB, data []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatal(err)
	}
}

func parserFor(name string) func([]byte) (*Model, error) {
	if filepath.Ext(name) == ".json" {
		return ParseXGBoost
	}
	return ParseLightGBM
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v within %g", what, got, want, tolerance)
	}
}

func contributions(m *Model, x []float64) []float64 {
	dst := make([]float64, len(x)+1)
	m.Contributions(dst, x)
	return dst
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got the error %v, want one with %q", err, cause)
	}
}
