package channels

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
)

const (
	// smallFrames is the length under which an interleaved chunk costs more to hand to its channels than to decode.
	smallFrames = 256
	// Joined chunks are handed on once they have joinedFrames, or after joinWait.
	joinedFrames = 1024
	joinWait     = 20 * time.Millisecond
)

// joiner joins a rig's small interleaved chunks, so that its channels get one task for many messages.
type joiner struct {
	mu    sync.Mutex // held while a chunk of the rig is taken, which keeps them in order
	chunk ingest.Chunk
	timer *time.Timer
	// The header that named the chunk's channels, and the settings that stood in for other headers.
	channelList string
	settings    *rigSettings
}

func isSmall(chunk *ingest.Chunk) bool {
	return len(chunk.Channels) > 1 && chunk.Frames() < smallFrames
}

// begin keeps a small chunk, and calls due after a while.
func (j *joiner) begin(chunk ingest.Chunk, header nats.Header, settings *rigSettings, due func()) {
	_, j.channelList = channelsHeader(header)
	j.chunk, j.settings = chunk, settings
	j.chunk.Data = slices.Clone(chunk.Data)
	j.timer = time.AfterFunc(joinWait, due)
}

// extend adds a message to the chunk if it continues it exactly. It does not read the list of
// channels again, which is most of the cost of a small message.
func (j *joiner) extend(msg *nats.Msg, settings *rigSettings, now time.Time) bool {
	first := &j.chunk
	key, list := channelsHeader(msg.Header)
	if first.Data == nil || list != j.channelList || settings != j.settings || len(msg.Data) == 0 {
		return false
	}
	if values, ok := msg.Header[key]; ok {
		delete(msg.Header, key)
		defer func() { msg.Header[key] = values }()
	}
	defaults := settings.defaults
	defaults.Channels = first.Channels
	next, err := ingest.ParseChunk(msg.Header, msg.Data, defaults, now)
	continues := err == nil && isSmall(&next) &&
		next.Format == first.Format && next.Run == first.Run && next.Rate == first.Rate && next.Scale == first.Scale &&
		next.Ordered == first.Ordered && next.Time.Sub(first.Time).Abs() < time.Minute &&
		next.HasIndex == first.HasIndex && (!next.HasIndex || next.Index == first.Index+int64(first.Frames()))
	if continues {
		first.Data = append(first.Data, next.Data...)
	}
	return continues
}

// take empties the joiner.
func (j *joiner) take() (chunk ingest.Chunk, ok bool) {
	if j.chunk.Data == nil {
		return chunk, false
	}
	j.timer.Stop()
	chunk, j.chunk = j.chunk, chunk
	return chunk, true
}

// channelsHeader finds the header that names the channels, whatever its letter case.
func channelsHeader(header nats.Header) (key, list string) {
	for key, values := range header {
		if len(values) == 1 && strings.EqualFold(key, ingest.HeaderChannels) {
			return key, values[0]
		}
	}
	return "", ""
}
