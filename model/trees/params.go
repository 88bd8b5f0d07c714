package trees

import (
	"cmp"
	"fmt"
	"math"
)

// Params are the settings of one training run. Start from [LightGBMDefaults]
// or [XGBoostDefaults].
type Params struct {
	Loss  Loss    `json:"loss"`
	FairC float64 `json:"fair_c,omitempty"` // the error at which the Fair loss turns from square to linear

	Rounds       int     `json:"rounds"` // one tree each
	LearningRate float64 `json:"learning_rate"`

	// A tree splits its best leaf until it meets a limit. Either may be 0, for none.
	MaxLeaves int `json:"max_leaves,omitempty"`
	MaxDepth  int `json:"max_depth,omitempty"`
	// MinRowsInLeaf is the least number of rows in a leaf. As in LightGBM, that number is
	// estimated from the leaf's share of its parent's hessian.
	// It is exact when all rows have the same hessian.
	MinRowsInLeaf  int     `json:"min_rows_in_leaf,omitempty"`
	MinChildWeight float64 `json:"min_child_weight,omitempty"` // the least sum of hessians in a leaf
	Gamma          float64 `json:"gamma,omitempty"`            // the gain that a split must exceed
	Lambda         float64 `json:"lambda,omitempty"`           // L2 penalty on leaf values

	FeatureFraction float64 `json:"feature_fraction"` // share of the features drawn for each tree (colsample_bytree)
	Subsample       float64 `json:"subsample"`        // probability that a row is drawn for each tree (bagging)
	Seed            uint64  `json:"seed"`

	MaxBins int `json:"max_bins"` // for each feature; read when the data is binned
	Threads int `json:"-"`        // 0 uses every core

	// EarlyStopping ends the run after this many rounds without a better
	// validation score, and keeps the trees up to the best. 0 turns it off.
	EarlyStopping int `json:"early_stopping,omitempty"`
	// Metric is the loss that History holds and that stops the run. Empty means Loss.
	Metric Loss `json:"metric,omitempty"`
	// TrainCurve asks for History.Train, which costs a pass over the rows each round.
	TrainCurve bool `json:"-"`
	// Watch, if set, is called after each round with the number of trees so far
	// and the validation rows' margins, which it must not change or keep.
	Watch func(trees int, margins []float64) `json:"-"`
}

// LightGBMDefaults returns LightGBM's default settings, for the L2 loss.
func LightGBMDefaults() Params {
	return Params{
		Loss: L2, FairC: 1, Rounds: 100, LearningRate: 0.1,
		MaxLeaves: 31, MinRowsInLeaf: 20, MinChildWeight: 1e-3,
		FeatureFraction: 1, Subsample: 1, MaxBins: 255,
	}
}

// XGBoostDefaults returns the default settings of XGBoost's regressor, for the L2 loss.
func XGBoostDefaults() Params {
	return Params{
		Loss: L2, FairC: 1, Rounds: 100, LearningRate: 0.3,
		MaxDepth: 6, MinChildWeight: 1, Lambda: 1,
		FeatureFraction: 1, Subsample: 1, MaxBins: 256,
	}
}

func (p *Params) metric() Loss { return cmp.Or(p.Metric, p.Loss) }

func (p *Params) check() error {
	const losses, share, size = "l2, l1, fair or logistic", "above 0 and at most 1", "0 or more"
	isShare := func(v float64) bool { return v > 0 && v <= 1 }
	isSize := func(v float64) bool { return v >= 0 && !math.IsInf(v, 1) }
	for _, rule := range []struct {
		name  string
		value any
		ok    bool
		want  string
	}{
		{"Loss", p.Loss, objectiveOf[p.Loss] != "", losses},
		{"Metric", p.Metric, objectiveOf[p.metric()] != "", losses},
		{"Metric", p.Metric, (p.metric() == Logistic) == (p.Loss == Logistic), "logistic if and only if Loss is logistic"},
		{"FairC", p.FairC, p.Loss != Fair && p.Metric != Fair || p.FairC > 0 && isSize(p.FairC), "above 0"},
		{"Rounds", p.Rounds, p.Rounds >= 1 && p.Rounds <= maxTrees, fmt.Sprint("1 to ", maxTrees)},
		{"LearningRate", p.LearningRate, isShare(p.LearningRate), share},
		{"MaxLeaves", p.MaxLeaves, p.MaxLeaves == 0 || p.MaxLeaves >= 2, "0, or 2 or more"},
		{"MaxDepth", p.MaxDepth, p.MaxDepth >= 0 && p.MaxDepth <= maxDepth, fmt.Sprint("0 to ", maxDepth)},
		{"MinRowsInLeaf", p.MinRowsInLeaf, p.MinRowsInLeaf >= 0, size},
		{"MinChildWeight", p.MinChildWeight, isSize(p.MinChildWeight), size},
		{"Gamma", p.Gamma, isSize(p.Gamma), size},
		{"Lambda", p.Lambda, isSize(p.Lambda), size},
		{"FeatureFraction", p.FeatureFraction, isShare(p.FeatureFraction), share},
		{"Subsample", p.Subsample, isShare(p.Subsample), share},
		{"EarlyStopping", p.EarlyStopping, p.EarlyStopping >= 0, size},
	} {
		if !rule.ok {
			return fmt.Errorf("%s is %#v: it must be %s", rule.name, rule.value, rule.want)
		}
	}
	return nil
}
