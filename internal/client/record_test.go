package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// recordSession is a running recorder and a rig's connection.
type recordSession struct {
	t    *testing.T
	conn *nats.Conn
	own  *nats.Conn // the recorder's
	path string
	stop func() (RecordStatus, error)

	options  recording.Options // for entries
	refusals []string          // to be read after stop
}

func startRecording(t *testing.T, settings RecordSettings) *recordSession {
	url := natstest.Start(t).ClientURL()
	s := &recordSession{t: t, conn: natstest.Connect(t, url), own: natstest.Connect(t, url, nats.ReconnectWait(time.Millisecond))}
	ctx, cancel := context.WithCancel(t.Context())
	var status RecordStatus
	var err error
	var once sync.Once
	ready, done := make(chan string, 1), make(chan struct{})
	settings.Prefix, settings.Dir = wire.DefaultPrefix, filepath.Join(t.TempDir(), "out")
	settings.Report = func(s RecordStatus) { once.Do(func() { ready <- s.Path }) }
	settings.Refused = func(subject string, cause error) { s.refusals = append(s.refusals, subject+": "+cause.Error()) }
	go func() {
		defer close(done)
		status, err = Record(ctx, s.own, settings)
	}()
	select {
	case s.path = <-ready:
	case <-done:
		t.Fatal(err)
	}
	if filepath.Dir(s.path) != settings.Dir {
		t.Errorf("the recording %s is outside %s", s.path, settings.Dir)
	}
	s.stop = func() (RecordStatus, error) {
		_ = errors.Join(s.conn.FlushTimeout(time.Minute), s.own.FlushTimeout(time.Minute))
		cancel()
		<-done
		return status, err
	}
	t.Cleanup(func() { _, _ = s.stop() })
	return s
}

// send takes headers as names and values in turn, without their "Streamd-".
func (s *recordSession) send(subject, data string, headers ...string) {
	m := nats.NewMsg("streamd." + subject)
	m.Data = []byte(data)
	for pair := range slices.Chunk(headers, 2) {
		m.Header.Set("Streamd-"+pair[0], pair[1])
	}
	if err := s.conn.PublishMsg(m); err != nil {
		s.t.Fatal(err)
	}
}

// entries lists what the file holds now.
func (s *recordSession) entries() (list []string) {
	file, err := recording.Open(s.path, s.options)
	if err != nil {
		s.t.Fatal(err)
	}
	defer file.Close()
	for {
		b, err := file.Next()
		if errors.Is(err, io.EOF) {
			return list
		} else if err != nil {
			s.t.Fatal(err)
		}
		if c := b.Chunk; c.HasIndex {
			list = append(list, fmt.Sprintf("%s %v %s@%d %s", c.Channels, c.Format, c.Run, c.Index, c.Data))
		}
		for _, mark := range b.Marks {
			list = append(list, fmt.Sprintf("mark %s@%d", mark.Run, mark.Index))
		}
		for _, reading := range b.Readings {
			list = append(list, fmt.Sprint("stress ", reading.Value))
		}
		for _, row := range b.Rows {
			list = append(list, fmt.Sprintf("%s %s@%d ×%g %v", row.Channel, row.Run, row.Index, row.Scale, row.Values))
		}
	}
}

func (s *recordSession) awaitEntries(n int) {
	for deadline := time.Now().Add(time.Minute); len(s.entries()) < n; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("the file holds only %q", s.entries())
		}
	}
}

func TestRecordKeepsSamplesMarksAndStress(t *testing.T) {
	s := startRecording(t, RecordSettings{Rig: "/r1", Defaults: ingest.Defaults{Format: ingest.Int8}})
	s.send("failures./r1", `{"index":1}`)
	s.send("samples./r1.a/b", "AB", "Run", "../one")
	s.send("samples./r1.a/b", "CD")
	s.send("samples./r1.a/b", "EF", "Index", "1004")
	s.send("samples.other.a", "no")
	s.send("stress./r1", `{"value":2.5}`)
	s.send("samples./r1", "GHIJ", "Channels", "x,y", "Format", "int16be", "Run", "two")
	s.send("failures./r1", `{"index":9}`)
	s.send("samples./r1.a.b", "no")
	s.send("failures./r1", `{}`)
	s.send("samples./r1.x", "odd", "Format", "int16le")
	want := []string{
		"[a/b] int8 ../one@0 AB", "mark ../one@1", "[a/b] int8 ../one@2 CD", "[a/b] int8 ../one@1004 EF",
		"stress 2.5", "[x y] int16be two@0 GHIJ", "mark two@9",
	}
	s.awaitEntries(len(want)) // while it runs: a kill now would lose nothing
	status, err := s.stop()
	if got := s.entries(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
	if status.Samples != 8 || status.LostSamples != 1000 || status.Rejected != 3 || status.Marks != 2 || status.Readings != 1 ||
		!strings.Contains(status.LastRejection, "3 bytes") {
		t.Errorf("the status is %+v", status)
	}
}

func TestRecordShowsUnseenLossAsAGap(t *testing.T) {
	s := startRecording(t, RecordSettings{Rig: "r1"})
	s.send("samples.r1.a", "AB", "Run", "r")
	s.awaitEntries(1)
	back := make(chan struct{})
	s.own.SetReconnectHandler(func(*nats.Conn) { close(back) })
	if err := s.own.ForceReconnect(); err != nil {
		t.Fatal(err)
	}
	<-back
	if err := s.own.FlushTimeout(time.Minute); err != nil {
		t.Fatal(err)
	}
	s.send("samples.r1.a", "CD")
	status, err := s.stop()
	if got := s.entries(); err != nil || status.Reconnects != 1 || status.LostSamples != 0 || got[1] != "[a] int16le r@150001 CD" {
		t.Errorf("got %q, %+v, %v", got, status, err)
	}
}

func TestRecordTellsWhatItRefusesAndLeavesAGap(t *testing.T) {
	s := startRecording(t, RecordSettings{Rig: "r1"})
	s.send("samples.r1", "ABab", "Channels", "a,b", "Run", "r")
	s.send("samples.r1.a", "no", "Channels", "b")
	s.send("samples.r1.a", "odd")
	s.send("samples.r1.a", "odder")
	s.send("samples.r1.c", "no", "Time", "2211-01-01T00:00:00Z")
	s.send("samples.r1", "CDcd", "Channels", "a,b")
	status, err := s.stop()
	want := []string{"[a b] int16le r@0 ABab", "[a] int16le r@150001 CD", "[b] int16le r@1 cd"}
	if got := s.entries(); err != nil || !slices.Equal(got, want) || status.Rejected != 4 || status.LostSamples != 0 {
		t.Errorf("got %q, %+v, %v", got, status, err)
	}
	told := []string{"streamd.samples.r1.a: Streamd-Channels names other", "streamd.samples.r1.a: 3 bytes", "streamd.samples.r1.c: the chunk is dated 2211"}
	if !slices.EqualFunc(s.refusals, told, strings.HasPrefix) {
		t.Errorf("it told %q", s.refusals)
	}
}

func TestRecordTellsOfLateAndWildChunks(t *testing.T) {
	s := startRecording(t, RecordSettings{Rig: "r1"})
	for _, index := range []string{"0", "1000", "500", "1001"} {
		s.send("samples.r1.a", "AB", "Index", index, "Ordered", "true")
	}
	s.send("samples.r1.a", "AB", "Index", "9000000000")
	if status, err := s.stop(); err != nil || status.Rejected != 2 || !strings.Contains(status.LastRejection, "too late") {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestRecordFeatures(t *testing.T) {
	samples := make([]float32, ingest.DefaultWindow)
	s := startRecording(t, RecordSettings{Rig: "r1", FeatureNames: []string{"first"}, Extract: func(channel string, w ingest.Window) (recording.Row, bool) {
		w.CopyTo(samples)
		return recording.Row{Channel: channel, Run: w.Run, Index: w.Index, Scale: 0.5, Values: []float64{float64(samples[0])}}, samples[0] != 'C'
	}})
	for _, i := range []int{0, 2, 1, 4} {
		s.send("samples.r1.a", strings.Repeat(string(rune('A'+i)), 150_000), "Format", "int8", "Run", "r", "Index", fmt.Sprint(i*150_000))
	}
	status, err := s.stop()
	want := []string{"a r@150000 ×0.5 [65]", "a r@300000 ×0.5 [66]", "a r@750000 ×0.5 [69]"}
	if got := s.entries(); err != nil || !slices.Equal(got, want) || status.Rows != 3 || status.UnusableWindows != 1 || status.LostSamples != 150_000 {
		t.Errorf("got %q, %+v, %v", got, status, err)
	}
}

func TestRecordKeepsInputs(t *testing.T) {
	s := startRecording(t, RecordSettings{Rig: "r1"})
	s.options.Inputs = []string{"a"}
	s.send("failures.r1", `{"time":0.5}`)
	s.send("inputs.r1.lab", `[{"time":1,"run":"r","a":7,"shear_stress":2},{"time":2,"a":null}]`)
	s.send("inputs.r1.lab", `{"time":3,"a":"bad"}`)
	s.send("failures.r1", `{"time":2.5}`)
	status, err := s.stop()
	want := []string{"mark @0", "stress 2", "lab r@1 ×0 [7]", "lab r@2 ×0 [NaN]", "mark @0"}
	if got := s.entries(); err != nil || !slices.Equal(got, want) || status.Inputs != 2 || status.Readings != 1 || status.Rejected != 1 {
		t.Errorf("got %q, %+v, %v", got, status, err)
	}
	if file, err := os.ReadFile(s.path); err != nil || !strings.HasPrefix(string(file), "\x89STREAMD\x03") {
		t.Errorf("the file starts %.9q, %v", file, err)
	}
}

func TestRecordOfNothingLeavesNoFile(t *testing.T) {
	s := startRecording(t, RecordSettings{Rig: "r1"})
	_, err := s.stop()
	if _, absent := os.Stat(s.path); err == nil || !strings.Contains(err.Error(), "streamd.samples.r1.*") || absent == nil {
		t.Errorf("got %v, and the file: %v", err, absent)
	}
}

func TestInboxCountsWhatItCannotHold(t *testing.T) {
	conn := natstest.Connect(t, natstest.Start(t).ClientURL())
	in, arrivals := &inbox{conn: conn, queue: make(chan delivery, 10), limit: 5}, make(chan *nats.Msg, 10)
	for _, data := range []string{"abc", "def", "g"} {
		arrivals <- &nats.Msg{Data: []byte(data)}
	}
	close(arrivals)
	in.forward(arrivals)
	first, second := <-in.queue, <-in.queue
	if first.breaks != 0 || string(second.Data) != "g" || second.breaks != 1 || in.dropped() != 1 {
		t.Errorf("%d dropped; the second is %q, after %d breaks", in.dropped(), second.Data, second.breaks)
	}
}

func TestRecordGivesALateMarkToTheRunThatItEnds(t *testing.T) {
	s := startRecording(t, RecordSettings{Rig: "r", Defaults: ingest.Defaults{Format: ingest.Int8, Rate: 2}})
	s.send("samples.r.a", "ABCDEFGH", "Run", "one")
	s.send("samples.r.a", "IJ", "Run", "two")
	s.send("failures.r", `{"index":7}`)
	s.send("failures.r", `{"index":1}`)
	want := []string{"[a] int8 one@0 ABCDEFGH", "[a] int8 two@0 IJ", "mark one@7", "mark two@1"}
	if s.awaitEntries(len(want)); !slices.Equal(s.entries(), want) {
		t.Errorf("got %q\nwant %q", s.entries(), want)
	}
}
