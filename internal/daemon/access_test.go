package daemon_test

import (
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/testenv/natstest"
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
			[]string{"streamd.samples.r1", "streamd.samples.r1.c", "streamd.failures.r1", "streamd.stress.r1"},
			[]string{"streamd.samples.r2.c", "streamd.failures.r2", "streamd.events.chile", "streamd.predictions.lab.r1.c", "streamd.api.streams"},
		},
		"usgs": {[]string{"streamd.events.chile"}, []string{"streamd.events.japan", "streamd.store.feeds.chile.events", "$JS.API.STREAM.LIST"}},
		"wall": {[]string{"streamd.api.streams"}, []string{"streamd.samples.r1.c", "streamd.alerts.lab.r1.c", "_INBOX.x", "$JS.API.STREAM.LIST"}},
	} {
		checkRights(t, d, user, publishing.may, publishing.mayNot, func(conn *nats.Conn, subject string) error { return conn.Publish(subject, nil) })
	}
	for user, reading := range map[string]rights{
		"r1":   {nil, []string{"streamd.predictions.lab.r1.c", "streamd.samples.r2.c", "_INBOX_STREAMD.>"}},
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
