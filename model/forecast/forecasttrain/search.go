package forecasttrain

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/trees"
)

// The paper's grids, with stumps added.
var (
	depths          = []int{1, 2, 5, 8}
	learningRates   = []float64{0.1, 0.01}
	treeCounts      = []int{20, 50, 100, 200, 400, 800, 1600}
	subsamples      = []float64{0.5, 1}
	minChildWeights = []float64{3, 6, 8}
	gammas          = []float64{0, 2, 5}
)

// cautious is where the search starts. It is a point of both grids.
var cautious = model.CatalogTrees{Rounds: 200, MaxDepth: 1, LearningRate: 0.01, Subsample: 0.5, MinChildWeight: 3}

const (
	// patience is how many trees a run adds without a better validation loss
	// before its larger tree counts are given up.
	patience = 200
	// A setting must beat the one in hand by so many standard errors, taken
	// over so many stretches of the validation rows. Those rows hold a handful
	// of independent sequences, so the best of a grid is mostly the luckiest.
	standardErrors = 2
	stretches      = 10
)

// candidate is one setting of the trees and its validation loss in each stretch.
type candidate struct {
	model.CatalogTrees
	losses [stretches]float64
}

func (c candidate) loss() float64 { return floats.Sum(c.losses[:]) }

// beats reports whether c is better than other by more than chance.
func (c candidate) beats(other candidate) bool {
	gains := floats.SubTo(make([]float64, stretches), other.losses[:], c.losses[:])
	mean, deviation := stat.MeanStdDev(gains, nil)
	return mean > standardErrors*deviation/math.Sqrt(stretches)
}

func treeParams(s model.CatalogTrees) trees.Params {
	p := trees.XGBoostDefaults()
	p.Loss, p.Seed = trees.Logistic, s.Seed
	p.Rounds, p.MaxDepth, p.LearningRate = s.Rounds, s.MaxDepth, s.LearningRate
	p.Subsample, p.MinChildWeight, p.Gamma = s.Subsample, s.MinChildWeight, s.Gamma
	return p
}

func coarseGrid(s model.CatalogTrees) (grid []model.CatalogTrees) {
	for _, s.MaxDepth = range depths {
		for _, s.LearningRate = range learningRates {
			grid = append(grid, s)
		}
	}
	return grid
}

func fineGrid(s model.CatalogTrees) (grid []model.CatalogTrees) {
	for _, s.Subsample = range subsamples {
		for _, s.MinChildWeight = range minChildWeights {
			for _, s.Gamma = range gammas {
				grid = append(grid, s)
			}
		}
	}
	return grid
}

// search tries each setting of the grid at each tree count. It returns the one
// with the least validation loss among inHand and those that clearly beat it.
func search(ctx context.Context, train, valid trees.Data, inHand model.CatalogTrees, grid []model.CatalogTrees, progress model.Stage) (candidate, error) {
	defer progress.Done()
	binned, err := trees.Bin(train, trees.XGBoostDefaults())
	if err != nil {
		return candidate{}, err
	}
	runs := make([][]candidate, 1+len(grid))
	err = inParallel(ctx, len(runs), func(i int) (err error) {
		if i == 0 {
			runs[i], err = tryCounts(binned, valid, inHand, []int{inHand.Rounds}, 0)
		} else {
			runs[i], err = tryCounts(binned, valid, grid[i-1], treeCounts, patience)
			progress.Add(1)
		}
		return err
	})
	if err != nil {
		return candidate{}, err
	}
	return pick(runs[0][0], slices.Concat(runs[1:]...)), nil
}

func pick(inHand candidate, challengers []candidate) candidate {
	winners := slices.DeleteFunc(challengers, func(c candidate) bool { return !c.beats(inHand) })
	return slices.MinFunc(append(winners, inHand), func(a, b candidate) int { return cmp.Compare(a.loss(), b.loss()) })
}

// tryCounts scores ascending tree counts in one run. It returns at least one.
func tryCounts(binned *trees.Dataset, valid trees.Data, s model.CatalogTrees, counts []int, patience int) ([]candidate, error) {
	var found []candidate
	p := treeParams(s)
	p.Rounds, p.EarlyStopping, p.Threads = slices.Max(counts), patience, 1
	p.Watch = func(n int, margins []float64) {
		if s.Rounds = n; slices.Contains(counts, n) {
			found = append(found, newCandidate(s, valid, func(i int) float64 { return margins[i] }))
		}
	}
	m, _, err := binned.Train(&valid, p)
	if err == nil && found == nil { // no split was left, so more trees would change nothing
		s.Rounds = counts[0]
		found = append(found, newCandidate(s, valid, func(i int) float64 { return m.Margin(valid.X[i]) }))
	}
	return found, err
}

func newCandidate(s model.CatalogTrees, valid trees.Data, margin func(i int) float64) candidate {
	c := candidate{CatalogTrees: s}
	for i, y := range valid.Y {
		c.losses[i*stretches/len(valid.Y)] += valid.Weight[i] * logLoss(num.Sigmoid(margin(i)), y == 1)
	}
	return c
}

// inParallel runs job for 0 to n-1, one to a core, until one fails or ctx ends.
func inParallel(ctx context.Context, n int, job func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return job(i)
		})
	}
	return group.Wait()
}
