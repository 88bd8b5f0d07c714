package trees

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/labquake/streamd/internal/testenv"
)

// The expected values here are those of LightGBM 4.7.0 and XGBoost 3.4.2,
// stored by scripts/fixtures/trees.py.

var update = flag.Bool("update", false, "write testdata/ours.txt anew")

func TestHeldOutErrorIsWithinTwoPercentOfThePeers(t *testing.T) {
	var cases []struct {
		Peer     string
		Params   json.RawMessage
		Weighted bool
		Error    float64
	}
	decode(t, readFixture(t, "errors.json"), &cases)
	if testing.Short() {
		cases = cases[len(cases)-1:]
	}
	for _, c := range cases {
		p := map[string]Params{"lightgbm": LightGBMDefaults(), "xgboost": XGBoostDefaults()}[c.Peer]
		decode(t, c.Params, &p)
		test := unweighted(simulate(100, 5000, 10, p.Loss))
		const seeds = 3
		ours := 0.0
		for p.Seed = range uint64(seeds) {
			train := simulate(p.Seed, 4000, 10, p.Loss)
			if !c.Weighted {
				train.Weight = nil
			}
			_, history := mustTrain(t, train, &test, p)
			ours += history.Valid[p.Rounds-1] / seeds
		}
		t.Logf("%+.2f%% against %s with %s", 100*(ours/c.Error-1), c.Peer, c.Params)
		near(t, "that ratio", ours/c.Error, 1, 0.02)
	}
}

type answers struct {
	File                 string
	Rows                 [][]string
	Margins, Predictions []float64
	Contributions        [][]float64
}

func (a *answers) check(t *testing.T, m *Model, tolerance float64) {
	t.Helper()
	if len(a.Rows) == 0 || len(a.Contributions) == 0 {
		t.Fatal("there are no answers to compare")
	}
	for i, words := range a.Rows {
		x := make([]float64, len(words))
		for f, word := range words {
			x[f], _ = strconv.ParseFloat(word, 64)
		}
		near(t, fmt.Sprint("margin ", i), m.Margin(x), a.Margins[i], tolerance)
		near(t, fmt.Sprint("prediction ", i), m.Predict(x), a.Predictions[i], tolerance)
		if i < len(a.Contributions) {
			for f, got := range contributions(m, x) {
				near(t, fmt.Sprintf("row %d, contribution %d", i, f), got, a.Contributions[i][f], tolerance)
			}
		}
	}
}

func TestModelsAnswerAsThePeersDo(t *testing.T) {
	var cases []answers
	decode(t, readFixture(t, "answers.json"), &cases)
	for _, c := range cases {
		t.Run(c.File, func(t *testing.T) {
			tolerance := 1e-9
			if filepath.Ext(c.File) == ".json" {
				tolerance = 1e-5 // XGBoost adds in float32
			}
			m, err := parserFor(c.File)(readFixture(t, c.File))
			if err != nil {
				t.Fatal(err)
			}
			c.check(t, m, tolerance)
			if m, err = ParseLightGBM(m.Text()); err != nil {
				t.Fatal(err)
			}
			c.check(t, m, tolerance)
		})
	}
}

func TestTreesAfterTheBestRoundAreCounted(t *testing.T) {
	file := readFixture(t, "xgboost_booster.json")
	for name, c := range map[string]struct {
		without string
		dropped int
	}{
		"as saved":               {"no such key", 4}, // two rounds of patience, of two trees each
		"as XGBoost 1 saves it":  {"iteration_indptr", 4},
		"with no best iteration": {"best_iteration", 0},
	} {
		m, err := ParseXGBoost(bytes.Replace(file, []byte(c.without), []byte("other"), 1))
		if err != nil || m.Dropped() != c.dropped {
			t.Errorf("%s: got %+v (%v), want %d trees dropped", name, m, err, c.dropped)
		}
	}
}

// awkwardModel has names that LightGBM cannot hold, an infinite threshold and a tree of one leaf.
func awkwardModel(t *testing.T, loss Loss, rounds int) *Model {
	d := simulate(1, 1000, 10, loss)
	d.Names = []string{`agg__f_agg_"mean"__isabs_True`, "cwt__widths_(2, 5, 10, 20)", "a=b", "100%+", "Tree=0", "x\ny", "µ[0]", "{:}", "a b", "a_b"}
	for i, row := range d.X {
		if d.Y[i] > 20 {
			row[9] = math.NaN()
		}
	}
	p := LightGBMDefaults()
	p.Loss, p.Rounds, p.MaxLeaves, p.Subsample = loss, rounds, 12, 0.8
	grown, _ := mustTrain(t, d, nil, p)
	p.Rounds, p.Gamma = 1, 1e9
	stump, _ := mustTrain(t, d, nil, p)
	return Average(grown, stump)
}

// LightGBM's answers for ours.txt are checked above. This shows that we still write that text.
func TestStoredTextIsWhatWeWrite(t *testing.T) {
	if *update {
		if err := os.WriteFile("testdata/ours.txt", awkwardModel(t, Fair, 4).Text(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored := readFixture(t, "ours.txt")
	m, err := ParseLightGBM(stored)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(m.Text(), stored) {
		t.Error("the text has changed: run scripts/fixtures/trees.py")
	}
	if want := awkwardModel(t, Fair, 1).Names(); !slices.Equal(m.Names(), want) {
		t.Errorf("the names are %q, want %q", m.Names(), want)
	}
}

const askLightGBM = `
import json, sys, lightgbm, numpy
jobs = json.load(sys.stdin)
for job in jobs:
    model = lightgbm.Booster(model_str=job["File"])
    x = numpy.array(job["Rows"], dtype=float)
    for key, option in ("Margins", "raw_score"), ("Predictions", ""), ("Contributions", "pred_contrib"):
        job[key] = model.predict(x, num_threads=1, **({option: True} if option else {})).tolist()
json.dump(jobs, sys.stdout)
`

func TestLiveLightGBMLoadsOurText(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Python")
	}
	python := testenv.Python(t, "lightgbm")
	var rows [][]string
	for i, x := range simulate(2, 200, 10, L2).X {
		x[i%10] = []float64{math.NaN(), 0, math.Inf(1), math.Inf(-1), x[i%10]}[i/10%5]
		rows = append(rows, strings.Fields(strings.Trim(fmt.Sprint(x), "[]")))
	}
	var (
		models []*Model
		jobs   []answers
	)
	for _, loss := range allLosses {
		m := awkwardModel(t, loss, 30)
		models, jobs = append(models, m), append(jobs, answers{File: string(m.Text()), Rows: rows})
	}
	input, err := json.Marshal(jobs)
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), python, "-c", askLightGBM)
	command.Stdin, command.Stderr = bytes.NewReader(input), t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	decode(t, output, &jobs)
	for i, m := range models {
		jobs[i].check(t, m, 1e-9)
	}
}
