package trees

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/labquake/streamd/model/internal/num"
)

// lightGBMObjectives gives each XGBoost objective a LightGBM one with the same link.
var lightGBMObjectives = map[string]string{
	"reg:squarederror": "regression", "reg:squaredlogerror": "regression", "reg:absoluteerror": "regression_l1",
	"reg:pseudohubererror": "huber", "reg:quantileerror": "quantile",
	"binary:logistic": binaryObjective, "reg:logistic": binaryObjective,
	"count:poisson": "poisson", "reg:gamma": "gamma", "reg:tweedie": "tweedie",
}

type xgbLearner struct {
	Attributes struct {
		BestIteration string `json:"best_iteration"`
	} `json:"attributes"`
	Names   []string `json:"feature_names"`
	Booster struct {
		Name    string    `json:"name"`
		Dropped []float32 `json:"weight_drop"`
		Model   struct {
			Dropped     []float32         `json:"weight_drop"`
			RoundStarts []int             `json:"iteration_indptr"`
			Trees       []json.RawMessage `json:"trees"`
			Shape       struct {
				TreesPerRound int `json:"num_parallel_tree,string"`
			} `json:"gbtree_model_param"`
		} `json:"model"`
	} `json:"gradient_booster"`
	Shape struct {
		BaseScore string `json:"base_score"`
		Classes   int    `json:"num_class,string"`
		Features  int    `json:"num_feature,string"`
		Targets   int    `json:"num_target,string"`
	} `json:"learner_model_param"`
	Objective struct {
		Name string `json:"name"`
	} `json:"objective"`
}

// xgbTree lists nodes and leaves together. A leaf has the child -1, and its value as its condition.
type xgbTree struct {
	Left        []int32   `json:"left_children"`
	Right       []int32   `json:"right_children"`
	Features    []int32   `json:"split_indices"`
	Conditions  []float32 `json:"split_conditions"`
	DefaultLeft []int8    `json:"default_left"`
	Gains       []float32 `json:"loss_changes"`
	Hessians    []float32 `json:"sum_hessian"`
	Categories  []int32   `json:"categories_nodes"`
}

// ParseXGBoost reads a model saved by XGBoost's save_model under a name that
// ends in .json. It takes boosted trees with one output and numeric splits.
//
// If the file gives a best_iteration, as early stopping writes, the rounds after it are left out.
// The model then answers as XGBClassifier and XGBRegressor do, and [Model.Dropped] counts those trees.
func ParseXGBoost(data []byte) (*Model, error) {
	m, err := parseXGBoost(data)
	if err != nil {
		return nil, fmt.Errorf("XGBoost model: %w", err)
	}
	return m, nil
}

func parseXGBoost(data []byte) (*Model, error) {
	if len(data) > MaxFileSize {
		return nil, errTooLarge
	}
	const advice = "save it with save_model, under a name that ends in .json"
	var file struct {
		Learner *xgbLearner `json:"learner"`
	}
	data = bytes.TrimLeft(data, leadingSpace)
	if bytes.HasPrefix(data, []byte("[")) {
		return nil, errors.New("the file is a list, as dump_model writes, which lacks the objective and the base score: " + advice)
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%w: %s", err, advice)
	}
	l := file.Learner
	if l == nil {
		return nil, errors.New("the file has no \"learner\": " + advice)
	}
	if err := l.check(); err != nil {
		return nil, err
	}
	if len(l.Names) == 0 {
		l.Names = defaultNames(l.Shape.Features)
	}
	objective := lightGBMObjectives[l.Objective.Name]
	start, err := baseMargin(l.Shape.BaseScore, links[objective])
	if err != nil {
		return nil, err
	}
	forest, err := l.forest()
	if err != nil {
		return nil, err
	}
	if err := checkForest(forest, l.Names); err != nil {
		return nil, err
	}
	forest[0].shift(start)
	m := newModel(forest, l.Names, objective)
	m.dropped = len(l.Booster.Model.Trees) - len(forest)
	return m, nil
}

func (l *xgbLearner) check() error {
	switch {
	case l.Booster.Name != "gbtree":
		return fmt.Errorf("the booster %.40q is not supported: train with booster=gbtree", l.Booster.Name)
	case len(l.Booster.Dropped)+len(l.Booster.Model.Dropped) > 0:
		return errors.New("trees with dropout (dart) are not supported: train with booster=gbtree and no rate_drop")
	case l.Shape.Classes > 1 || l.Shape.Targets > 1:
		return fmt.Errorf("the model has %d outputs: only models with one output are supported", max(l.Shape.Classes, l.Shape.Targets))
	case lightGBMObjectives[l.Objective.Name] == "":
		return fmt.Errorf("the objective %.40q is not supported: use binary:logistic or a regression objective", l.Objective.Name)
	case l.Shape.Features < 1 || l.Shape.Features > maxFeatures:
		return fmt.Errorf("num_feature is %d: it must be 1 to %d", l.Shape.Features, maxFeatures)
	case len(l.Names) > 0 && len(l.Names) != l.Shape.Features:
		return fmt.Errorf("there are %d names for %d features", len(l.Names), l.Shape.Features)
	case len(l.Booster.Model.Trees) > maxTrees:
		return errTooManyTrees
	}
	return nil
}

// baseMargin undoes the link on base_score, which XGBoost 3 puts in brackets.
func baseMargin(text string, link Link) (float64, error) {
	margin, err := strconv.ParseFloat(strings.Trim(text, "[]"), 32)
	if link == Sigmoid {
		margin = num.Logit(margin)
	}
	if link == Exp {
		margin = math.Log(margin)
	}
	if err != nil || !num.Finite(margin) {
		return 0, fmt.Errorf("base_score is %.40q, which the objective cannot give", text)
	}
	return margin, nil
}

// bestTrees returns the trees up to the end of the best round, or all of them if none is named.
func (l *xgbLearner) bestTrees() ([]json.RawMessage, error) {
	m, text := &l.Booster.Model, l.Attributes.BestIteration
	if text == "" {
		return m.Trees, nil
	}
	best, err := strconv.Atoi(text)
	end := (best + 1) * max(1, m.Shape.TreesPerRound) // XGBoost 1 does not list where rounds start
	if best >= 0 && best < len(m.RoundStarts)-1 {
		end = m.RoundStarts[best+1]
	}
	if err != nil || end < 1 || end > len(m.Trees) {
		return nil, fmt.Errorf("best_iteration is %.20q, which is not a round of the model's %d trees", text, len(m.Trees))
	}
	return m.Trees[:end], nil
}

func (l *xgbLearner) forest() ([]tree, error) {
	sources, err := l.bestTrees()
	if err != nil {
		return nil, err
	}
	forest := make([]tree, len(sources))
	for i, source := range sources {
		var x xgbTree
		err := json.Unmarshal(source, &x)
		if err == nil {
			forest[i], err = x.convert()
		}
		if err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
	}
	return forest, nil
}

func (x *xgbTree) convert() (tree, error) {
	n := len(x.Left)
	for _, length := range []int{len(x.Right), len(x.Features), len(x.Conditions), len(x.DefaultLeft), len(x.Gains), len(x.Hessians)} {
		if length != n {
			return tree{}, fmt.Errorf("one list has %d values and another %d", n, length)
		}
	}
	if len(x.Categories) > 0 {
		return tree{}, errCategorical
	}
	var t tree
	if _, err := x.copyInto(&t, 0, 0, make([]bool, n)); err != nil {
		return tree{}, err
	}
	// XGBoost's SHAP values weigh leaves by hessian, and LightGBM's by a whole count.
	total := math.SmallestNonzeroFloat32
	for _, l := range t.leaves {
		total += math.Abs(l.count)
	}
	for i := range t.leaves {
		t.leaves[i].count = math.Round(t.leaves[i].count / total * (1 << 30))
	}
	return t, nil
}

// copyInto walks down from a node, since the lists may still hold pruned ones.
func (x *xgbTree) copyInto(t *tree, at int32, depth int, seen []bool) (child, error) {
	switch {
	case at < 0 || int(at) >= len(seen):
		return 0, fmt.Errorf("node %d does not exist", at)
	case seen[at]:
		return 0, fmt.Errorf("node %d is reached twice", at)
	case depth > maxDepth:
		return 0, errTooDeep
	}
	seen[at] = true
	if x.Left[at] == -1 {
		t.leaves = append(t.leaves, leaf{value: float64(x.Conditions[at]), count: float64(x.Hessians[at])})
		return leafChild(len(t.leaves) - 1), nil
	}
	i := len(t.nodes)
	t.nodes = append(t.nodes, node{
		feature: x.Features[at], threshold: lastBelow(x.Conditions[at]),
		gain: float64(x.Gains[at]), rule: nanRule(x.DefaultLeft[at] != 0),
	})
	left, err := x.copyInto(t, x.Left[at], depth+1, seen)
	if err != nil {
		return 0, err
	}
	right, err := x.copyInto(t, x.Right[at], depth+1, seen)
	t.nodes[i].left, t.nodes[i].right = left, right
	return child(i), err
}

// lastBelow returns the greatest float64 that rounds to a float32 below c.
// XGBoost tests float32(x) < c where LightGBM tests x <= threshold.
func lastBelow(c float32) float64 {
	mid := (float64(c) + float64(math.Nextafter32(c, float32(math.Inf(-1))))) / 2
	if float32(mid) < c {
		return mid
	}
	return math.Nextafter(mid, math.Inf(-1))
}
