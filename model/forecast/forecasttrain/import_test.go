package forecasttrain

import (
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/trees"
)

// memorised returns trees that have learnt d by heart, from unnamed features.
func memorised(t *testing.T, d *Data, loss trees.Loss, features int) *trees.Model {
	t.Helper()
	names, _ := forecast.FeatureSet("ssf")
	table, err := newTable(t.Context(), d, 15, 50, 50, names[:features])
	if err != nil {
		t.Fatal(err)
	}
	rows := table.events(d.ask(5, 15), 0)
	p := trees.XGBoostDefaults()
	p.Loss, p.Rounds = loss, 20
	m, _, err := trees.Train(trees.Data{X: rows.X, Y: rows.Y}, nil, p)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestImportedTreesEarnWeightOnlyAfterTheirTrainingData(t *testing.T) {
	d := dataOf(t, anyM4, simulate(t, 2000, 2008, nil))
	in := Imported{Trees: memorised(t, d, trees.Logistic, 60), Window: 50}
	for trainedTo, weighs := range map[time.Time]bool{{}: false, year(2008): false, year(2000): true} {
		in.TrainedTo = trainedTo
		b, err := Import(t.Context(), d, defaultConfig().Target, in)
		if err != nil {
			t.Fatal(err)
		}
		if w := b.Catalog.TreesTerm.Weight; w > 0 != weighs || b.Catalog.Features[0] != "t_days" {
			t.Errorf("trained to %s: the weight is %g, and the first feature %s", trainedTo, w, b.Catalog.Features[0])
		}
	}
}

func TestImportRefusesTreesThatItCannotServe(t *testing.T) {
	d := dataOf(t, anyM4, simulate(t, 2000, 2003, nil))
	for want, m := range map[string]*trees.Model{
		"binary:logistic":    memorised(t, d, trees.L2, 60),
		"7 unnamed features": memorised(t, d, trees.Logistic, 7),
	} {
		if _, err := Import(t.Context(), d, defaultConfig().Target, Imported{Trees: m, Window: 50}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
