package web

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// site is the dashboard on a real server, with a second client that stands for the daemon.
type site struct {
	t           *testing.T
	url         string
	own, daemon *nats.Conn
}

func newSite(t *testing.T) *site {
	t.Helper()
	server := natstest.Start(t)
	s := &site{t: t, own: natstest.Connect(t, server.ClientURL()), daemon: natstest.Connect(t, server.ClientURL())}
	pages := httptest.NewServer(New(s.own, "lab.one"))
	t.Cleanup(pages.Close)
	s.url = pages.URL
	s.must(s.own.Flush())
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

type reply struct {
	status int
	header http.Header
	body   io.ReadCloser
}

func (s *site) open(path string) reply {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+path, nil)
	s.must(err)
	client := http.Client{Timeout: natstest.Patience} // a live stream never ends by itself
	response, err := client.Do(request)               //nolint:bodyclose // the test's context closes it
	s.must(err)
	return reply{response.StatusCode, response.Header, response.Body}
}

// openLive returns once the server knows the dashboard's subscriptions, which the first browser begins.
func (s *site) openLive() reply {
	s.t.Helper()
	live := s.open("/live")
	s.must(s.own.Flush())
	return live
}

func (s *site) get(path string) (reply, string) {
	s.t.Helper()
	r := s.open(path)
	text, err := io.ReadAll(r.body)
	s.must(err)
	return r, string(text)
}

func (s *site) publish(subject, body string) {
	s.t.Helper()
	s.must(s.daemon.Publish("lab.one."+subject, []byte(body)))
}

// eventsUntil reads a live stream up to an event that holds last.
func (s *site) eventsUntil(live reply, last string) (events []string) {
	s.t.Helper()
	for lines := bufio.NewScanner(live.body); lines.Scan(); {
		if lines.Text() == "" {
			continue
		}
		var batch []json.RawMessage
		s.must(json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data: ")), &batch))
		for _, l := range batch {
			if events = append(events, string(l)); strings.Contains(string(l), last) {
				return events
			}
		}
	}
	s.t.Fatalf("the stream ended before %q, after %q", last, events)
	return nil
}

func TestPageIsServedUnderAStrictPolicy(t *testing.T) {
	s := newSite(t)
	for path, kind := range map[string]string{"/": "text/html", "/js/main.js": "javascript", "/vendor/uPlot.LICENSE": "text/plain"} {
		r, _ := s.get(path)
		policy := r.header.Get("Content-Security-Policy")
		if r.status != http.StatusOK || !strings.Contains(r.header.Get("Content-Type"), kind) ||
			!strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: status %d, headers %v", path, r.status, r.header)
		}
	}
}

func TestRequestsAreRelayed(t *testing.T) {
	s := newSite(t)
	if _, text := s.get("/api/streams"); !strings.Contains(text, `"code":"unavailable"`) {
		t.Errorf("with no daemon, got %s", text)
	}
	_, err := s.daemon.Subscribe("lab.one.api.>", func(msg *nats.Msg) { _ = msg.Respond(fmt.Appendf(nil, "%s %s", msg.Subject, msg.Data)) })
	s.must(err)
	s.must(s.daemon.Flush())
	_, text := s.get(`/api/chart?payload={"points":7}&stream=` + url.QueryEscape("lab.a/b.é#"))
	if want := `lab.one.api.chart.lab.a/b.é# {"points":7}`; text != want {
		t.Errorf("got %q, want %q", text, want)
	}
	for _, path := range []string{
		"/api/watch?stream=lab.a.b", "/api/chart?stream=lab.*.b", "/api/chart?stream=lab.a.b.c",
		"/api/chart?stream=lab.a.b&payload=" + strings.Repeat("x", maxPayloadBytes+1),
		"/api/scope?stream=lab.a.%3E", "/api/scope?stream=lab.a.b%0D%0Ac", "/api/scope?stream=catalog.a",
	} {
		if r, text := s.get(path); r.status != http.StatusBadRequest {
			t.Errorf("%s: got %d %s", path, r.status, text)
		}
	}
}

func TestLiveCarriesOnlyJSON(t *testing.T) {
	s := newSite(t)
	live := s.openLive()
	s.publish("alerts.lab.r.c", "not JSON\n\ndata: []")
	s.publish("alerts.lab.r.c", `"`+strings.Repeat("x", maxMessageBytes)+`"`)
	s.publish("samples.r.c", `"private"`)
	s.publish("alerts.lab.r.c", "{\n\n\"state\": \"raised\"}")
	want := []string{`["hello",null,{"prefix":"lab.one"}]`, `["alerts",["lab","r","c"],{"state":"raised"}]`}
	if got := s.eventsUntil(live, "raised"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABrowserThatStopsReadingHoldsNobodyUp(t *testing.T) {
	s := newSite(t)
	stalled := s.openLive()
	large := `"` + strings.Repeat("x", maxMessageBytes/2) + `"`
	for i := range 8 * mailboxBytes / len(large) {
		s.publish(fmt.Sprint("predictions.lab.r.c", i), large)
	}
	s.must(s.daemon.Flush())
	natstest.Eventually(t, "another browser to be served", func() bool {
		other := s.openLive()
		defer other.body.Close()
		s.publish("predictions.lab.r.last", `"still here"`)
		for lines := bufio.NewReader(other.body); ; {
			// It may itself be dropped, if it came while the flood was still being delivered.
			if line, err := lines.ReadString('\n'); err != nil || strings.Contains(line, "still here") {
				return err == nil
			}
		}
	})
	// It was dropped, so its stream ends short of what was published.
	if read, err := io.Copy(io.Discard, stalled.body); read >= 8*mailboxBytes || os.IsTimeout(err) {
		t.Errorf("%d bytes were kept for the stalled browser, and its stream ended with %v", read, err)
	}
}

func TestBrowsersAreLimited(t *testing.T) {
	s := newSite(t)
	var last reply
	for range maxBrowsers {
		last = s.open("/live")
	}
	if r, text := s.get("/live"); r.status != http.StatusServiceUnavailable || !strings.Contains(text, "limit") {
		t.Errorf("got %d %s", r.status, text)
	}
	s.must(last.body.Close())
	natstest.Eventually(t, "a free place", func() bool { return s.open("/live").status == http.StatusOK })
}

func TestMailboxKeepsTheNewestOfEachSubject(t *testing.T) {
	m := newMailbox()
	for i, subject := range []string{"a", "b", "a", "c", "b"} {
		m.post(subject, fmt.Append(nil, i))
	}
	for _, want := range []string{"[2,4,3]", "[]"} {
		if got, ok := m.take(); !ok || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, ok, want)
		}
	}
}

func FuzzStreamPath(f *testing.F) {
	f.Add("lab.rig1.piezo1")
	f.Add("lab.*.>")
	f.Fuzz(func(t *testing.T, stream string) {
		path, err := streamPath(&http.Request{URL: &url.URL{RawQuery: "stream=" + url.QueryEscape(stream)}})
		subject := wire.DefaultPrefix.API(path...)
		if err == nil && (strings.ContainsAny(subject, " \t\r\n*>") || strings.Contains(subject, "..")) {
			t.Errorf("%q gave the subject %q", stream, subject)
		}
	})
}
