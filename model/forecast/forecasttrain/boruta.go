package forecasttrain

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/trees"
)

const (
	borutaTrials       = 100
	borutaSignificance = 0.05
	borutaRounds       = 100 // a longer run is shortened, at a higher learning rate
	borutaShapRows     = 400
	minShadows         = 5
	minFeatures        = 3 // a forecast names three drivers
)

// contender is a feature's record in Boruta's trials.
type contender struct {
	column     int
	hits       int
	importance float64 // summed over the trials
	confirmed  bool
}

// boruta selects features as Kursa and Rudnicki (2010) do, with SHAP values as
// the importance. Each trial fits trees to the features and to shuffled copies
// of them, and a feature scores a hit if it outweighs every copy on the
// validation rows. One with significantly fewer hits than a fair coin is dropped.
// The result is the columns kept, in order.
func boruta(ctx context.Context, train, valid trees.Data, s model.CatalogTrees, show model.Progress) ([]int, error) {
	progress := show.Start("feature selection", borutaTrials)
	defer progress.Done()
	params := treeParams(s)
	if params.Rounds > borutaRounds {
		params.LearningRate = min(0.3, params.LearningRate*float64(params.Rounds)/borutaRounds)
		params.Rounds = borutaRounds
	}
	rng := rand.New(rand.NewPCG(s.Seed, 1))
	valid = thin(valid, borutaShapRows)
	field := make([]contender, len(train.Names))
	for i := range field {
		field[i].column = i
	}
	level := borutaSignificance / float64(len(field)) // Bonferroni
	undecided := func(c contender) bool { return !c.confirmed }

	trials := 0
	for trials < borutaTrials && len(field) > minFeatures && slices.ContainsFunc(field, undecided) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := borutaTrial(field, train, valid, params, rng); err != nil {
			return nil, err
		}
		trials++
		progress.Add(1)
		coin := distuv.Binomial{N: float64(trials), P: 0.5}
		for i, c := range field {
			field[i].confirmed = c.confirmed || coin.Survival(float64(c.hits-1)) < level
		}
		field = drop(field, func(c contender) bool { return !c.confirmed && coin.CDF(float64(c.hits)) < level })
	}
	field = drop(field, func(c contender) bool { return !c.confirmed && 2*c.hits < trials })
	columns := make([]int, len(field))
	for i, c := range field {
		columns[i] = c.column
	}
	slices.Sort(columns)
	return columns, nil
}

// drop removes the losers, but never the minFeatures with the best record.
func drop(field []contender, loses func(contender) bool) []contender {
	slices.SortStableFunc(field, func(a, b contender) int {
		return cmp.Or(b.hits-a.hits, cmp.Compare(b.importance, a.importance))
	})
	safe := min(minFeatures, len(field))
	return field[:safe+len(slices.DeleteFunc(field[safe:], loses))]
}

func borutaTrial(field []contender, train, valid trees.Data, params trees.Params, rng *rand.Rand) error {
	params.Seed = rng.Uint64()
	m, _, err := trees.Train(withShadows(train, field, rng), nil, params)
	if err != nil {
		return err
	}
	importance := make([]float64, len(m.Names()))
	shap := make([]float64, len(importance)+1)
	for _, row := range withShadows(valid, field, rng).X {
		m.Contributions(shap, row)
		for i := range importance {
			importance[i] += math.Abs(shap[i])
		}
	}
	bestShadow := slices.Max(importance[len(field):])
	for i := range field {
		field[i].importance += importance[i]
		if importance[i] > bestShadow {
			field[i].hits++
		}
	}
	return nil
}

// withShadows returns the field's columns, followed by shuffled copies.
func withShadows(d trees.Data, field []contender, rng *rand.Rand) trees.Data {
	n, width := len(field), len(field)+max(len(field), minShadows)
	rows := slices.Collect(slices.Chunk(make([]float64, len(d.X)*width), width))
	for j := range width {
		for i, row := range rows {
			row[j] = d.X[i][field[j%n].column]
		}
		if j >= n {
			rng.Shuffle(len(rows), func(a, b int) { rows[a][j], rows[b][j] = rows[b][j], rows[a][j] })
		}
	}
	return trees.Data{X: rows, Y: d.Y, Weight: d.Weight}
}
