//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// dashboardSettings has a region for each test that needs one. $MODEL is the model of the region "changing".
const dashboardSettings = `
lab:
  alert: {raise: 100, clear: 200}
rigs:
  outage: {stale_after: 1h} # or a slow test would end the rig's input before it ends the daemon
regions:
  past: {model: chile}
  aftershocks: {model: chile}
  elsewhere: {model: japan}
  alarmed: {model: chile, stale_after: 1s, alert: {raise: 0.3, clear: 0.2}}
  changing: {$MODEL}
  world: {box: [-90, 90, -180, 180], mc: 4, magnitude: 4}
`

// site is a browser and a daemon, which the dashboard's tests share because both take long to start.
type site struct {
	chromium context.Context
	owner    *testing.T // the daemon ends with it
	address  string
	data     string
	settings string

	daemon *process
	conn   *nats.Conn
}

func (s *site) configure(t *testing.T, model string) {
	t.Helper()
	check(t, os.WriteFile(s.settings, []byte(os.Expand(dashboardSettings, func(string) string { return model })), 0o600))
}

func (s *site) start() {
	s.daemon = serveProcess(s.owner, nil, "--listen=127.0.0.1:0", "--http", s.address, "--data", s.data, "--config", s.settings)
	s.conn = natstest.Connect(s.owner, s.daemon.natsURL, nats.NoReconnect())
	s.daemon.awaitReady()
}

// open shows a stream, or with none the overview.
func (s *site) open(t *testing.T, stream string) *browser {
	t.Helper()
	return openWindow(s.chromium, t, s.daemon.httpURL+"/#stream="+stream)
}

func TestDashboard(t *testing.T) {
	s := &site{chromium: startChromium(t), owner: t, address: freeAddress(t), data: t.TempDir(), settings: filepath.Join(t.TempDir(), "streamd.yaml")}
	t.Run("ShowsTheDemo", s.showsTheDemo)
	t.Run("WorksBehindALogin", s.worksBehindALogin)
	t.Run("ReportsFitAPhone", s.reportsFitAPhone)

	s.configure(t, "model: chile")
	s.start()
	// These three need a daemon that has had no samples yet.
	t.Run("SaysWhyItIsEmpty", s.saysWhyItIsEmpty)
	t.Run("DatesAnOldForecast", s.datesAnOldForecast)
	t.Run("NamesRefusedInput", s.namesRefusedInput)

	t.Run("KeepsLargeEventsThroughAftershocks", s.keepsLargeEventsThroughAftershocks)
	t.Run("KeepsAYearOfHeartbeats", s.keepsAYearOfHeartbeats) // of the same region
	t.Run("KeepsAStaleRegionsAlert", s.keepsAStaleRegionsAlert)
	t.Run("DrawsOnlyThePresentModel", s.drawsOnlyThePresentModel)
	t.Run("MapsTheWholeWorld", s.mapsTheWholeWorld)

	t.Run("ShowsARigOfInputsLearning", s.showsARigOfInputsLearning)
	t.Run("TellsARigOfVoltsWhatToSend", s.tellsARigOfVoltsWhatToSend)
	t.Run("ShowsAFastReplay", s.showsAFastReplay)
	t.Run("ShowsFaultsAndOddNamesAsText", s.showsFaultsAndOddNamesAsText)
	t.Run("HoldsUpOnAWall", s.holdsUpOnAWall)
	t.Run("RemembersThroughAnOutage", s.remembersThroughAnOutage)
}

func (s *site) showsTheDemo(t *testing.T) {
	b := openWindow(s.chromium, t, demoProcess(t, t.TempDir(), "127.0.0.1:0", "--channels=1").httpURL)
	b.awaitDrawn(".tile .spark", 3)
	b.awaitDrawn(".tile .map-canvas", 1)
	b.awaitText(".rig .tag", "simulated")
	b.awaitText(".rig .reading", `^\d+\.\ds$`)
	b.awaitValues(".rig .tile", `predicted [\d.]+ s 80% interval [\d.]+ s to [\d.]+ s truth [\d.]+ s`)

	b.click(".regions .tile")
	b.awaitDrawn(".region", 4)
	b.awaitText(".caveat", "not a public warning")
	b.awaitText(".summary", `Held-out skill[+−]0\.\d+`)

	b.click("#trail a")
	b.click(".rig .tile")
	b.awaitDrawn(".main", 1)
	b.awaitText(".summary", `Truth\d+\.\d s`)
}

// The page's shared worker must be let in too.
func (s *site) worksBehindALogin(t *testing.T) {
	daemon := serveWith(t, "logins: [{user: wall, password: wall-password, role: dashboard}]")
	b := openWindow(s.chromium, t, strings.Replace(daemon.httpURL, "://", "://wall:wall-password@", 1))
	b.awaitText("#link", "● connected")
	b.awaitText(".tile", "chile")
}

func (s *site) reportsFitAPhone(t *testing.T) {
	_, events := simulatedEvents(t, 4)
	for _, scored := range [][]string{{"catalog", events, "--model=chile"}, append([]string{"lab", "--learn"}, simulatedInputs(t, 1, 40)...)} {
		folder := filepath.Join(t.TempDir(), "report")
		mustRun(t, slices.Concat([]string{"evaluate"}, scored, []string{"--report", folder})...)
		b := openWindow(s.chromium, t, "file://"+filepath.Join(folder, "index.html"))
		b.awaitPhoneFit()
		b.await("the verdict to come first", `document.querySelector("main").innerText.startsWith(document.querySelector(".verdict strong").innerText)`)
		b.await("no chart's words to be shrunk", `document.images.length > 0 && [...document.images].every((i) => i.complete && i.naturalWidth <= 1.1 * i.clientWidth)`)
	}
}

func (s *site) saysWhyItIsEmpty(t *testing.T) {
	b := s.open(t, "")
	b.awaitText(".empty", "streamd replay lab")
	b.click(`.tile[href$="elsewhere"]`)
	b.awaitText(".empty", "has no events yet.*streamd replay catalog events.csv --feed elsewhere")
	natstest.Ask[wire.EventsAck](t, s.conn, "streamd.events.elsewhere", []byte(`{"time":"2020-01-01T00:00:00Z","mag":"<b>large</b>"}`))
	b.awaitText(".cause", "<b>large</b>")
	s.sendEvents(t, "elsewhere", `{"time":"2020-01-01T00:00:00Z","latitude":-33,"longitude":-71,"mag":5}`)
	b.awaitText(".empty h1", "has kept none of the events")
	b.awaitText(".cause", "outside")
}

func (s *site) namesRefusedInput(t *testing.T) {
	b := s.open(t, "")
	natstest.Ask[wire.Ack](t, s.conn, "streamd.samples.lonely", make([]byte, 2000))
	b.awaitText(".refused", `streamd\.samples\.lonely: the subject names no channel`)
	b.awaitNoText(".empty", "No rig is sending")
}

func (s *site) holdsUpOnAWall(t *testing.T) {
	for i := range 9 {
		natstest.Ask[wire.Ack](t, s.conn, fmt.Sprintf("streamd.samples.wall.piezo_north_side_of_the_fault_%02d", i+1), make([]byte, 2000))
	}
	var windows []*browser
	for range 7 {
		windows = append(windows, s.open(t, "catalog.elsewhere"))
	}
	b := s.open(t, "")
	b.awaitText(".dense .tile .name", "fault_09$")
	b.await("no name to be cut", `[...document.querySelectorAll(".name")].every((e) => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 1)`)
	for _, other := range windows {
		other.await("a visible, connected page", "!document.hidden && "+shows("#link", "● connected")+" && "+shows(".empty h1", "elsewhere"))
	}

	// A daemon holds this state for one window only, so the test plays its part.
	b.meanwhile = func() {
		check(t, s.conn.Publish("streamd.status.lab.both.c", []byte(`{"rig":"both","channel":"c","status":"flat","alert":true}`)))
	}
	b.awaitText(`.tile[href$="both.c"] .badges`, "▲ alert◆ flat")
	b.meanwhile = nil
	b.awaitPhoneFit()
}
