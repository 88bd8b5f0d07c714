package channels

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
)

func TestOnlySmallInterleavedChunksAreLimited(t *testing.T) {
	const channels = 101
	s, now := newShare(), time.Now()
	allowed := func(frames int, at time.Time) (count int) {
		msg := &nats.Msg{Header: nats.Header{ingest.HeaderChannels: {"c" + strings.Repeat(",c", channels-1)}}, Data: make([]byte, 2*channels*frames)}
		for range 1000 {
			if s.allowsInterleaved(msg, &rigSettings{}, at) {
				count++
			}
		}
		return count
	}
	got := [...]int{allowed(1, now), allowed(256, now), allowed(255, now), allowed(1, now.Add(time.Second))}
	if want := [...]int{250, 1000, 0, 250}; got != want {
		t.Errorf("of 1000 chunks each time, %v were allowed, want %v", got, want)
	}
}
