package main

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/wire"
)

func simulatedCatalogFile(t *testing.T, name string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	mustRun(t, append([]string{"simulate", "catalog", "--out", path, "--from", "2012", "--to", "2024"}, flags...)...)
	return path
}

func decodeForecasts(t *testing.T, lines string) (forecasts []wire.CatalogPrediction) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var p wire.CatalogPrediction
		if err := json.Unmarshal([]byte(line), &p); err != nil {
			t.Fatal(err)
		}
		forecasts = append(forecasts, p)
	}
	return forecasts
}

// dailySkillOf works out the daily Brier skill from a --held-out file.
func dailySkillOf(t *testing.T, path string) float64 {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var served, base float64
	for _, row := range rows[1:] {
		value := map[string]float64{}
		for i, name := range rows[0] {
			value[name], _ = strconv.ParseFloat(row[i], 64)
		}
		if row[1] == "day" {
			miss, baseMiss := value["probability"]-value["label"], value["base_rate"]-value["label"]
			served, base = served+miss*miss, base+baseMiss*baseMiss
		}
	}
	return 1 - served/base
}

func TestTrainEvaluateAndPredictOnASimulatedCatalogue(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a model")
	}
	events, dir := simulatedCatalogFile(t, "events.csv"), t.TempDir()
	bundle := filepath.Join(dir, "fault.zip")
	for _, args := range [][]string{
		{"train", "catalog", events, "--circle=-34,-71,400", "--to", "2021", "--out", bundle},
		{"evaluate", "catalog", events, "--model", bundle},
	} {
		heldOut := filepath.Join(t.TempDir(), "held-out.csv")
		var out struct {
			Model    string
			Region   catalog.Region
			InSample bool `json:"in_sample"`
			Scores   model.CatalogScores
		}
		if err := json.Unmarshal([]byte(mustRun(t, append(args, "--json", "--held-out", heldOut)...)), &out); err != nil {
			t.Fatal(err)
		}
		if out.Model != "fault" || out.Region.Mc != 4 || out.Region.Circle == nil || out.InSample || (out.Scores.From.Year() >= 2021) != (args[0] == "evaluate") {
			t.Errorf("%s printed %+v", args[0], out)
		}
		if got, want := out.Scores.PerDay.Served.BrierSkill.Value, dailySkillOf(t, heldOut); math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: the skill is %g, and %g from the held-out file", args[0], got, want)
		}
	}
	if text := mustRun(t, "evaluate", "catalog", events, "--model", bundle, "--from", "2015"); !strings.Contains(text, "IN SAMPLE") || !strings.Contains(text, "x6 alone") {
		t.Errorf("evaluate printed:\n%s", text)
	}
	forecasts := decodeForecasts(t, mustRun(t, "predict", "catalog", events, "--model", bundle))
	if last := forecasts[len(forecasts)-1]; last.Status != wire.OK || last.Events != len(forecasts) || last.Time.Year() != 2023 {
		t.Errorf("the model's --to must not end its forecasts; the last of %d is %+v", len(forecasts), last)
	}
}

func TestPredictCatalogGivesTheSameFromEitherFormatAndOneADay(t *testing.T) {
	predict := func(name string, flags ...string) string {
		return mustRun(t, append([]string{"predict", "catalog", simulatedCatalogFile(t, name, "--from", "2021"), "--model", "chile"}, flags...)...)
	}
	if predict("events.csv") != predict("events.jsonl") {
		t.Error("CSV and JSON give different forecasts")
	}
	days := decodeForecasts(t, predict("events.csv", "--daily", "--region", "south"))
	if len(days) < 1000 || days[0].Status != wire.Warming || days[len(days)-1].Driver3 == "" {
		t.Fatalf("%d days, from %+v to %+v", len(days), days[0], days[len(days)-1])
	}
	for i, p := range days {
		if !p.Time.Equal(days[0].Time.AddDate(0, 0, i)) || p.Time.Hour() != 0 || p.Region != "south" {
			t.Fatalf("day %d is %+v", i, p)
		}
	}
}

func TestCatalogueCommandsNameWhatIsWrong(t *testing.T) {
	events := simulatedCatalogFile(t, "events.csv", "--from", "2023")
	out := filepath.Join(t.TempDir(), "m.zip")
	for want, args := range map[string][]string{
		"outside its area":   {"predict", "catalog", events, "--model", "japan"},
		"neither a file nor": {"predict", "catalog", events, "--model", "peru"},
		"nothing to score":   {"evaluate", "catalog", events, "--model", "chile", "--from", "2024"},
		"lower --mc":         {"train", "catalog", events, "--mc", "5.4", "--magnitude", "6", "--to", "2023-09-01", "--out", out},
		"cannot write":       {"train", "catalog", events, "--out", filepath.Join(out, "absent", "m.zip")},
		"grows for ever":     {"simulate", "catalog", "--out", out, "--k", "1"},
		"events.csv: ":       {"model", "import", "catalog", events, events, "--out", out},
	} {
		if _, _, err := streamd(t, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", args, err, want)
		}
	}
}

// The expected values are XGBoost's, from scripts/fixtures/import_catalog.py.
func TestImportedXGBoostGivesItsOwnProbabilitiesAndDrivers(t *testing.T) {
	const dir = "testdata/import_catalog/"
	answers, err := os.ReadFile(dir + "answers.json")
	if err != nil {
		t.Fatal(err)
	}
	var want struct {
		P      []float64 `json:"probabilities"`
		Driver []string  `json:"drivers"`
	}
	if err := json.Unmarshal(answers, &want); err != nil {
		t.Fatal(err)
	}
	bundle := filepath.Join(t.TempDir(), "m.zip")
	mustRun(t, "model", "import", "catalog", dir+"trees.json", dir+"simulated.csv", "--mc", "4", "--out", bundle)
	forecasts := decodeForecasts(t, mustRun(t, "predict", "catalog", dir+"simulated.csv", "--model", bundle))[50:]
	if len(forecasts) != len(want.P) {
		t.Fatalf("%d forecasts for %d rows", len(forecasts), len(want.P))
	}
	for i, p := range forecasts {
		if math.Abs(*p.TreesProbability-want.P[i]) > 1e-6 || p.Driver1 != want.Driver[i] || math.Abs(*p.Probability-*p.RateProbability) > 1e-6 {
			t.Fatalf("row %d: trees %g, driver %s, served %g, rate %g; XGBoost gives %g and %s",
				i, *p.TreesProbability, p.Driver1, *p.Probability, *p.RateProbability, want.P[i], want.Driver[i])
		}
	}
}
