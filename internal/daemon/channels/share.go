package channels

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// What one rig may send. The bursts allow for a replay at full speed.
const (
	marksPerSecond, markBurst = 100, 10_000
	// A small interleaved chunk that cannot be joined to the last counts once for each channel after its first.
	smallChunksPerSecond = 25_000
)

var (
	errTooManyMarks = refusal(wire.CodeLimit, fmt.Errorf("the rig has sent over %d failure marks a second", marksPerSecond))

	errTooManySmallChunks = refusal(wire.CodeBusy, fmt.Errorf(
		"the rig sends too many small interleaved chunks that do not continue each other: put %d frames or more in each", smallFrames))
)

// share is what a rig uses of the instance's time and memory.
type share struct {
	marks, smallChunks *rate.Limiter
	channels           atomic.Int64
	backlog, held      atomic.Int64 // bytes
}

func newShare() share {
	return share{
		marks:       rate.NewLimiter(marksPerSecond, markBurst),
		smallChunks: rate.NewLimiter(smallChunksPerSecond, smallChunksPerSecond),
	}
}

// allowsInterleaved decides before the message is parsed, so that a refusal is cheap.
func (s *share) allowsInterleaved(msg *nats.Msg, settings *rigSettings, now time.Time) bool {
	channels := len(settings.Channels)
	if _, list := channelsHeader(msg.Header); list != "" {
		channels = min(strings.Count(list, ",")+1, smallChunksPerSecond)
	}
	const sampleBytes = 2 // or more
	return len(msg.Data) >= channels*smallFrames*sampleBytes || s.smallChunks.AllowN(now, channels-1)
}

func (s *Service) backlogLimit() int64 {
	return int64(s.settings.Load().config.Limits.BacklogMiB) << 20
}

func (s *Service) underPressure() bool { return s.backlog.Load() > s.backlogLimit()/2 }

func (r *rig) addBacklog(bytes int64) {
	r.service.backlog.Add(bytes)
	switch r.share.backlog.Add(bytes) {
	case bytes:
		r.service.busyRigs.Add(1)
	case 0:
		r.service.busyRigs.Add(-1)
	}
}

// channelShare returns the bytes of backlog that one channel may keep when there is too much.
// The rigs that have a backlog share the limit equally, and a rig's channels share its part.
func (r *rig) channelShare() int64 {
	return r.service.backlogLimit() / max(1, r.service.busyRigs.Load()) / max(1, r.share.channels.Load())
}

// isBehind reports whether so much waits after a chunk that its windows should be skipped.
func (r *rig) isBehind(frames, bytes int64) bool {
	return frames > backlogFrames || r.service.underPressure() && bytes > r.channelShare()/4
}

// limitHeld counts the chunks that the channel holds because they came out of order. It stops
// waiting for their neighbours once its rig holds a quarter of the backlog's limit, or all rigs half.
func (c *channel) limitHeld(worker *lab.Worker) {
	c.countHeld()
	s := c.rig.service
	if c.held.Load() > 0 && (c.rig.share.held.Load() > s.backlogLimit()/4 || s.held.Load() > s.backlogLimit()/2) {
		c.pipeline.Shed(worker)
		c.countHeld()
	}
}

func (c *channel) countHeld() {
	if before, now := c.held.Load(), c.pipeline.HeldBytes(); before >= 0 && before != now && c.held.CompareAndSwap(before, now) {
		c.rig.addHeld(now - before)
	}
}

func (c *channel) forgetHeld() { c.rig.addHeld(-c.held.Swap(-1)) }

func (r *rig) addHeld(bytes int64) {
	r.share.held.Add(bytes)
	r.service.held.Add(bytes)
}
