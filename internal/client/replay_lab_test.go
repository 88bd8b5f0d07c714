package client

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// listener stands in for the daemon: it keeps every message, and answers those that are requests.
type listener struct {
	mu       sync.Mutex
	messages []*nats.Msg
}

func listenAsDaemon(t *testing.T) (*nats.Conn, *listener) {
	conn, l := natstest.Connect(t, natstest.Start(t).ClientURL()), &listener{}
	_, err := conn.Subscribe("streamd.>", func(m *nats.Msg) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.messages = append(l.messages, m)
		_ = m.Respond([]byte(`{"ok":true}`))
	})
	if err != nil {
		t.Fatal(err)
	}
	return conn, l
}

func (l *listener) take() []*nats.Msg {
	l.mu.Lock()
	defer l.mu.Unlock()
	messages := l.messages
	l.messages = nil
	return messages
}

// lines takes the messages as text: subject, payload, index, time and whether it is ordered.
func (l *listener) lines() []string {
	var got []string
	for _, m := range l.take() {
		h := m.Header
		m.Data = regexp.MustCompile(`,"run":"[^"]+"`).ReplaceAll(m.Data, nil) // it is fresh each time
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(m.Subject, strings.Map(asciiOnly, string(m.Data)), h.Get(ingest.HeaderIndex), h.Get(ingest.HeaderTime), h.Get(ingest.HeaderOrdered))), " "))
	}
	return got
}

func asciiOnly(r rune) rune {
	if r < ' ' || r > '~' {
		return -1
	}
	return r
}

func replayBytes(t *testing.T, conn *nats.Conn, data []byte, options recording.Options, settings LabReplay) error {
	t.Helper()
	options.Stdin = bytes.NewReader(data)
	file, err := recording.Open("-", options)
	if err != nil {
		t.Fatal(err)
	}
	settings.Prefix, settings.Rig, settings.Timeout = wire.DefaultPrefix, "r1", time.Minute
	_, err = ReplayLab(t.Context(), conn, file, settings)
	return err
}

func TestReplayLabSendsEverySampleInChunksOfTheSize(t *testing.T) {
	conn, daemon := listenAsDaemon(t)
	data := make([]byte, 600_000)
	for i := range data {
		data[i] = byte(i % 251)
	}
	var runs []string
	for _, size := range []int{999, 200_000} {
		if err := replayBytes(t, conn, data, recording.Options{Format: "int16le"}, LabReplay{Chunk: size, Channel: "pz"}); err != nil {
			t.Fatal(err)
		}
		var got []byte
		for _, m := range daemon.take() {
			c, err := ingest.ParseChunk(m.Header, m.Data, ingest.Defaults{}, time.Time{})
			if err != nil || m.Subject != "streamd.samples.r1.pz" || c.Index != int64(len(got)/2) || c.Rate != 4e6 ||
				c.Frames() != min(size, (len(data)-len(got))/2) {
				t.Fatalf("%s: %d frames with %v, %v", m.Subject, c.Frames(), m.Header, err)
			}
			got, runs = append(got, m.Data...), slices.Compact(append(runs, c.Run))
		}
		if !bytes.Equal(got, data) {
			t.Errorf("chunks of %d: the samples differ", size)
		}
	}
	if len(runs) != 2 {
		t.Errorf("two replays made the runs %q", runs)
	}
}

func TestReplayLabIsNoFasterThanItsSpeed(t *testing.T) {
	conn, _ := listenAsDaemon(t)
	start := time.Now()
	err := replayBytes(t, conn, make([]byte, 1000), recording.Options{Format: "int8", Rate: 1000}, LabReplay{Chunk: 100, Speed: 10})
	if took := time.Since(start); err != nil || took < 100*time.Millisecond {
		t.Errorf("a second of data at speed 10 took %v, %v", took, err)
	}
}

func TestReplayLabKeepsARecordingsGapsAndMarks(t *testing.T) {
	conn, daemon := listenAsDaemon(t)
	var file bytes.Buffer
	w, noon := recording.NewWriter(&file, nil), time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	chunk := ingest.Chunk{Data: []byte("ab"), Format: ingest.Int8, Channels: []string{"x"}, HasIndex: true, Rate: 2, Time: noon}
	late := chunk
	late.Index, late.Time = 700, noon.Add(time.Minute)
	if err := errors.Join(w.Write(&recording.Block{
		Chunk: chunk, Marks: []wire.Failure{{Index: 1, HasIndex: true}}, Readings: []wire.StressSample{{Time: noon, Value: 3}},
	}), w.Write(&recording.Block{Chunk: late}), w.Close()); err != nil {
		t.Fatal(err)
	}
	if err := replayBytes(t, conn, file.Bytes(), recording.Options{}, LabReplay{Chunk: 100}); err != nil {
		t.Fatal(err)
	}
	got := daemon.lines()
	want := []string{
		`streamd.failures.r1 {"index":1}`,
		`streamd.stress.r1 {"time":"2026-03-01T12:00:00Z","value":3}`,
		"streamd.samples.r1.x ab 0 2026-03-01T12:00:00Z",
		"streamd.samples.r1.x ab 700 2026-03-01T12:01:00Z",
		"streamd.samples.r1.x 702 2026-03-01T12:01:01Z true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestReplayLabTurnsColumnsIntoMarksAndStress(t *testing.T) {
	conn, daemon := listenAsDaemon(t)
	start := time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	at := func(ms time.Duration) string { return start.Add(ms * time.Millisecond).Format(time.RFC3339Nano) }
	text := "time,a,ttf,stress\n7.0000,0,0.2,5\n7.0005,0,0.1,6\n7.0010,0,9,7\n7.0015,0,8,8\n"
	if err := replayBytes(t, conn, []byte(text), recording.Options{}, LabReplay{Chunk: 2, Start: start}); err != nil {
		t.Fatal(err)
	}
	if err := replayBytes(t, conn, []byte("0\n0\n"), recording.Options{Rate: 1000}, LabReplay{Chunk: 1, Start: start}); err != nil {
		t.Fatal(err)
	}
	want := []string{
		`streamd.failures.r1 {"index":2}`,
		`streamd.stress.r1 {"time":"` + at(0) + `","value":5}`,
		`streamd.stress.r1 {"time":"` + at(1) + `","value":7}`,
		"streamd.samples.r1.a 0 " + at(0) + " true",
		"streamd.samples.r1.a 2 " + at(1) + " true",
		"streamd.samples.r1.ch1 0 " + at(0) + " true",
		"streamd.samples.r1.ch1 1 " + at(1) + " true",
	}
	if got := daemon.lines(); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestReplayLabErrors(t *testing.T) {
	conn := natstest.Connect(t, natstest.Start(t).ClientURL())
	if err := replayBytes(t, conn, []byte("1\n2\n"), recording.Options{}, LabReplay{Chunk: 10}); !errors.Is(err, publish.ErrNoDaemon) {
		t.Errorf("with no daemon: %v", err)
	}
	conn, _ = listenAsDaemon(t)
	for text, want := range map[string]string{"window,std\n0,1\n": "feature table", "a,b\n1,2\n": "has several", "a\n1\n2\nx\n3\n": "line 4"} {
		err := replayBytes(t, conn, []byte(text), recording.Options{}, LabReplay{Chunk: 10, Channel: "c"})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
