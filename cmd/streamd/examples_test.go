//go:build unix

package main

import (
	"bufio"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// serveWith starts a daemon with the text of a config file.
func serveWith(t *testing.T, settings string) *process {
	t.Helper()
	path := filepath.Join(t.TempDir(), "streamd.yaml")
	check(t, os.WriteFile(path, []byte(settings), 0o600))
	return serveProcess(t, nil, "--listen=127.0.0.1:0", "--config", path)
}

// pythonExample returns a command that runs beside examples/python/streamd.py, against a server.
func pythonExample(t *testing.T, python, url string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), python, append([]string{"-B"}, args...)...)
	command.Dir, command.Env = filepath.Join(testenv.Root(), "examples", "python"), append(os.Environ(), "STREAMD_NATS="+url)
	return command
}

func TestPythonRigLosesNothing(t *testing.T) {
	daemon, conn := serveEmbedded(t, t.TempDir())
	outputOf(t, pythonExample(t, testenv.Python(t), daemon.natsURL, "live_rig.py", "0.3"))
	for channel := 1; channel <= 4; channel++ {
		statuses := natstest.Collect[wire.LabStatus](t, conn, fmt.Sprint("streamd.status.lab.simulated-noise.piezo", channel))
		s := statuses.Find("all the samples", func(s wire.LabStatus) bool { return s.Samples == 1_200_000 })
		if s.Windows != 8 || s.LostSamples+s.SkippedWindows+s.Rejected > 0 {
			t.Errorf("got %+v", s)
		}
	}
}

func TestPythonTakesAnyArray(t *testing.T) {
	python := testenv.Python(t, "numpy")
	daemon := serveWith(t, "logins: [{user: admin, password: admin-password, role: admin}, {user: r, password: rig-password, role: rig}]")
	conn := natstest.Connect(t, daemon.natsURL, nats.UserInfo("admin", "admin-password"))
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.right")
	marks := natstest.Collect[wire.Mark](t, conn, "streamd.marks.r")
	path := filepath.Join(t.TempDir(), "samples")
	check(t, os.WriteFile(path, simulatedSamples(t, 2), 0o600))

	output := outputOf(t, pythonExample(t, python, daemon.natsURL, "-c", `
import array, sys, numpy as np, streamd
left, right = np.fromfile(sys.argv[1], "<i2").reshape(2, -1)
frames = np.column_stack([left, right])
def rig(name="r", password="rig-password"):
    return streamd.Publisher(name, ["left", "right"], 4e6, acknowledged=True, user="r", password=password)
for samples in [frames, frames.astype(">f4"), frames.astype("f8"), frames.astype(">i4"), np.array([left, right]).T,
                frames.tobytes(), array.array("h", frames.tobytes())]:
    with rig() as r:
        r.send(frames[:0])
        r.send(samples)
with rig() as r:
    r.send_stress(2.5)
    r.mark_failure(np.int64(7))
for mistake in [lambda: rig().send(frames.T), lambda: rig().send(frames.astype("u1")), lambda: rig().send(b"odd"),
                lambda: rig("a b"), lambda: rig(password="wrong"), lambda: rig("other").send(frames),
                lambda: streamd.Publisher("r", "c", 0, acknowledged=True, user="r", password="rig-password").send(left)]:
    try:
        mistake()
    except (ValueError, streamd.StreamdError) as error:
        print(error)
`, path))
	all := predictions.Count(7)
	for i, p := range all {
		if p.WindowTTF == nil || *p.WindowTTF != wire.Value(all[0].WindowTTF) || i > 0 && p.Run == all[0].Run {
			t.Errorf("array %d gave %+v, and the first %+v", i, p, all[0])
		}
	}
	if mark := marks.Count(1)[0]; *mark.Index != 7 {
		t.Errorf("the mark is at %d", *mark.Index)
	}
	for _, want := range []string{"(frames, 2)", "uint8", "whole frames", "'a b'", "Authorization", "STREAMD_PASSWORD", "Permissions", "Streamd-Rate"} {
		if !strings.Contains(output, want) {
			t.Errorf("no error names %q:\n%s", want, output)
		}
	}
}

func TestPythonTakesATokenFromTheURL(t *testing.T) {
	url := natstest.Start(t, func(o *server.Options) { o.Authorization = "s3cr/et" }).ClientURL()
	connect := func(url string) *exec.Cmd {
		return pythonExample(t, testenv.Python(t), url, "-c", "import streamd; streamd.Connection().close()")
	}
	outputOf(t, connect(strings.Replace(url, "://", "://s3cr%2Fet@", 1)))
	if output, err := connect(url).CombinedOutput(); err == nil || !strings.Contains(string(output), "token=") {
		t.Errorf("with no token: %v\n%s", err, output)
	}
}

func TestPythonSendsInputsThatTheRigLearnsFrom(t *testing.T) {
	python := testenv.Python(t)
	daemon, conn := serveEmbedded(t, t.TempDir())
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.lab")
	output := outputOf(t, pythonExample(t, python, daemon.natsURL, "-c", `
import streamd
with streamd.Publisher("r", acknowledged=True) as rig:
    for row in range(1, 171):
        rig.send_inputs("lab", time=row / 10, phase=row % 50, broken=float("nan"))
        if row % 50 == 0:
            rig.mark_failure()
    try:
        rig.send_inputs("lab", time=17.1, misspelt=1)
    except streamd.StreamdError as error:
        print(error)
`))
	// The failures are at 5, 10 and 15 s, so at 17 s the next is 3 s away.
	if last := predictions.Count(170)[169]; last.TTF == nil || math.Abs(*last.TTF-3) > 0.5 {
		t.Errorf("the last prediction is %+v", last)
	}
	if !strings.Contains(output, "misspelt") {
		t.Errorf("a row with a new name gave %q", output)
	}
}

// However fast a file is sent, its stress must fall on the samples' clock.
func TestPythonDatesStressByItsSamples(t *testing.T) {
	python := testenv.Python(t)
	daemon, conn := serveEmbedded(t, t.TempDir())
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	stress := natstest.Collect[struct{ Time time.Time }](t, conn, "streamd.stress.*")
	outputOf(t, pythonExample(t, python, daemon.natsURL, "-c", `
import streamd
with streamd.Publisher("r", "c", 15_000, acknowledged=True) as rig:
    rig.send(bytes(600_000))
    rig.send_stress(1, index=0)
    rig.send_stress(2, index=150_000)
    rig.send_stress(3)
with streamd.Publisher("slow", acknowledged=True) as rig:
    rig.send_inputs("lab", time=12.5, level=1)
    rig.send_stress(4)
`))
	windows, sent := predictions.Count(2), stress.Count(4)
	for i, want := range []time.Time{windows[0].Time.Add(-10 * time.Second), windows[0].Time, windows[1].Time, time.UnixMilli(12_500)} {
		if sent[i].Time.Sub(want).Abs() > time.Millisecond {
			t.Errorf("stress %d is dated %v, want %v", i+1, sent[i].Time, want)
		}
	}
}

func TestPythonRigOutlivesARestart(t *testing.T) {
	python, address := testenv.Python(t), freeAddress(t)
	first, conn := serveEmbedded(t, t.TempDir(), "--listen", address)
	before := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.>")
	rig := pythonExample(t, python, first.natsURL, "-c", `
import streamd, time
rig = streamd.Publisher("r", "c", 4e6)
while True:
    rig.send(bytes(300_000))
    time.sleep(0.05)
`)
	check(t, rig.Start())
	t.Cleanup(func() { _ = rig.Wait() }) // the test's end kills it
	early := before.Count(1)[0]
	first.kill()

	second, _ := serveEmbedded(t, t.TempDir(), "--listen", address)
	subscriber := pythonExample(t, python, second.natsURL, "streamd.py", "streamd.predictions.lab.>")
	output, err := subscriber.StdoutPipe()
	check(t, err)
	check(t, subscriber.Start())
	t.Cleanup(func() { _ = subscriber.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	check(t, err)
	if late := flatMessages(t, line)[0]; late["run"] != early.Run {
		t.Errorf("after the restart, got %s; want the run %s", line, early.Run)
	}
}

func TestGoRigGetsPredictions(t *testing.T) {
	daemon, conn := serveEmbedded(t, t.TempDir())
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.simulated-noise.piezo2")
	outputOf(t, exec.CommandContext(t.Context(), "go", "run", "../../examples/gorig", "-nats", daemon.natsURL, "-duration", "300ms"))
	if last := predictions.Count(8)[7]; last.Index != 1_200_000 {
		t.Errorf("got %+v", last)
	}
}

func TestBytesForLabVIEWAreTaken(t *testing.T) {
	daemon, conn := serveEmbedded(t, t.TempDir())
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.biax.left")
	block := regexp.MustCompile("(?s)```text\n(.*?)```").FindStringSubmatch(repositoryFile(t, "examples/README.md"))[1]
	// LabVIEW's '\' codes: \s is a space, and \NN a byte.
	codes := regexp.MustCompile(`\\([0-9A-F]{2})`).ReplaceAllString(block, `\x$1`)
	text, err := strconv.Unquote(`"` + strings.NewReplacer("\n", "", `\s`, " ", `"`, `\"`).Replace(codes) + `"`)
	check(t, err)
	socket, err := net.Dial("tcp", strings.TrimPrefix(daemon.natsURL, "nats://"))
	check(t, err)
	defer socket.Close()
	_, err = socket.Write([]byte(text))
	check(t, err)
	if s := statuses.Find("the samples", func(s wire.LabStatus) bool { return s.Samples == 3 }); s.Run != "p4677" || s.Rejected > 0 {
		t.Errorf("got %+v", s)
	}
}

func TestBrowserExampleShowsPredictions(t *testing.T) {
	chromium := startChromium(t)
	page := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(testenv.Root(), "examples", "browser"))))
	defer page.Close()
	address := freeAddress(t)
	daemon := serveWith(t, fmt.Sprintf("websocket: {listen: %q, origins: [%q]}", address, page.URL))
	b := openWindow(chromium, t, page.URL)
	b.await("the form", fmt.Sprintf(`document.forms[0].onsubmit && (document.forms[0].url.value = "ws://%s")`, address))
	b.click("button")
	b.awaitText("[role=status]", "^Connected")
	natstest.Ask[wire.Ack](t, natstest.Connect(t, daemon.natsURL), "streamd.samples.r.c", simulatedSamples(t, 2))
	b.awaitText("tr", `streamd.predictions.lab.r.cokfails in \d`)
}
