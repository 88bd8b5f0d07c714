package history

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func newStore(t *testing.T) *store.Store {
	t.Helper()
	conn := natstest.Connect(t, natstest.Start(t).ClientURL())
	s, err := store.New(conn, wire.DefaultPrefix, config.Storage{EventsMiB: 1, ForecastsMiB: 1, HistoryMiB: 1}, func() error { return nil })
	must(t, err)
	_, err = s.Ensure(t.Context())
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failOn(t *testing.T) func(error) { return func(err error) { t.Error(err) } }

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-3 }
