package forecastreport_test

import (
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/report/forecastreport"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast/forecasttrain"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPageHoldsEveryChart(t *testing.T) {
	from := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	batch := catalog.Batch{Events: must(sim.Catalog(sim.DefaultCatalogConfig(from, from.AddDate(5, 0, 0))))}
	bundle := must(builtin.Open("chile"))
	data := forecasttrain.NewData("simulated", must(catalog.Load(bundle.Catalog.Region, batch.Events)), batch)
	evaluation := must(forecasttrain.Evaluate(t.Context(), bundle, data, from))

	var html strings.Builder
	if err := must(forecastreport.Page(evaluation, batch)).Write(&html); err != nil {
		t.Fatal(err)
	}
	auc, _, _ := strings.Cut(evaluation.Scores.PerDay.Served.AUC.String(), " ")
	for _, want := range []string{
		"Magnitude and frequency", "ROC, per day", "Reliability", "Importance", "Probability of M5",
		"<main>\n<section class=\"verdict", "<dfn>Brier skill</dfn>", model.ForecastCaveat, auc + " <span>(",
	} {
		if !strings.Contains(html.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
