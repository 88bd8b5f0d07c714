package trees

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

const smallText = `tree
version=v4
num_class=1
num_tree_per_iteration=1
max_feature_idx=1
objective=regression
feature_names=a 50%
tree_sizes=1

Tree=0
num_leaves=3
split_feature=0 1
split_gain=2 1
threshold=0.5 1.5
decision_type=2 8
left_child=1 -1
right_child=-2 -3
leaf_value=10 20 30
leaf_count=1 2 3

end of trees
`

const smallJSON = `{"learner":{"attributes":{},"feature_names":["a","b"],"objective":{"name":"binary:logistic"},
"learner_model_param":{"base_score":"5E-1","num_class":"0","num_feature":"2"},
"gradient_booster":{"name":"gbtree","model":{"trees":[{"left_children":[1,-1,-1],"right_children":[2,-1,-1],
"split_indices":[1,0,0],"split_conditions":[0.5,-1,1],"default_left":[1,0,0],"loss_changes":[1,0,0],"sum_hessian":[3,1,2]}]}}}}`

func TestModelsThatWouldAnswerWronglyAreRefused(t *testing.T) {
	for name, cause := range map[string]string{
		"linear.txt": "linear_tree", "sqrt.txt": "reg_sqrt", "forest.txt": "random forests",
		"classes.txt": "one output", "sigmoid.txt": "sigmoid:2",
		"dart.json": "dart", "linear.json": "gblinear", "classes.json": "3 outputs",
		"quantiles.json": "2 outputs", "categorical.json": "categorical",
	} {
		_, err := parserFor(name)(readFixture(t, "refused/"+name))
		wantError(t, err, cause)
	}
}

func TestDamagedLightGBMText(t *testing.T) {
	for _, c := range [][3]string{
		{"tree\nv", "{\nv", "save_model"},
		{"end of trees", "", "cut off"},
		{"v4", "v5", `"v5"`},
		{"objective=regression", "objective=custom", `"custom"`},
		{"tree_sizes=1", "tree_sizes=1 1", "tree_sizes has more than 1"},
		{"a 50%", "a a", "two features"},
		{"max_feature_idx=1", "max_feature_idx=999999999", "max_feature_idx"},
		{"num_leaves=3", "num_leaves=999999999", "limit of 2000000 leaves"},
		{"num_leaves=3", "num_leaves=3\nnum_leaves=2", "given twice"},
		{"10 20 30", "10 20", "tree 0: leaf_value has 2 values, not 3"},
		{"10 20 30", "10 2,0 30", `bad value "2,0"`},
		{"10 20 30", "10 nan 30", "leaf 1 has the value NaN"},
		{"1 2 3", "1 -2 3", "the count -2"},
		{"0.5 1.5", "0.5 nan", "threshold NaN"},
		{"feature=0 1", "feature=0 2", "splits on feature 2"},
		{"type=2 8", "type=2 1", "categorical"},
		{"type=2 8", "type=2 12", "decision type 12"},
		{"left_child=1 -1", "left_child=1 0", "reached twice"},
		{"left_child=1 -1", "left_child=2 -1", "does not exist"},
		{"left_child=1 -1", "left_child=1 -4", "does not exist"},
		{"left_child=1 -1", "left_child=-1 1", "cannot be reached"},
	} {
		_, err := ParseLightGBM([]byte(strings.Replace(smallText, c[0], c[1], 1)))
		wantError(t, err, c[2])
	}
}

func TestDamagedXGBoostJSON(t *testing.T) {
	for _, c := range [][3]string{
		{`{"learner"`, "{L\x00\x00", "ends in .json"},
		{"learner", "nodeid", `no "learner"`},
		{smallJSON, `[{"nodeid":0,"leaf":0.5}]`, "dump_model"},
		{"binary:logistic", "rank:ndcg", `"rank:ndcg"`},
		{"5E-1", "[1E0]", "base_score"},
		{`["a","b"]`, `["a"]`, "1 names for 2 features"},
		{`"attributes":{}`, `"attributes":{"best_iteration":"7","scikit_learn":"{}"}`, "best_iteration"},
		{"[1,-1,-1]", "[0,-1,-1]", "reached twice"},
		{"[2,-1,-1]", "[3,-1,-1]", "node 3 does not exist"},
		{"[3,1,2]", "[3,1]", "another 2"},
		{`indices":[1`, `indices":[2`, "splits on feature 2"},
	} {
		_, err := ParseXGBoost([]byte(strings.Replace(smallJSON, c[0], c[1], 1)))
		wantError(t, err, c[2])
	}
}

func TestFilesFromWindowsEditorsLoad(t *testing.T) {
	for name, text := range map[string]string{"a.txt": smallText, "a.json": smallJSON} {
		want, err := parserFor(name)([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		got, err := parserFor(name)([]byte("\ufeff" + strings.ReplaceAll(text, "\n", " \r\n\r\n")))
		if err != nil || !bytes.Equal(got.Text(), want.Text()) {
			t.Errorf("%s changed (%v)", name, err)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	chain := tree{leaves: []leaf{{count: 1}}}
	for i := range maxDepth + 1 {
		chain.nodes = append(chain.nodes, node{left: leafChild(i), right: child(i + 1)})
		chain.leaves = append(chain.leaves, leaf{count: 1})
	}
	chain.nodes[maxDepth].right = leafChild(maxDepth + 1)
	_, err := ParseLightGBM(newModel([]tree{chain}, []string{"a"}, "regression").Text())
	wantError(t, err, "depth is over")
}

func TestXGBoostThresholdsAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 100_000 {
		c := float32(math.Ldexp(r.NormFloat64(), r.IntN(260)-150))
		if i%2 == 0 {
			c = float32(i/2 - 1000)
		}
		if last := lastBelow(c); float32(last) >= c || float32(math.Nextafter(last, math.Inf(1))) < c {
			t.Fatalf("%v is not the last value below %v", last, c)
		}
	}
}

// fuzzParser requires that whatever is accepted can be served, explained and stored.
func fuzzParser(f *testing.F, parse func([]byte) (*Model, error), seed string) {
	f.Add([]byte(seed), 0.5)
	f.Fuzz(func(t *testing.T, data []byte, value float64) {
		m, err := parse(data)
		if err != nil {
			return
		}
		again, err := ParseLightGBM(m.Text())
		if err != nil {
			t.Fatal(err)
		}
		x := make([]float64, len(m.names))
		x[0], x[len(x)-1] = math.NaN(), value
		near(t, "the stored model's margin", again.Margin(x), m.Margin(x), 0)
		for _, part := range contributions(m, x) {
			if math.IsNaN(part) {
				t.Fatal("a contribution is NaN")
			}
		}
	})
}

func FuzzParseLightGBM(f *testing.F) { fuzzParser(f, ParseLightGBM, smallText) }
func FuzzParseXGBoost(f *testing.F)  { fuzzParser(f, ParseXGBoost, smallJSON) }
