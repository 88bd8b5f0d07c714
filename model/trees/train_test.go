package trees

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/labquake/streamd/model/internal/num"
)

func column(values ...float64) (rows [][]float64) {
	for _, v := range values {
		rows = append(rows, []float64{v})
	}
	return rows
}

func oneStump() Params {
	p := XGBoostDefaults()
	p.Rounds, p.LearningRate, p.MaxDepth, p.Lambda = 1, 1, 1, 0
	return p
}

// The labels have mean 4, so the best cut leaves gradients of ±6 on two rows each: a gain of 36.
func TestOneSplitByHand(t *testing.T) {
	d := Data{X: column(1, 2, 3, 4), Y: []float64{0, 2, 6, 8}}
	for name, c := range map[string]struct {
		set         func(*Params)
		left, right float64
	}{
		"plain":              {func(*Params) {}, 1, 7},
		"rate":               {func(p *Params) { p.LearningRate = 0.5 }, 2.5, 5.5},
		"lambda":             {func(p *Params) { p.Lambda = 1 }, 2, 6},
		"gamma under gain":   {func(p *Params) { p.Gamma = 35.9 }, 1, 7},
		"gamma over gain":    {func(p *Params) { p.Gamma = 36.1 }, 4, 4},
		"child weight met":   {func(p *Params) { p.MinChildWeight = 2 }, 1, 7},
		"child weight unmet": {func(p *Params) { p.MinChildWeight = 2.1 }, 4, 4},
		"rows met":           {func(p *Params) { p.MinRowsInLeaf = 2 }, 1, 7},
		"rows unmet":         {func(p *Params) { p.MinRowsInLeaf = 3 }, 4, 4},
		"median leaves":      {func(p *Params) { p.Loss = L1 }, 1, 7},
	} {
		p := oneStump()
		c.set(&p)
		m, _ := mustTrain(t, d, nil, p)
		near(t, name+": left", m.Predict([]float64{2.5}), c.left, 1e-12)
		near(t, name+": right", m.Predict([]float64{2.51}), c.right, 1e-12)
	}
	m, _ := mustTrain(t, d, nil, oneStump())
	near(t, "the importance", m.Importance()[0], 36, 1e-12)
}

func TestMissingValuesLearnTheirSide(t *testing.T) {
	x := column(1, 2, 3, 4, math.NaN(), math.NaN())
	for _, y := range [][]float64{{0, 0, 6, 6, 0, 0}, {0, 0, 6, 6, 6, 6}, {0, 0, 0, 0, 6, 6}} {
		m, _ := mustTrain(t, Data{X: x, Y: y}, nil, oneStump())
		for i := range x {
			near(t, fmt.Sprint("row ", i, " of ", y), m.Predict(x[i]), y[i], 1e-12)
		}
	}
	m, _ := mustTrain(t, Data{X: x[:4], Y: []float64{8, 0, 0, 0}}, nil, oneStump())
	near(t, "a value never missing in training, which joins the larger side,", m.Predict(x[4]), 0, 1e-12)
}

func TestAWeightOfTwoIsARowTwice(t *testing.T) {
	heavy := Data{X: column(1, 2, 3, 4, 5), Y: []float64{0, 2, 6, 8, 99}, Weight: []float64{2, 1, 1, 1, 0}}
	m, _ := mustTrain(t, heavy, nil, oneStump())
	near(t, "left", m.Predict([]float64{1}), 2.0/3, 1e-6)
	near(t, "right", m.Predict([]float64{5}), 7, 1e-6)
}

func TestTheSeedDecidesAndThreadsDoNot(t *testing.T) {
	losses := allLosses
	if testing.Short() {
		losses = []Loss{L1}
	}
	for _, loss := range losses {
		d := simulate(1, 7*minRowsPerThread, 9, loss) // enough for every step to be shared out
		p := LightGBMDefaults()
		p.Loss, p.Rounds, p.Subsample, p.FeatureFraction, p.Threads = loss, 3, 0.9, 0.8, 1
		want, wantHistory := mustTrain(t, d, &d, p)
		p.Threads = 3
		got, history := mustTrain(t, d, &d, p)
		if !bytes.Equal(got.Text(), want.Text()) || !slices.Equal(history.Valid, wantHistory.Valid) {
			t.Errorf("%s: three threads gave another result than one", loss)
		}
		p.Seed++
		if got, _ = mustTrain(t, d, nil, p); bytes.Equal(got.Text(), want.Text()) {
			t.Errorf("%s: another seed gave the same model", loss)
		}
	}
}

func TestEarlyStoppingKeepsTheBestTrees(t *testing.T) {
	train, valid := simulate(1, 300, 6, L2), simulate(2, 300, 6, L2)
	p := XGBoostDefaults()
	p.Rounds, p.EarlyStopping, p.Metric, p.TrainCurve = 500, 7, L1, true
	m, h := mustTrain(t, train, &valid, p)
	if len(h.Valid) != h.Best+7 || len(h.Train) != len(h.Valid) || m.Len() != h.Best || h.Valid[h.Best-1] != slices.Min(h.Valid) {
		t.Fatalf("%d trees, from %+v", m.Len(), h)
	}
	for d, curve := range map[*Data][]float64{&train: h.Train, &valid: h.Valid} {
		var total, weight float64
		for i, x := range d.X {
			total, weight = total+d.Weight[i]*math.Abs(m.Predict(x)-d.Y[i]), weight+d.Weight[i]
		}
		near(t, "the curve", curve[h.Best-1], total/weight, 1e-9)
	}
}

func TestOneDatasetServesManyRuns(t *testing.T) {
	p := XGBoostDefaults()
	p.Subsample = 0.7
	d := simulate(1, 500, 6, L2)
	s, err := Bin(d, p)
	if err != nil {
		t.Fatal(err)
	}
	p.Rounds = 8
	long, _ := mustTrain(t, d, nil, p)
	var running sync.WaitGroup
	for p.Rounds = 1; p.Rounds < 8; p.Rounds++ {
		p := p
		running.Go(func() {
			if m, _, err := s.Train(nil, p); err != nil || !bytes.Equal(m.Text(), newModel(long.forest[:p.Rounds], long.names, long.objective).Text()) {
				t.Errorf("%d rounds are not the start of 8 (%v)", p.Rounds, err)
			}
		})
	}
	running.Wait()
}

// awkwardTable has ties, gaps, infinities and neighbouring floats, at any scale.
func awkwardTable(r *rand.Rand, features int, loss Loss) Data {
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1, 1 + 0x1p-52, math.MaxFloat64, -math.MaxFloat64, 5e-324}
	var d Data
	for range 1 + r.IntN(120) {
		x := make([]float64, features)
		for f := range x {
			x[f] = []float64{r.NormFloat64(), odd[r.IntN(len(odd))], float64(r.IntN(3)), 7, math.NaN()}[f%5]
		}
		d.X, d.Y, d.Weight = append(d.X, x), append(d.Y, r.NormFloat64()), append(d.Weight, float64(r.IntN(3)))
		if loss == Logistic {
			d.Y[len(d.Y)-1] = float64(r.IntN(2))
		}
	}
	d.Weight[0] = 1
	return d
}

// The trainer routes bins and leaves routes values: they must agree, and the limits must hold.
func TestServedMarginsAreTheTrainersOwn(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for trial := range 300 {
		p := XGBoostDefaults()
		p.Loss, p.Rounds, p.MaxBins, p.Seed = allLosses[trial%len(allLosses)], 1+r.IntN(4), 2+r.IntN(40), r.Uint64()
		p.MaxDepth, p.MaxLeaves, p.MinRowsInLeaf = r.IntN(5), 2*r.IntN(5), r.IntN(4)
		p.Subsample, p.FeatureFraction = min(1, 0.01+2*r.Float64()), min(1, 0.01+2*r.Float64())
		features := 1 + r.IntN(18)
		train, valid := awkwardTable(r, features, p.Loss), awkwardTable(r, features, p.Loss)
		if trial%2 == 0 {
			train.Weight = nil
		}
		var margins []float64
		p.Watch = func(_ int, m []float64) { margins = slices.Clone(m) }
		trained, _ := mustTrain(t, train, &valid, p)
		m, err := ParseLightGBM(trained.Text())
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		for i, x := range valid.X {
			near(t, fmt.Sprintf("trial %d, row %d", trial, i), m.Margin(x), margins[i], 1e-9)
		}
		for _, tr := range m.forest {
			height := tr.summarise(make([]summary, len(tr.nodes)), tr.root()).height
			if p.MaxDepth > 0 && height > p.MaxDepth || p.MaxLeaves > 0 && len(tr.leaves) > p.MaxLeaves {
				t.Fatalf("trial %d: depth %d and %d leaves from %+v", trial, height, len(tr.leaves), p)
			}
			for _, l := range tr.leaves {
				if p.Loss == L2 && train.Weight == nil && len(tr.leaves) > 1 && int(l.count) < p.MinRowsInLeaf {
					t.Fatalf("trial %d: a leaf of %v rows from %+v", trial, l.count, p)
				}
			}
		}
	}
}

func TestTheLabelsUnitDoesNotMatter(t *testing.T) {
	d := simulate(1, 500, 6, L2)
	want, _ := mustTrain(t, d, nil, LightGBMDefaults())
	for _, scale := range []float64{0x1p-100, 0x1p100} {
		scaled := d
		scaled.Y = slices.Clone(d.Y)
		for i := range scaled.Y {
			scaled.Y[i] *= scale
		}
		got, _ := mustTrain(t, scaled, nil, LightGBMDefaults())
		near(t, fmt.Sprint("the prediction at scale ", scale), got.Predict(d.X[0])/scale, want.Predict(d.X[0]), 1e-9)
	}
}

func TestConstantLabels(t *testing.T) {
	for _, loss := range allLosses {
		p := LightGBMDefaults()
		p.Loss = loss
		m, _ := mustTrain(t, Data{X: simulate(1, 100, 5, loss).X, Y: make([]float64, 100)}, nil, p)
		near(t, string(loss), m.Predict(make([]float64, 5)), 0, 1e-9)
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	for want, spoil := range map[string]func(train, valid *Data, p *Params){
		"training data: there are no rows": func(d, _ *Data, _ *Params) { *d = Data{} },
		"0 features":                       func(d, _ *Data, _ *Params) { d.X[0] = nil },
		"row 3 has 2 features, not 5":      func(d, _ *Data, _ *Params) { d.X[2] = d.X[2][:2] },
		"9 labels for 10 rows":             func(d, _ *Data, _ *Params) { d.Y = d.Y[1:] },
		"9 weights for 10 rows":            func(d, _ *Data, _ *Params) { d.Weight = d.Weight[1:] },
		"1 names for 5 features":           func(d, _ *Data, _ *Params) { d.Names = []string{"a"} },
		`two features are named "a"`:       func(d, _ *Data, _ *Params) { d.Names = strings.Fields("a b c d a") },
		"row 2 has the label NaN":          func(d, _ *Data, _ *Params) { d.Y[1] = math.NaN() },
		"row 1 has the weight -1":          func(d, _ *Data, _ *Params) { d.Weight[0] = -1 },
		"every weight is 0":                func(d, _ *Data, _ *Params) { clear(d.Weight) },
		"the logistic loss needs 0 to 1":   func(_, _ *Data, p *Params) { p.Loss = Logistic },
		"validation data: row 1 has 4":     func(_, v *Data, _ *Params) { v.X[0] = v.X[0][:4] },
		`Loss is "huber"`:                  func(_, _ *Data, p *Params) { p.Loss = "huber" },
		`Metric is "logistic"`:             func(_, _ *Data, p *Params) { p.Metric = Logistic },
		"Rounds is 0":                      func(_, _ *Data, p *Params) { p.Rounds = 0 },
		"MaxBins is 1":                     func(_, _ *Data, p *Params) { p.MaxBins = 1 },
		"Subsample is 1.5":                 func(_, _ *Data, p *Params) { p.Subsample = 1.5 },
		"Lambda is NaN":                    func(_, _ *Data, p *Params) { p.Lambda = math.NaN() },
	} {
		train, valid, p := simulate(1, 10, 5, L2), simulate(2, 10, 5, L2), LightGBMDefaults()
		spoil(&train, &valid, &p)
		_, _, err := Train(train, &valid, p)
		wantError(t, err, want)
	}
	p := LightGBMDefaults()
	p.EarlyStopping = 1
	_, _, err := Train(simulate(1, 10, 5, L2), nil, p)
	wantError(t, err, "needs validation data")
}

func TestAverageIsTheMeanMargin(t *testing.T) {
	p := XGBoostDefaults()
	p.Loss, p.Rounds = Logistic, 5
	d := simulate(1, 300, 5, Logistic)
	a, _ := mustTrain(t, d, nil, p)
	b, _ := mustTrain(t, simulate(2, 300, 5, Logistic), nil, p)
	both := Average(a, b)
	for _, x := range d.X {
		near(t, "the prediction", both.Predict(x), num.Sigmoid((a.Margin(x)+b.Margin(x))/2), 1e-12)
	}
	if both.HasNames() || both.Link() != Sigmoid {
		t.Errorf("names %v, link %s", both.Names(), both.Link())
	}
}
