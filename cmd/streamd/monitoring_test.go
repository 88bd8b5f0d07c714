//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// schemas are those of configs/schemas, with the subjects that they describe.
var schemas = []struct {
	name, subjects string
	message        any
}{
	{"lab-prediction", "streamd.predictions.lab.>", wire.LabPrediction{}},
	{"rig-prediction", "streamd.predictions.rig.>", wire.RigPrediction{}},
	{"catalog-prediction", "streamd.predictions.catalog.>", wire.CatalogPrediction{}},
	{"lab-status", "streamd.status.lab.>", wire.LabStatus{}},
	{"catalog-status", "streamd.status.catalog.>", wire.CatalogStatus{}},
	{"alert", "streamd.alerts.lab.>", wire.Alert{}},
	{"alert", "streamd.alerts.catalog.>", wire.Alert{}},
	{"features", "streamd.features.lab.>", nil},
	{"features", "streamd.features.catalog.>", nil},
	{"mark", "streamd.marks.>", wire.Mark{}},
	{"scope", "streamd.scope.>", wire.Scope{}},
}

// traffic is what a daemon has published.
type traffic struct {
	mu       sync.Mutex
	messages []*nats.Msg
}

func (r *traffic) on(subjects string) (bodies [][]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, msg := range r.messages {
		if server.SubjectMatchesFilter(msg.Subject, subjects) {
			bodies = append(bodies, msg.Data)
		}
	}
	return bodies
}

// busyDaemon returns a daemon that has published every kind of message, good and bad.
func busyDaemon(t *testing.T) (*process, *traffic) {
	t.Helper()
	daemon := serveWith(t, `
lab: {features: true, stale_after: 1h, alert: {raise: 100, clear: 200}}
regions: {chile: {features: true, alert: {raise: 0.001}}, japan: {}}`)
	conn, heard := natstest.Connect(t, daemon.natsURL), &traffic{}
	_, err := conn.Subscribe("streamd.>", func(msg *nats.Msg) {
		heard.mu.Lock()
		defer heard.mu.Unlock()
		heard.messages = append(heard.messages, msg)
	})
	check(t, err)

	now := time.Now()
	events, err := sim.Catalog(sim.DefaultCatalogConfig(now.AddDate(-4, 0, 0), now))
	check(t, err)
	natstest.Ask[wire.EventsAck](t, conn, "streamd.events.chile", format.Marshal(catalog.Batch{Events: events, Heartbeat: now}))
	samples := simulatedSamples(t, 2)
	natstest.Ask[wire.Ack](t, conn, "streamd.samples.r.flat", make([]byte, len(samples)))
	natstest.Ask[wire.Ack](t, conn, "streamd.samples.r.flat", []byte("odd"))
	natstest.Ask[wire.Ack](t, conn, "streamd.samples.r.c", samples)
	check(t, conn.Publish("streamd.failures.r", []byte(`{"index":400000}`)))
	natstest.Eventually(t, "a picture", func() bool {
		natstest.Ask[wire.Ack](t, conn, "streamd.api.watch.lab.r.c", nil)
		natstest.Ask[wire.Ack](t, conn, "streamd.samples.r.c", samples)
		return len(heard.on("streamd.scope.>")) > 0
	})
	for _, s := range schemas {
		natstest.Eventually(t, s.subjects, func() bool { return len(heard.on(s.subjects)) > 0 })
	}
	return daemon, heard
}

func TestConfigsSuitARealDaemon(t *testing.T) {
	daemon, heard := busyDaemon(t)
	t.Run("schemas", func(t *testing.T) { checkSchemas(t, heard) })
	t.Run("telegraf", func(t *testing.T) { checkTelegraf(t, heard) })
	t.Run("metrics", func(t *testing.T) {
		page := daemon.page("/metrics")
		text := repositoryFile(t, "configs/grafana/streamd.json") + repositoryFile(t, "configs/prometheus/alerts.yml") + repositoryFile(t, "docs/monitoring.md")
		for _, name := range regexp.MustCompile(`streamd_(ready|(lab|catalog|store|process)_\w+)`).FindAllString(text, -1) {
			// These wait for a live forecast's horizon to close, and for whole cycles of a rig.
			late := map[string]bool{"streamd_catalog_live_brier_skill": true, "streamd_lab_recent_error_seconds": true, "streamd_lab_clock_error_seconds": true}
			if !strings.Contains(page, "# TYPE "+name+" ") && !late[name] {
				t.Errorf("the daemon has no metric %s", name)
			}
		}
	})
}

func compileSchema(t *testing.T, name string) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(testenv.Root(), "configs", "schemas", name+".json"))
	check(t, err)
	return schema
}

func checkSchemas(t *testing.T, heard *traffic) {
	for _, s := range schemas {
		schema := compileSchema(t, s.name)
		for _, body := range heard.on(s.subjects) {
			message, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
			check(t, err)
			if err := schema.Validate(message); err != nil {
				t.Fatalf("%s: %v", body, err)
			}
			if message.(map[string]any)["nested"] = []any{}; schema.Validate(message) == nil {
				t.Fatalf("%s takes an array", s.name)
			}
		}
	}
}

func TestSchemasNameEveryKey(t *testing.T) {
	for _, s := range schemas {
		if s.message == nil {
			continue
		}
		var keys []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(s.message)) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
				keys = append(keys, key)
			}
		}
		schema := compileSchema(t, s.name)
		described := slices.AppendSeq(slices.Collect(maps.Keys(schema.Properties)), maps.Keys(schema.Ref.Properties))
		slices.Sort(keys)
		if slices.Sort(described); !slices.Equal(described, keys) {
			t.Errorf("%s describes %v, and the message has %v", s.name, described, keys)
		}
	}
}

// checkTelegraf does with real messages what the JSON parser's documentation says that it does.
func checkTelegraf(t *testing.T, heard *traffic) {
	var settings struct {
		Inputs map[string][]struct {
			Subjects   []string
			TimeKey    string   `toml:"json_time_key"`
			TimeFormat string   `toml:"json_time_format"`
			Tags       []string `toml:"tag_keys"`
			Strings    []string `toml:"json_string_fields"`
		}
	}
	_, err := toml.Decode(repositoryFile(t, "configs/telegraf/streamd.conf"), &settings)
	check(t, err)
	if len(settings.Inputs["nats_consumer"]) == 0 {
		t.Fatal("no inputs")
	}
	for _, input := range settings.Inputs["nats_consumer"] {
		seen := map[string]any{}
		for _, body := range heard.on(input.Subjects[0]) {
			check(t, json.Unmarshal(body, &seen))
			_, err := time.Parse(input.TimeFormat, fmt.Sprint(seen[input.TimeKey]))
			check(t, err)
		}
		for _, key := range slices.Concat(input.Tags, input.Strings) {
			if seen[key] == nil {
				t.Errorf("no message on %s has the key %s", input.Subjects[0], key)
			}
		}
	}
}

func TestPromtoolAcceptsTheRulesAndGrafanasQueries(t *testing.T) {
	promtool := func(args ...string) {
		command := exec.CommandContext(t.Context(), testenv.Program(t, "promtool"), args...)
		command.Dir = filepath.Join(testenv.Root(), "configs", "prometheus")
		outputOf(t, command)
	}
	promtool("check", "config", "prometheus.yml")
	promtool("test", "rules", "alerts_test.yml")

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal([]byte(repositoryFile(t, "configs/grafana/streamd.json")), &dashboard))
	rules, variables := "groups:\n- name: grafana\n  rules:\n", strings.NewReplacer("$rig", ".*", "$__rate_interval", "1m")
	for i, panel := range dashboard.Panels {
		for j, target := range panel.Targets {
			rules += fmt.Sprintf("  - {record: panel%d_%d, expr: %q}\n", i, j, variables.Replace(target.Expr))
		}
	}
	path := filepath.Join(t.TempDir(), "grafana.yml")
	check(t, os.WriteFile(path, []byte(rules), 0o600))
	promtool("check", "rules", path)
}
