package web

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func TestALaterPageGetsTheNewestPictures(t *testing.T) {
	s := newSite(t)
	watched, err := s.daemon.SubscribeSync("lab.one.api.watch.>")
	s.must(err)
	s.must(s.daemon.Flush())
	after := func(number int64) (answer pictures) {
		_, text := s.get(fmt.Sprint("/api/scope?stream=lab.r.c&after=", number))
		s.must(json.Unmarshal([]byte(text), &answer))
		return answer
	}
	after(0)
	if msg, err := watched.NextMsg(natstest.Patience); err != nil || msg.Subject != "lab.one.api.watch.lab.r.c" {
		t.Fatalf("got %v, %v", msg, err)
	}

	const last, lastWaveform = keptPictures + 9, keptPictures + 5
	s.publish("scope.r.c", "not JSON")
	for i := range last + 1 {
		picture := wire.Scope{Envelope: wire.NewEnvelope(time.Unix(int64(i), 0), wire.OK), Mel: make([]byte, melBands)}
		if i <= lastWaveform {
			picture.Raw = []byte{1}
		}
		text, err := json.Marshal(picture)
		s.must(err)
		s.publish("scope.r.other", string(text))
		s.publish("scope.r.c", string(text))
	}
	var all pictures
	natstest.Eventually(t, "the last picture", func() bool {
		all = after(0)
		return len(all.Columns) > 0 && all.Columns[len(all.Columns)-1].Time.Unix() == last
	})
	if first := all.Columns[0]; len(all.Columns) != keptPictures || first.Time.Unix() != 10 || first.Raw != nil || all.Waveform.Time.Unix() != lastWaveform {
		t.Errorf("got %d columns from %v, and the waveform of %v", len(all.Columns), first, all.Waveform.Time)
	}
	if rest := after(all.Waveform.Number); len(rest.Columns) != last-lastWaveform || rest.Waveform != nil {
		t.Errorf("after the waveform came %d columns and %v", len(rest.Columns), rest.Waveform)
	}
}

func TestOnlyAFewChannelsAreWatchedAndNotForEver(t *testing.T) {
	conn := natstest.Connect(t, natstest.Start(t).ClientURL())
	s := newScopes(conn, wire.DefaultPrefix)
	for i := range maxWatched + 1 {
		if answer := s.since([2]string{"r", fmt.Sprint(i)}, 0); answer.OK != (i < maxWatched) {
			t.Errorf("channel %d: got %+v", i, answer)
		}
	}
	natstest.Eventually(t, "the watches to begin", func() bool { return conn.NumSubscriptions() == maxWatched })
	s.mu.Lock()
	for _, c := range s.watched {
		c.askedAt = c.askedAt.Add(-2 * lingerFor)
	}
	s.mu.Unlock()
	natstest.Eventually(t, "the watches to end", func() bool { return conn.NumSubscriptions() == 0 })
	if answer := s.since([2]string{"r", "late"}, 0); !answer.OK {
		t.Errorf("got %+v", answer)
	}
}
