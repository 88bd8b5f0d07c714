package config

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func load(t *testing.T, text string, o Overrides) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "streamd.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, o, []string{"lanl", "lanl-mel", "chile", "japan"})
}

func mustLoad(t *testing.T, text string, o Overrides) Config {
	t.Helper()
	c, err := load(t, text, o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func printed(t testing.TB, c Config) string {
	t.Helper()
	text, err := yaml.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestCommentedFileStatesEveryDefault(t *testing.T) {
	text, err := os.ReadFile("../../configs/streamd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want := printed(t, Default())
	if got := printed(t, mustLoad(t, string(text), Overrides{Data: "streamd-data"})); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for line := range strings.Lines(want) {
		if key, _, _ := strings.Cut(strings.TrimSpace(line), ":"); !strings.Contains(string(text), key+":") {
			t.Errorf("the file lacks the key %s", key)
		}
	}
}

func TestRigsAndRegionsInheritAndFlagsWin(t *testing.T) {
	c := mustLoad(t, `
listen: 127.0.0.1:5000
http: off
lab: {hop: 75000, model: lanl, alert: {raise: 2}}
rigs:
  plain:
  own: {model: models/own.zip, join_gap: 0, rate: 5e6, alert: {clear: 9}}
regions:
  peru: {model: /models/peru.zip, feed: usgs}
`, Overrides{Listen: "127.0.0.1:6000", Model: "flag.zip"})

	if !reflect.DeepEqual(c.Rig("plain"), c.Rig("unlisted")) || c.Rig("plain").Model != "flag.zip" {
		t.Errorf("a rig with no settings has %+v", c.Rig("plain"))
	}
	own := c.Rig("own")
	if own.Hop != 75000 || own.JoinGap != 0 || own.Rate != 5e6 || own.Alert != (Alert{Raise: 2, Clear: 9}) {
		t.Errorf("got %+v", own)
	}
	if own.Model != filepath.Join(filepath.Dir(c.Data), "models", "own.zip") || !filepath.IsAbs(c.Data) {
		t.Errorf("the paths %s and %s are not relative to the file", own.Model, c.Data)
	}
	if peru := c.Regions["peru"]; len(c.Regions) != 1 || peru.Feed != "usgs" || peru.Poll != DefaultRegion("").Poll {
		t.Errorf("got the regions %+v", c.Regions)
	}
	if c.Listen != "127.0.0.1:6000" || c.HTTP != Off {
		t.Errorf("got listen %s and http %s", c.Listen, c.HTTP)
	}
}

func TestFileNamedLikeABuiltinModelStaysAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("streamd.yaml", []byte("lab: {model: ./lanl}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if c, err := Load("streamd.yaml", Overrides{}, []string{"lanl"}); err != nil || filepath.ToSlash(c.Lab.Model) != "./lanl" {
		t.Errorf("got the model %q, %v", c.Lab.Model, err)
	}
}

func TestClientsLoginDoesNotStopTheEmbeddedServer(t *testing.T) {
	exported := Overrides{Connection: Connection{User: "a", Password: "hush-hush"}}
	if c := mustLoad(t, "logins: [{user: a, password: hush-hush, role: admin}]", exported); c.NATS != (Connection{}) {
		t.Errorf("got %+v, want no outside login", c.NATS)
	}
	if _, err := load(t, "", exported); !errors.Is(err, ErrUnusedLogin) {
		t.Errorf("with no logins: got %v, want ErrUnusedLogin", err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"lisen: x":                           "line 1: lisen is an unknown key",
		"rigs:\n  a:\n    hops: 5":           "line 3: rigs.a.hops is an unknown key",
		"regions: {a: {alert: {up: 1}}}":     "regions.a.alert.up is an unknown key",
		"lab: {hop: 150 000}":                "line 1: lab.hop must be a whole number",
		"lab: {hop: 10}":                     `lab.hop is "10"`,
		"lab: {stale_after: 2}":              "lab.stale_after must be a time with its unit",
		"lab: {scale: .nan}":                 "lab.scale",
		"lab: {channels: [a, a]}":            "lab.channels",
		"lab: {alert: {raise: 5, clear: 4}}": "less than clear",
		"regions: {a: {alert: {raise: 50}}}": "probability under 1",
		"rigs: {a.b: {}}":                    `"a.b"`,
		"prefix: a.>":                        "prefix",
		"listen: 4222":                       "HOST:PORT",
		"listen: :4222":                      "without a login",
		"http: 0.0.0.0:80":                   "without a login",
		"http: a\nhttp: b":                   "line 2: http is given twice",
		"prefix: a\n---\nprefix: b":          "second YAML document",
		"lab:\n\thop: 5":                     "line 2",
		"nats: {token: hush-hush}":           "nats.url",
		"nats: {password:hush}":              "line 1: nats has an unknown key at column 8",
		"nats: {password: *hush}":            "in quotes",
		"regions: {a: {box: [1, x]}}":        "regions.a.box[1] must be a number",
		"regions: {a: {mc: low}}":            "regions.a.mc must be a number",
		"lab:\n  hop:\n    a: 1":             "line 3: lab.hop must be a whole number",
		"open: maybe\nlab: 5":                "open must be true or false\nline 2: lab must be keys with values",
		"# caf\xe9 au lait":                  "UTF-8",
		"just words":                         "the file must be keys with values",
		"lab: {hop: !!int hush}":             "does not fit its tag",
		"logins: hush-hush":                  "must be a list",

		"logins: [{user: a, password: abcdefgh,hush, role: admin}]":             "needs quotes",
		"nats: {url: nats://a:b,hush@c}":                                        "needs quotes",
		"websocket: {listen: 127.0.0.1:1}":                                      "websocket.origins",
		"logins: [{user: a, password: hush, role: admin}]":                      "8 characters",
		"logins: [{user: a, password: hush-hush, role: boss}]":                  "logins[0].role",
		"http: 0.0.0.0:80\nlogins: [{user: a, password: hush-hush, role: rig}]": "http is",
		"regions: {a: {feed: f}, b: {feed: f, zone: Asia/Tokyo}}":               "same feed",
		"# " + strings.Repeat("x", MaxFileBytes):                                "limit",
		strings.Repeat("[", 100_000):                                            "depth",
	} {
		_, err := load(t, text, Overrides{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "streamd.yaml") || strings.Contains(err.Error(), "hush") {
			t.Errorf("%.60q: got %.200v, want the file and %q, and no secret", text, err, want)
		}
	}
}

func TestPrintingHidesSecrets(t *testing.T) {
	c := mustLoad(t, `
nats: {url: "nats://u:hush,hush@a:4222,nats://c,tls://hush@b", token: hush, password: hush}
logins: [{user: a, password: hush-hush, role: dashboard}]
regions: {chile: {fdsn: "https://u:hush@service.example?catalog=us&apikey=hush"}}
`, Overrides{})
	if text := printed(t, c); strings.Contains(text, "hush") || !strings.Contains(text, "nats://REDACTED@a:4222,nats://c,tls://REDACTED@b") || !strings.Contains(text, "catalog=us") {
		t.Errorf("got\n%s", text)
	}
}

func TestAlertHasHysteresisEitherWay(t *testing.T) {
	want := []bool{false, false, true, true, true, false, false}
	for alert, values := range map[Alert][]float64{
		{Raise: 1, Clear: 3}:     {5, 2, 1, 2.9, 0.5, 3, 1.1},
		{Raise: 0.8, Clear: 0.6}: {0.1, 0.79, 0.8, 0.61, 0.9, 0.6, 0.7},
	} {
		active := false
		for i, value := range values {
			if active = alert.Next(active, value); active != want[i] {
				t.Errorf("%+v after %v: got %v", alert, values[:i+1], active)
			}
		}
	}
}

func TestLabAlertSuitsTheRigsCycle(t *testing.T) {
	for given, want := range map[Alert]Alert{
		{}: {Raise: 0.25, Clear: 0.75}, {Raise: 2}: {Raise: 2, Clear: 6}, {Clear: 3}: {Raise: 1, Clear: 3}, {Raise: 2, Clear: 3}: {Raise: 2, Clear: 3},
	} {
		if got := given.ForCycle(2.5); got != want {
			t.Errorf("%+v: got %+v, want %+v", given, got, want)
		}
	}
}

func TestRegionAlertSuitsTheBaseRate(t *testing.T) {
	// A base rate of 0.2 is odds of 1 to 4. Five times that is 5 to 4, and twice is 1 to 2.
	for given, want := range map[Alert]Alert{
		{}: {Raise: 5. / 9, Clear: 1. / 3}, {Raise: 0.5}: {Raise: 0.5, Clear: 2. / 7}, {Clear: 0.5}: {Raise: 5. / 7, Clear: 0.5},
	} {
		if got := given.ForBaseRate(0.2); math.Abs(got.Raise-want.Raise)+math.Abs(got.Clear-want.Clear) > 1e-12 {
			t.Errorf("%+v: got %+v, want %+v", given, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(printed(f, Default()))
	f.Add("rigs: {a: &x {hop: 2000}, b: {<<: *x}}\nregions: {r: }\nlogins: [{user: a, password: 12345678, role: rig}]")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse([]byte(text), Overrides{})
		if err != nil || c.Check() != nil {
			return
		}
		if _, err := parse([]byte(printed(t, c)), Overrides{}); err != nil {
			t.Errorf("good settings do not read back once printed: %v", err)
		}
	})
}
