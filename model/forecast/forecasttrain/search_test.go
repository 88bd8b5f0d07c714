package forecasttrain

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/trees"
)

// noisy returns rows of 16 features, of which the label follows the first four.
func noisy(n int, seed uint64) trees.Data {
	rng := rand.New(rand.NewPCG(seed, 0))
	var d trees.Data
	for j := range 16 {
		d.Names = append(d.Names, fmt.Sprint("f", j))
	}
	for range n {
		row := make([]float64, 16)
		for j := range row {
			row[j] = rng.NormFloat64()
		}
		d.X, d.Y = append(d.X, row), append(d.Y, indicator(rng.Float64() < num.Sigmoid(row[0]+row[1]-row[2]+row[3])))
		d.Weight = append(d.Weight, 1)
	}
	return d
}

func TestBorutaKeepsTheFeaturesThatMatter(t *testing.T) {
	s := model.CatalogTrees{Rounds: 30, MaxDepth: 2, LearningRate: 0.3, Subsample: 1, MinChildWeight: 1}
	columns, err := boruta(t.Context(), noisy(600, 1), noisy(100, 2), s, nil)
	if err != nil || len(columns) < 4 || len(columns) > 5 || !slices.Equal(columns[:4], []int{0, 1, 2, 3}) {
		t.Errorf("kept %v (%v), want 0 to 3", columns, err)
	}
}

func TestPickKeepsTheSettingInHandUnlessAnotherIsSteadilyBetter(t *testing.T) {
	losing := func(depth int, losses ...float64) candidate {
		return candidate{model.CatalogTrees{MaxDepth: depth}, [stretches]float64(losses)}
	}
	inHand := losing(1, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9)
	lucky := losing(8, 0, 0, 9, 9, 9, 9, 9, 9, 10, 10)
	steady := losing(2, 8, 8, 8, 8, 8, 8, 8, 8, 9, 9)
	if got := pick(inHand, []candidate{lucky, inHand}); got != inHand {
		t.Errorf("picked %+v over the one in hand", got)
	}
	if got := pick(inHand, []candidate{lucky, steady}); got != steady {
		t.Errorf("picked %+v, not the steady one", got)
	}
}

func TestSearchLeavesStumpsWhenFeaturesInteract(t *testing.T) {
	train, valid := noisy(600, 1), noisy(300, 2)
	for _, d := range []trees.Data{train, valid} {
		for i, row := range d.X {
			d.Y[i] = indicator(row[0] > 0.5 != (row[1] > 0.5))
		}
	}
	train, valid = keep(train, []int{0, 1}), keep(valid, []int{0, 1})
	best, err := search(t.Context(), train, valid, cautious, coarseGrid(cautious), model.Progress(nil).Start("", 0))
	if err != nil || best.MaxDepth < 2 || !slices.Contains(treeCounts, best.Rounds) {
		t.Errorf("chose %+v (%v)", best.CatalogTrees, err)
	}
}
