//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func replayEqualsPredict(t *testing.T, recording, events string, chunks ...string) {
	t.Helper()
	daemon, conn := serveEmbedded(t, t.TempDir())
	want := flatMessages(t, mustRun(t, "predict", "lab", recording))
	for _, chunk := range chunks {
		got := natstest.Collect[flatMessage](t, conn, "streamd.predictions.lab.r"+chunk+".*")
		mustRun(t, "replay", "lab", recording, "--nats", daemon.natsURL, "--rig", "r"+chunk, "--speed=0", "--chunk", chunk)
		wantSameMessages(t, got.Count(len(want)), want, "rig", "run", "time")
	}

	want = flatMessages(t, mustRun(t, "predict", "catalog", events, "--model=chile"))
	got := natstest.Collect[flatMessage](t, conn, "streamd.predictions.catalog.chile")
	mustRun(t, "replay", "catalog", events, "--nats", daemon.natsURL, "--feed=chile")
	wantSameMessages(t, got.Count(len(want)), want)

	natstest.Eventually(t, "the status table", func() bool {
		table := mustRun(t, "status", "--nats", daemon.natsURL)
		return strings.Contains(table, "r"+chunks[0]) && strings.Contains(table, "japan")
	})
}

func TestServeEqualsPredictOnSimulatedInput(t *testing.T) {
	t.Parallel()
	recording := simulatedLabFile(t, "rig.srec", "--seconds=0.5", "--start=0.4")
	_, events := simulatedEvents(t, 5)
	replayEqualsPredict(t, recording, events, "1000", "400001")
}

func TestServeEqualsPredictOnRealInput(t *testing.T) {
	t.Parallel()
	replayEqualsPredict(t, testenv.Shared(t, "data/lab/test_windows.npy"), testenv.Shared(t, "data/catalog/chile_usgs_1970_2019.csv"), "4096", "150000")
}

func TestTerminationDrains(t *testing.T) {
	t.Parallel()
	node := newNATSNode(t, "single.conf")
	node.start(t)
	daemon := serveAsInCompose(t, node.address, "only")
	conn := natstest.Connect(t, node.address, nats.Token(composeToken))
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.>")
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, "streamd.predictions.catalog.chile")
	events, path := simulatedEvents(t, 3)
	window := simulatedSamples(t, 1)
	daemon.awaitReady()
	for i := range 40 {
		check(t, conn.Publish(fmt.Sprintf("streamd.samples.r.c%d", i%8), window))
	}
	check(t, conn.Publish("streamd.events.chile", format.Marshal(catalog.Batch{Events: events})))
	check(t, conn.FlushTimeout(natstest.Patience))

	daemon.signal(syscall.SIGTERM)
	<-daemon.exited
	if state := daemon.command.ProcessState; !state.Success() {
		t.Errorf("the daemon ended with %v", state)
	}
	predictions.Count(40)
	forecasts.Count(strings.Count(mustRun(t, "predict", "catalog", path, "--model=chile"), "\n"))
}

func TestHangupReloads(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "streamd.yaml")
	check(t, os.WriteFile(file, []byte("lab: {model: lanl}"), 0o600))
	daemon, conn := serveEmbedded(t, t.TempDir(), "--config", file)
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	window := simulatedSamples(t, 1)
	for i, step := range []struct{ text, logged, model string }{
		{"lab: {mode: lanl-mel}", "lab.mode is an unknown key", "lanl"},
		{"lab: {model: lanl-mel}", `"reloaded"`, "lanl-mel"},
	} {
		check(t, conn.Publish("streamd.samples.r.c", window[:1000]))
		check(t, os.WriteFile(file, []byte(step.text), 0o600))
		daemon.signal(syscall.SIGHUP)
		daemon.awaitLog(step.logged)
		check(t, conn.Publish("streamd.samples.r.c", window[1000:]))
		if p := predictions.Count(i + 1)[i]; p.Model != step.model || p.Status != wire.OK {
			t.Errorf("after %q: got %+v", step.text, p)
		}
	}
}

func TestReloadCommandReportsEveryInstance(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, text string) string {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("regions: {}\n"+text), 0o600))
		return filepath.Join(dir, name)
	}
	const logins = "logins: [{user: root, password: password1, role: admin}, {user: wall, password: password2, role: dashboard}]\n"
	first := serveProcess(t, nil, write("first.yaml", logins), "--listen=127.0.0.1:0", "--instance=first")
	admin := []string{"--nats", first.natsURL, "--user=root", "--password=password1"}
	serveProcess(t, nil, append([]string{write("second.yaml", ""), "--instance=second", "--rigs=other"}, admin...)...)

	write("first.yaml", logins+"lab: {model: lanl-mel}")
	write("second.yaml", "lab: {model: missing.zip}")
	out, _, err := streamd(t, append([]string{"reload"}, admin...)...)
	if out != "first has reloaded\n" || err == nil || !strings.Contains(err.Error(), "second has not reloaded: lab.model") {
		t.Errorf("got %q and the error %v", out, err)
	}
	conn := natstest.Connect(t, first.natsURL, nats.UserInfo("root", "password1"))
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	check(t, conn.Publish("streamd.samples.r.c", simulatedSamples(t, 1)))
	if p := predictions.Count(1)[0]; p.Model != "lanl-mel" {
		t.Errorf("after the reload the model is %s", p.Model)
	}

	for want, args := range map[string][]string{
		"needs an admin's login": {"--nats", first.natsURL, "--user=wall", "--password=password2"},
		"no daemon answers":      append(admin, "--prefix=other"),
	} {
		if _, _, err := streamd(t, append([]string{"reload"}, args...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
}

// sendUntilRefused sends events in small batches, and returns how many were acknowledged.
func sendUntilRefused(conn *nats.Conn, events []catalog.Event, size int) (acknowledged int, last wire.EventsAck) {
	for batch := range slices.Chunk(events, size) {
		last = wire.EventsAck{}
		reply, err := conn.Request("streamd.events.chile", format.Marshal(catalog.Batch{Events: batch}), natstest.Patience)
		if err != nil || json.Unmarshal(reply.Data, &last) != nil || !last.OK {
			break
		}
		acknowledged += len(batch)
	}
	return acknowledged, last
}

func wantFinalForecast(t *testing.T, conn *nats.Conn, path string) {
	t.Helper()
	predicted := flatMessages(t, mustRun(t, "predict", "catalog", path, "--model=chile"))
	var latest flatMessage
	var err error
	defer func() {
		if t.Failed() {
			t.Logf("the last answer was %v, with the error %v; want %v", latest, err, predicted[len(predicted)-1])
		}
	}()
	natstest.Eventually(t, "the last forecast of predict", func() bool {
		var reply *nats.Msg
		latest = nil
		reply, err = conn.Request("streamd.api.latest.catalog.chile", nil, 5*time.Second)
		return err == nil && json.Unmarshal(reply.Data, &latest) == nil && reflect.DeepEqual(latest, predicted[len(predicted)-1])
	})
}

func TestKillsLoseNoAcknowledgedEvent(t *testing.T) {
	t.Parallel()
	const kills = 20
	data := t.TempDir()
	events, path := simulatedEvents(t, 40)
	random := rand.New(rand.NewPCG(1, 2))
	sent := 0
	for range kills {
		daemon, conn := serveEmbedded(t, data, "--regions=chile")
		// The kill is set off by a few answers, so that it lands among writes however fast they are.
		first, _ := sendUntilRefused(conn, events[sent:sent+4], 2)
		time.AfterFunc(time.Duration(random.IntN(20_000))*time.Microsecond, daemon.kill)
		more, _ := sendUntilRefused(conn, events[sent+first:sent+len(events)/kills], 2)
		sent += first + more
		<-daemon.exited
	}
	last, conn := serveEmbedded(t, data)
	if strings.Contains(last.log(), "damaged") {
		t.Error("a kill was taken for damage")
	}
	if rest, ack := sendUntilRefused(conn, events[sent:], 500); sent+rest != len(events) || sent < 4*kills {
		t.Fatalf("%d events were taken between the kills and %d after, of %d: %+v", sent, rest, len(events), ack)
	}
	wantFinalForecast(t, conn, path)
}

func TestFullDiskIsNamedAndDestroysNothing(t *testing.T) {
	t.Parallel()
	disk := t.TempDir()
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk).CombinedOutput(); err != nil {
		t.Skipf("skipped: needs the right to mount a small disk: %v: %s", err, out)
	}
	t.Cleanup(func() { check(t, exec.Command("umount", disk).Run()) })
	data, filler := filepath.Join(disk, "data"), filepath.Join(disk, "filler")
	events, path := simulatedEvents(t, 20)
	daemon, conn := serveEmbedded(t, data)
	sent, _ := sendUntilRefused(conn, events[:200], 50)
	window := simulatedSamples(t, 1)
	natstest.Ask[wire.Ack](t, conn, "streamd.samples.r.c", window)

	if os.WriteFile(filler, make([]byte, 4<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	more, ack := sendUntilRefused(conn, events[sent:], 50)
	if ack.OK || !strings.Contains(ack.Error, "no space left") || !strings.Contains(daemon.page("/readyz"), "no space left") {
		t.Errorf("on a full disk: got %+v and %q, want the cause", ack, daemon.page("/readyz"))
	}
	daemon.awaitLog("no space left")
	if ack := natstest.Ask[wire.Ack](t, conn, "streamd.samples.r.c", window); !ack.OK {
		t.Errorf("the rig got %+v", ack)
	}
	daemon.signal(syscall.SIGTERM)
	<-daemon.exited

	check(t, os.Remove(filler))
	_, conn = serveEmbedded(t, data)
	sendUntilRefused(conn, events[sent+more:], 500)
	wantFinalForecast(t, conn, path)
}

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "open.yaml")
	check(t, os.WriteFile(file, []byte("open: true"), 0o600))
	for _, c := range []struct{ variable, value, argument, want string }{
		{"STREAMD_NATS", "nats://127.0.0.1:1", "--listen=127.0.0.1:2", "nats: {}"},
		{"STREAMD_LISTEN", "127.0.0.1:2", "--nats=nats://127.0.0.1:1", "url: nats://127.0.0.1:1"},
		{"STREAMD_OPEN_TO_ANYONE", "false", file, "open: false"},
		{"STREAMD_OPEN_TO_ANYONE", "false", "--open-to-anyone", "open: true"},
		{"STREAMD_HOP", "2000", file, "open: true"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			t.Setenv(c.variable, c.value)
			if printed := mustRun(t, "config", "print", c.argument); !strings.Contains(printed, c.want) {
				t.Errorf("%s: want %q in\n%s", c.argument, c.want, printed)
			}
		})
	}
}

func TestConfigInitQuotesOddNames(t *testing.T) {
	file := filepath.Join(t.TempDir(), "my lab.yaml")
	steps := mustRun(t, "config", "init", "--out", file, "--host=server", `--rig=o'dd":#`)
	for _, want := range []string{"--config '" + file + "'", "--nats=nats://server:4222", `--user='o'\''dd":#'`} {
		if !strings.Contains(steps, want) {
			t.Errorf("the steps lack %s:\n%s", want, steps)
		}
	}
	mustRun(t, "config", "check", file)
	if _, _, err := streamd(t, "config", "init", "--out", file+"2", "--rig=a.b"); err == nil {
		t.Error("a rig's name with a dot was accepted")
	}
}

func TestServeNamesTheFlagThatWouldHelp(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first, _ := serveEmbedded(t, data, "--regions=none")
	_, natsAddress, _ := strings.Cut(first.natsURL, "://")
	_, httpAddress, _ := strings.Cut(first.httpURL, "://")
	for flag, want := range map[string]string{
		"--listen=" + natsAddress: "another address with --listen",
		"--http=" + httpAddress:   "another address with --http",
		"--data=" + data:          "give --data",
		"--user=someone":          "give --nats too",
		"--nats=" + first.natsURL: "but not both",
	} {
		_, _, err := streamd(t, "serve", "--listen=127.0.0.1:0", "--http=off", "--regions=none", "--data", t.TempDir(), flag)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flag, err, want)
		}
	}
	if _, _, err := streamd(t, "config", "check", "--listen=:4222"); err == nil || !strings.Contains(err.Error(), "--open-to-anyone") {
		t.Errorf("listening everywhere with no login: got %v", err)
	}
}

func TestConfigCommands(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lab.yaml")
	steps := mustRun(t, "config", "init", "--out", file, "--rig=biax", "--host=server")
	_, password, _ := strings.Cut(steps, "--password=")
	password, _, _ = strings.Cut(password, "\n")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || password == "" {
		t.Fatalf("got the file %v, %v, and the steps\n%s", info, err, steps)
	}
	if _, _, err := streamd(t, "config", "init", "--out", file); err == nil {
		t.Error("init replaced a file")
	}
	mustRun(t, "config", "check", file)

	t.Setenv("STREAMD_HOP", "50000")
	t.Setenv("STREAMD_HTTP", "127.0.0.1:1")
	printed := mustRun(t, "config", "print", "--config", file, "--http=127.0.0.1:2")
	for _, want := range []string{"listen: 0.0.0.0:4222", "hop: 50000", "http: 127.0.0.1:2"} {
		if !strings.Contains(printed, want) || strings.Contains(printed, password) {
			t.Errorf("want %q and no password in\n%s", want, printed)
		}
	}

	daemon := serveProcess(t, nil, "--config", file, "--listen=127.0.0.1:0")
	recording := filepath.Join(t.TempDir(), "samples.bin")
	check(t, os.WriteFile(recording, simulatedSamples(t, 1), 0o600))
	login := []string{"replay", "lab", recording, "--nats", daemon.natsURL, "--format=int16le", "--user=biax", "--password", password}
	mustRun(t, append(login, "--rig=biax")...)
	if _, _, err := streamd(t, append(login, "--rig=other")...); err == nil || !strings.Contains(strings.ToLower(err.Error()), "permission") {
		t.Errorf("replaying another rig: got %v, want the refusal named", err)
	}
	events := []string{"replay", "catalog", "testdata/import_catalog/simulated.csv", "--feed=chile", "--nats", daemon.natsURL}
	asRig := []string{"--nats", daemon.natsURL, "--user=biax", "--password", password}
	for want, args := range map[string][]string{
		"--password": events,
		"replay needs the login of that rig or feed": append(events, asRig...),
		"record needs an admin's":                    append([]string{"record", "--rig=biax", "--out", t.TempDir()}, asRig...),
		"model save needs a dashboard's":             append([]string{"model", "save", "--rig=biax", "--out", filepath.Join(t.TempDir(), "biax.zip")}, asRig...),
		"status needs a dashboard's":                 append([]string{"status"}, asRig...),
	} {
		if _, _, err := streamd(t, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want advice that holds %q", args, err, want)
		}
	}
}
