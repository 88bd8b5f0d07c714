package trees

import (
	"fmt"
	"math/bits"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"
)

// expectation is a tree's mean output when only the features in known are given.
func expectation(t *tree, at child, x []float64, known uint) (mean, count float64) {
	if at.isLeaf() {
		return t.leaves[at.leaf()].value, t.leaves[at.leaf()].count
	}
	n := &t.nodes[at]
	left, leftCount := expectation(t, n.left, x, known)
	right, rightCount := expectation(t, n.right, x, known)
	share := leftCount / (leftCount + rightCount)
	if known>>n.feature&1 == 1 {
		share = float64(oneIf(n.goesLeft(x[n.feature])))
	}
	return share*left + (1-share)*right, leftCount + rightCount
}

// Deep trees on few features test the same feature many times on a path.
func TestContributionsAreShapleyValuesByDefinition(t *testing.T) {
	t.Run("deep trees", func(t *testing.T) { checkShapleyValues(t, 0) })
	t.Run("stumps", func(t *testing.T) { checkShapleyValues(t, 1) })
}

func checkShapleyValues(t *testing.T, maxDepth int) {
	t.Helper()
	const n = 7
	d := simulate(1, 400, n, L2)
	p := XGBoostDefaults()
	p.Rounds, p.MaxDepth = 2, maxDepth
	m, _ := mustTrain(t, d, nil, p)
	for _, x := range d.X[:20] {
		var worth [1 << n]float64
		for known := range worth {
			for i := range m.forest {
				mean, _ := expectation(&m.forest[i], 0, x, uint(known))
				worth[known] += mean
			}
		}
		got := contributions(m, x)
		near(t, "the bias", got[n], worth[0], 1e-10)
		for f := range n {
			want := 0.0
			for known := range uint(len(worth)) {
				if known>>f&1 == 0 {
					want += (worth[known|1<<f] - worth[known]) / float64(n*combin.Binomial(n-1, bits.OnesCount(known)))
				}
			}
			near(t, fmt.Sprint("feature ", f), got[f], want, 1e-10)
		}
	}
}

func TestContributionsAddUpOnManyGoroutines(t *testing.T) {
	d := simulate(1, 300, 30, L2)
	m, _ := mustTrain(t, d, nil, LightGBMDefaults())
	var running sync.WaitGroup
	for _, x := range d.X[:50] {
		running.Go(func() { near(t, "the sum", floats.Sum(contributions(m, x)), m.Margin(x), 1e-10) })
	}
	running.Wait()
}
