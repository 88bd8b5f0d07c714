package trees

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/dmitryikh/leaves"

	"github.com/labquake/streamd/model/internal/num"
)

// Link is the function that turns a margin into a prediction.
type Link string

// The links.
const (
	Identity Link = "identity"
	Sigmoid  Link = "sigmoid" // the margin is log odds
	Exp      Link = "exp"
)

const binaryObjective = "binary sigmoid:1"

// links has the LightGBM objectives that can be served.
var links = map[string]Link{
	"regression": Identity, "regression_l1": Identity, "huber": Identity, "fair": Identity,
	"quantile": Identity, "mape": Identity,
	binaryObjective: Sigmoid, "cross_entropy": Sigmoid,
	"poisson": Exp, "gamma": Exp, "tweedie": Exp,
}

// Model is a sum of trees. It never changes, and is safe for concurrent use.
// Methods that take a row panic unless it has one value for each name.
type Model struct {
	forest    []tree
	names     []string
	objective string
	link      Link
	dropped   int

	// Built on first use: a search trains many models that it never evaluates.
	ensemble  func() *leaves.Ensemble
	explainer func() *explainer
}

func newModel(forest []tree, names []string, objective string) *Model {
	m := &Model{forest: forest, names: names, objective: objective, link: links[objective]}
	m.ensemble = sync.OnceValue(m.load)
	m.explainer = sync.OnceValue(func() *explainer { return newExplainer(m) })
	return m
}

// load hands the model to the leaves library, which only ever sees our own text of checked trees.
func (m *Model) load() *leaves.Ensemble {
	// Sorting puts similar trees side by side. A row then takes the same branches many times in a row,
	// which the CPU predicts.
	sorted := *m
	sorted.forest = slices.SortedStableFunc(slices.Values(m.forest), func(a, b tree) int {
		return slices.CompareFunc(a.nodes, b.nodes, func(a, b node) int {
			return cmp.Or(cmp.Compare(a.feature, b.feature), cmp.Compare(a.threshold, b.threshold), cmp.Compare(a.left, b.left))
		})
	})
	e, err := leaves.LGEnsembleFromReader(bufio.NewReader(bytes.NewReader(sorted.text("v3"))), false)
	if err != nil {
		panic(fmt.Sprintf("trees: leaves refused a checked model: %v", err))
	}
	return e
}

// Names returns the features, in the order of a row.
func (m *Model) Names() []string { return slices.Clone(m.names) }

// HasNames is false for a model trained on a bare array, whose features are
// called Column_0, Column_1 and so on.
func (m *Model) HasNames() bool { return !slices.Equal(m.names, defaultNames(len(m.names))) }

func defaultNames(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = "Column_" + strconv.Itoa(i)
	}
	return names
}

// Link returns what Predict applies to the margin.
func (m *Model) Link() Link { return m.link }

// Len returns the number of trees.
func (m *Model) Len() int { return len(m.forest) }

// Dropped returns the number of trees that [ParseXGBoost] left out, because they follow the best round.
func (m *Model) Dropped() int { return m.dropped }

// results holds output slices for the leaves library, which would otherwise be allocated on each call.
var results = sync.Pool{New: func() any { return new([1]float64) }}

// Margin returns the sum of the trees' leaf values for one row, before the link: in the label's unit,
// in log odds for Sigmoid, or in the label's logarithm for Exp. NaN is a missing value.
func (m *Model) Margin(x []float64) float64 {
	m.checkRow(x)
	result := results.Get().(*[1]float64)
	defer results.Put(result)
	if err := m.ensemble().Predict(x, 0, result[:]); err != nil {
		panic(fmt.Sprintf("trees: %v", err))
	}
	return result[0]
}

func (m *Model) checkRow(x []float64) {
	if len(x) != len(m.names) {
		panic(fmt.Sprintf("trees: a row of %d values for %d features", len(x), len(m.names)))
	}
}

// Predict returns the margin m through the link: m, 1/(1+exp(-m)) or exp(m).
func (m *Model) Predict(x []float64) float64 {
	margin := m.Margin(x)
	switch m.link {
	case Sigmoid:
		return num.Sigmoid(margin)
	case Exp:
		return math.Exp(margin)
	default:
		return margin
	}
}

// Importance returns the total gain of the splits on each feature, in the order of Names. It is
// LightGBM's importance of type "gain", and is not normalised.
func (m *Model) Importance() []float64 {
	gains := make([]float64, len(m.names))
	for _, t := range m.forest {
		for _, n := range t.nodes {
			gains[n.feature] += n.gain
		}
	}
	return gains
}

// Average returns one model whose margin is the mean of the given ones'. It
// panics unless there is at least one, and all have the same names and link.
func Average(models ...*Model) *Model {
	first, share := models[0], 1/float64(len(models))
	var forest []tree
	for _, m := range models {
		if m.link != first.link || !slices.Equal(m.names, first.names) {
			panic("trees: cannot average models with different features or links")
		}
		for _, t := range m.forest {
			t = tree{slices.Clone(t.nodes), slices.Clone(t.leaves)}
			for i := range t.nodes {
				t.nodes[i].gain *= share
			}
			for i := range t.leaves {
				t.leaves[i].value *= share
			}
			forest = append(forest, t)
		}
	}
	return newModel(forest, first.names, first.objective)
}
