package main

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

func TestForecastUsesOnlyTheEventsUpToItsTimeAndAgreesWithPredict(t *testing.T) {
	events := simulatedCatalogFile(t, "events.csv", "--from", "2020")
	days := decodeForecasts(t, mustRun(t, "predict", "catalog", events, "--model", "chile", "--daily"))
	want := days[len(days)/2]
	args := []string{"forecast", events, "--model", "chile", "--at", want.Time.Format("2006-01-02")}

	var sum float64
	for line := range strings.Lines(mustRun(t, append(args, "--format", "csep-grid", "--cell", "0.5")...)) {
		rate, _ := strconv.ParseFloat(strings.Fields(line)[8], 64)
		sum += rate
	}
	if math.Abs(sum / *want.Expected - 1) > 1e-5 {
		t.Errorf("the grid holds %g events, and predict expects %g", sum, *want.Expected)
	}
	if text := mustRun(t, append(args, "--days", "2", "--magnitude", "6")...); !strings.Contains(text, "M6+ within 2 days") || !strings.Contains(text, "not a public warning") {
		t.Errorf("the summary is:\n%s", text)
	}
	// Nearly all of these catalogues are empty.
	if text := mustRun(t, append(args, "--format", "csep-catalogs", "--magnitude", "8", "--days", "1", "--simulations", "3")...); !strings.HasSuffix(text, "\n,,,,,2,\n") {
		t.Errorf("the catalogues are:\n%s", text)
	}
}

func TestForecastNamesWhatIsWrong(t *testing.T) {
	events := simulatedCatalogFile(t, "events.csv", "--from", "2023")
	for want, flags := range map[string][]string{
		"outside its area":      {"--model", "japan"},
		"every event is later":  {"--at", "2001"},
		"needs more history":    {"--at", "2023-01-20"},
		"must be from Mc":       {"--magnitude", "2"},
		"the horizon is 0 days": {"--days", "0"},
		"--cell: ":              {"--format", "geojson", "--cell", "0"},
		"number of simulations": {"--format", "csep-catalogs", "--simulations", "0"},
	} {
		if stdout, _, err := streamd(t, append([]string{"forecast", events, "--model", "chile"}, flags...)...); err == nil || !strings.Contains(err.Error(), want) || stdout != "" {
			t.Errorf("%v: got %v, want an error with %q", flags, err, want)
		}
	}
}
