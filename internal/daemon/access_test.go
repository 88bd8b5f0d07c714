package daemon_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/internal/web"
	"github.com/labquake/streamd/wire"
)

const logins = `
logins:
  - {user: r1, password: secret-of-r1, role: rig}
  - {user: usgs, password: secret-of-usgs, role: feed, name: chile}
  - {user: wall, password: secret-of-wall, role: dashboard}
  - {user: root, password: secret-of-root, role: admin}
`

func as(user string) nats.Option { return nats.UserInfo(user, "secret-of-"+user) }

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func TestEachLoginDoesOnlyItsJob(t *testing.T) {
	t.Parallel()
	d := start(t, logins)
	for _, login := range []nats.Option{nats.Name("no login"), nats.UserInfo("r1", "secret-of-wall")} {
		if _, err := nats.Connect(d.URL(), login); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("a stranger got %v", err)
		}
	}
	type rights struct{ may, mayNot []string }
	for user, publishing := range map[string]rights{
		"r1": {
			[]string{"streamd.samples.r1", "streamd.samples.r1.c", "streamd.failures.r1", "streamd.stress.r1", "streamd.inputs.r1.c"},
			[]string{"streamd.samples.r2.c", "streamd.failures.r2", "streamd.inputs.r2.c", "streamd.admin.reload", "streamd.events.chile", "streamd.predictions.lab.r1.c", "streamd.api.streams"},
		},
		"usgs": {[]string{"streamd.events.chile"}, []string{"streamd.events.japan", "streamd.store.feeds.chile.events", "$JS.API.STREAM.LIST"}},
		"wall": {[]string{"streamd.api.streams"}, []string{"streamd.samples.r1.c", "streamd.alerts.lab.r1.c", "_INBOX.x", "$JS.API.STREAM.LIST"}},
	} {
		checkRights(t, d, user, publishing.may, publishing.mayNot, func(conn *nats.Conn, subject string) error { return conn.Publish(subject, nil) })
	}
	for user, reading := range map[string]rights{
		"r1":   {nil, []string{"streamd.predictions.lab.r1.c", "streamd.samples.r2.c"}},
		"wall": {[]string{"streamd.predictions.>", "streamd.status.>", "streamd.alerts.>"}, []string{"streamd.samples.r1.c", "streamd.store.>"}},
	} {
		checkRights(t, d, user, reading.may, reading.mayNot, func(conn *nats.Conn, subject string) error {
			_, err := conn.SubscribeSync(subject)
			return err
		})
	}

	predictions := natstest.Collect[wire.LabPrediction](t, d.connect(as("wall")), "streamd.predictions.lab.r1.c")
	send(t, d.connect(as("r1")), "streamd.samples.r1.c", windows(t, 1))
	predictions.Count(1)

	// A client that garbles its login line must not have it logged.
	raw, err := net.Dial("tcp", strings.TrimPrefix(d.URL(), "nats://"))
	must(t, err)
	defer raw.Close()
	_, err = raw.Write([]byte("CONECT secret-of-r1\r\n"))
	must(t, err)
	natstest.Eventually(t, "the server to hang up", func() bool {
		_, err := raw.Read(make([]byte, 1024))
		return err != nil
	})
	_, metrics := d.get("/metrics", "Authorization", basic("wall", "secret-of-wall"))
	if strings.Contains(d.log.String()+metrics, "secret-of") {
		t.Error("a password has leaked into the log or the metrics")
	}
	if n := strings.Count(d.log.String(), "Publish Violation"); n == 0 || n > 10 {
		t.Errorf("refused publishing was logged %d times, want from 1 to 10", n)
	}
}

func checkRights(t *testing.T, d *instance, user string, may, mayNot []string, try func(*nats.Conn, string) error) {
	t.Helper()
	refused := func(subject string) bool {
		conn := d.connect(as(user), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		defer conn.Close()
		must(t, errors.Join(try(conn, subject), conn.FlushTimeout(natstest.Patience)))
		return errors.Is(conn.LastError(), nats.ErrPermissionViolation)
	}
	for _, subject := range may {
		if refused(subject) {
			t.Errorf("%s may not use %s", user, subject)
		}
	}
	for _, subject := range mayNot {
		if !refused(subject) {
			t.Errorf("%s may use %s", user, subject)
		}
	}
}

func TestALoginHearsOnlyItsOwnAnswers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const atStart = logins + "  - {user: r2, password: secret-of-r2, role: rig, name: $1}\n"
	d := startIn(t, dir, atStart)
	must(t, d.Reload(settings(t, dir, atStart+"  - {user: r3, password: secret-of-r3, role: rig}")))
	jobs := map[string]func(*nats.Conn){
		"r1":   func(c *nats.Conn) { send(t, c, "streamd.samples.r1.c", windows(t, 1)) },
		"r2":   func(c *nats.Conn) { send(t, c, "streamd.samples.$1.c", windows(t, 1)) },
		"r3":   func(c *nats.Conn) { send(t, c, "streamd.samples.r3.c", windows(t, 1)) },
		"usgs": func(c *nats.Conn) { sendEvents(t, c, quake("a", time.Hour, 5)) },
		"wall": func(c *nats.Conn) { natstest.Ask[wire.Ack](t, c, "streamd.api.latest.lab.r1.c", nil) },
	}
	listeners := map[string]*nats.Conn{}
	heard := map[string]*nats.Subscription{}
	for user := range jobs {
		listeners[user] = d.connect(as(user))
		var err error
		heard[user], err = listeners[user].SubscribeSync("_INBOX.>")
		must(t, errors.Join(err, listeners[user].Flush()))
	}
	for user, job := range jobs {
		job(d.connect(as(user)))
	}
	natstest.Ask[wire.Ack](t, d.connect(as("root")), "streamd.api.latest.lab.r1.c", nil)
	for user, conn := range listeners {
		must(t, conn.Flush())
		if n, _, err := heard[user].Pending(); n != 1 || err != nil {
			t.Errorf("%s heard %d answers (%v), want only its own", user, n, err)
		}
	}
}

func TestARigsLoginPublishesInputs(t *testing.T) {
	t.Parallel()
	d := start(t, labOnly+logins)
	predictions := natstest.Collect[wire.LabPrediction](t, d.connect(as("wall")), "streamd.predictions.lab.r1.rows")
	rig, err := publish.New(d.connect(as("r1")), publish.Config{Rig: "r1", Acknowledged: true})
	must(t, err)
	sendRow := func(second int64, values map[string]float64) error {
		return errors.Join(rig.Inputs(t.Context(), "rows", time.Unix(second, 0), values), rig.Flush(t.Context()))
	}
	must(t, sendRow(1, map[string]float64{"a": 2, "b": math.NaN(), "shear_stress": 3}))
	if p := predictions.Count(1)[0]; p.Run != rig.Run() || p.Index != 1 || p.Time.Unix() != 1 {
		t.Errorf("got %+v", p)
	}
	wantError(t, sendRow(2, map[string]float64{"misspelt": 2}), "misspelt")
}

func TestASecondInstanceAnswersARigsLogin(t *testing.T) {
	t.Parallel()
	first := start(t, labOnly+logins+"take_rigs: [other]")
	start(t, fmt.Sprintf("%snats: {url: %q, user: root, password: secret-of-root}", labOnly, first.URL()))
	rig, root := first.connect(as("r1")), first.connect(as("root"))
	recorded, err := root.SubscribeSync("streamd.samples.>")
	must(t, errors.Join(err, root.Flush()))
	send(t, rig, "streamd.samples.r1.c", windows(t, 1))
	send(t, root, "streamd.samples.r1.c", windows(t, 1))
	if n, _, err := recorded.Pending(); n != 2 || err != nil {
		t.Errorf("an admin saw %d chunks (%v), want each once", n, err)
	}
}

func TestChangingLoginsDisturbsOnlyTheirClients(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIn(t, dir, labOnly+logins)
	rig, wall, root := d.connect(as("r1"), nats.NoReconnect()), d.connect(as("wall"), nats.NoReconnect()), d.connect(as("root"), nats.NoReconnect())
	changed := strings.NewReplacer("secret-of-wall", "another-password", "role: admin", "role: dashboard").Replace(logins)
	configs := []config.Config{settings(t, dir, labOnly+logins), settings(t, dir, labOnly+changed)}
	var reloads sync.WaitGroup
	reloads.Go(func() {
		for i := range 6 {
			if err := d.Reload(configs[i%2]); err != nil {
				t.Error(err)
			}
		}
	})
	chunk := windows(t, 1)[:100]
	for range 500 {
		send(t, rig, "streamd.samples.r1.c", chunk)
	}
	reloads.Wait()
	natstest.Eventually(t, "the changed logins to be dropped", func() bool { return wall.IsClosed() && root.IsClosed() })
	if _, err := nats.Connect(d.URL(), as("wall")); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("the old password got %v", err)
	}
	checkRights(t, d, "root", []string{"streamd.api.streams"}, []string{"streamd.samples.r1.c"}, func(conn *nats.Conn, subject string) error {
		return conn.Publish(subject, nil)
	})
}

func TestOnlyADaemonWithoutLoginsNeedsNoConnectLine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIn(t, dir, labOnly)
	answerToPing := func() string {
		raw, err := net.Dial("tcp", strings.TrimPrefix(d.URL(), "nats://"))
		must(t, err)
		defer raw.Close()
		_, err = raw.Write([]byte("PING\r\n"))
		must(t, err)
		lines := bufio.NewScanner(raw)
		lines.Scan() // INFO
		lines.Scan()
		return lines.Text()
	}
	if got := answerToPing(); got != "PONG" {
		t.Errorf("without logins: got %q", got)
	}
	must(t, d.Reload(settings(t, dir, labOnly+logins)))
	if got := answerToPing(); !strings.Contains(got, "Authorization Violation") {
		t.Errorf("with logins: got %q", got)
	}
}

func TestALiveStreamEndsWithItsLogin(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, after string }{
		"a new password":  {logins, strings.Replace(logins, "secret-of-wall", "another-password", 1)},
		"another role":    {logins, strings.Replace(logins, "role: dashboard", "role: rig", 1)},
		"a removed login": {logins, strings.Replace(logins, "user: wall", "user: door", 1)},
		"the first login": {"", strings.Replace(logins, "user: wall", "user: door", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			d, err := daemon.Start(t.Context(), settings(t, dir, labOnly+c.before), daemon.Options{Dashboard: web.New})
			must(t, err)
			defer d.Close()
			ctx, cancel := context.WithTimeout(t.Context(), natstest.Patience)
			defer cancel()
			open := func(user string) io.Reader {
				request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.HTTPURL()+"/live", nil)
				must(t, err)
				request.SetBasicAuth(user, "secret-of-"+user)
				response, err := http.DefaultClient.Do(request)
				must(t, err)
				t.Cleanup(func() { response.Body.Close() })
				if response.StatusCode != http.StatusOK {
					t.Fatalf("/live: %s", response.Status)
				}
				return response.Body
			}
			wall, root := open("wall"), bufio.NewScanner(open("root"))
			must(t, d.Reload(settings(t, dir, labOnly+c.after)))
			if _, err := io.Copy(io.Discard, wall); err != nil {
				t.Errorf("the stream did not end: %v", err)
			}
			for range 12 { // six sends, which outlast several checks
				if !root.Scan() {
					t.Fatalf("an unchanged login's stream ended: %v", root.Err())
				}
			}
		})
	}
}

func TestWebPagesRefuseOtherOriginsAndStrangers(t *testing.T) {
	t.Parallel()
	open, closed := start(t, labOnly+"http_hosts: [lab.example]"), start(t, labOnly+logins)
	for _, c := range []struct {
		daemon  *instance
		path    string
		headers []string
		want    int
	}{
		{open, "/metrics", nil, http.StatusOK},
		{open, "/metrics", []string{"Origin", open.HTTPURL()}, http.StatusOK},
		{open, "/metrics", []string{"Host", "lab.example:8080"}, http.StatusOK},
		{open, "/metrics", []string{"Origin", "http://other.example"}, http.StatusForbidden},
		{open, "/metrics", []string{"Origin", "null"}, http.StatusForbidden},
		{open, "/", []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "script"}, http.StatusForbidden},
		{open, "/", []string{"Host", "rebound.example:8080"}, http.StatusForbidden},
		{closed, "/healthz", nil, http.StatusOK},
		{closed, "/readyz", nil, http.StatusOK},
		{closed, "/", nil, http.StatusUnauthorized},
		{closed, "/metrics", []string{"Authorization", basic("r1", "secret-of-r1")}, http.StatusUnauthorized},
		{closed, "/metrics", []string{"Authorization", basic("wall", "wrong")}, http.StatusUnauthorized},
		{closed, "/metrics", []string{"Authorization", basic("wall", "secret-of-wall")}, http.StatusOK},
	} {
		if got, _ := c.daemon.get(c.path, c.headers...); got != c.want {
			t.Errorf("%s %q: got %d, want %d", c.path, c.headers, got, c.want)
		}
	}
	for line := range strings.Lines(open.metrics()) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "streamd_") {
			t.Errorf("a metric lacks the prefix: %s", line)
		}
	}
}

func TestWebSocketTakesOnlyListedOrigins(t *testing.T) {
	t.Parallel()
	d := start(t, labOnly+`websocket: {listen: "127.0.0.1:0", origins: ["http://localhost:8000"]}`)
	from := func(origin string) nats.Option {
		return nats.WebSocketConnectionHeaders(http.Header{"Origin": {origin}})
	}
	if !natstest.Ask[wire.Ack](t, natstest.Connect(t, d.WebSocketURL(), from("http://localhost:8000")), "streamd.api.streams", nil).OK {
		t.Error("the listed origin gets no answer")
	}
	if conn, err := nats.Connect(d.WebSocketURL(), from("http://other.example")); err == nil {
		conn.Close()
		t.Error("another origin may connect")
	}
}
