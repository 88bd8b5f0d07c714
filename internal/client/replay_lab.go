package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

// ErrSeveralChannels means that [LabReplay.Channel] is set for a recording that has more than one.
var ErrSeveralChannels = errors.New("one name was given for the channel, and the recording has several")

// LabReplay says where and how fast to publish a recording.
type LabReplay struct {
	Prefix  wire.Subjects
	Rig     string
	Channel string  // a name for the recording's only channel; empty keeps its own
	Speed   float64 // times the data's own rate; 0 is as fast as the daemon takes it
	Chunk   int     // frames in a message
	Timeout time.Duration

	// Start dates a recording that has no real dates, unless the present is later.
	Start time.Time
}

// LabReplayed is what a replay sent.
type LabReplayed struct {
	Samples int64
	End     time.Time // the Start for the next recording, so that their times do not overlap
}

// ReplayLab publishes a recording, with the failures and the stress that it holds, as fresh runs.
// It returns once the daemon has published their windows.
func ReplayLab(ctx context.Context, conn *nats.Conn, file *recording.Reader, settings LabReplay) (LabReplayed, error) {
	if info := file.Info(); info.Features != nil {
		return LabReplayed{}, fmt.Errorf("%s is a feature table, and only samples can be replayed: use `streamd predict lab`", info.Name)
	}
	publisher, err := publish.New(conn, publish.Config{
		Prefix: string(settings.Prefix), Rig: settings.Rig, Acknowledged: true, Timeout: settings.Timeout,
	})
	if err != nil {
		return LabReplayed{}, err
	}
	defer publisher.Close()
	r := &labReplayer{LabReplay: settings, publisher: publisher, start: time.Now(), streams: map[string]*replayedStream{}}
	r.dates.start = slices.MaxFunc([]time.Time{settings.Start, r.start}, time.Time.Compare).Round(0)
	err = r.play(ctx, file)
	return LabReplayed{Samples: r.samples, End: r.dates.end}, err
}

func (r *labReplayer) play(ctx context.Context, file *recording.Reader) error {
	for {
		block, err := file.Next()
		if errors.Is(err, io.EOF) {
			return r.finish(ctx)
		}
		if err != nil {
			return errors.Join(err, r.finish(ctx))
		}
		c := block.Chunk.Compact()
		if len(c.Data) > 0 {
			c.Rate = cmp.Or(c.Rate, ingest.DefaultRate)
			c.Time = r.dates.ofChunk(c)
		}
		if err := r.add(ctx, c); err != nil {
			return err
		}
		if err := r.annotate(ctx, block, c); err != nil {
			return err
		}
	}
}

type labReplayer struct {
	LabReplay
	publisher *publish.Publisher
	start     time.Time
	played    time.Duration // of data, in the stream that is furthest on
	streams   map[string]*replayedStream
	pending   ingest.Chunk // short of a whole message, with data of its own
	samples   int64
	dates     replayDates
	labels    labelRises
}

// replayedStream is one channel, or one set of interleaved channels.
type replayedStream struct {
	played time.Duration
	last   ingest.Chunk // without its data
}

// add cuts the file's chunks into messages of the chosen size.
func (r *labReplayer) add(ctx context.Context, c ingest.Chunk) error {
	if len(c.Data) == 0 {
		return nil
	}
	if !continuesExactly(r.pending, c) {
		if err := r.sendPending(ctx); err != nil {
			return err
		}
	}
	for frames := c.Frames(); frames > 0; frames = c.Frames() {
		n := min(frames, r.Chunk-r.pending.Frames())
		if data := r.pending.Data; len(data) == 0 {
			r.pending = c
			r.pending.Data = data
		}
		r.pending.Data = append(r.pending.Data, c.Slice(0, n).Data...)
		if c = c.Slice(n, frames); r.pending.Frames() == r.Chunk {
			if err := r.sendPending(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// continuesExactly reports whether b could be the rest of a.
func continuesExactly(a, b ingest.Chunk) bool {
	end := a.Slice(a.Frames(), a.Frames())
	return a.Ordered && b.Ordered && end.Index == b.Index && end.Time.Sub(b.Time).Abs() < time.Microsecond &&
		a.Run == b.Run && a.Format == b.Format && a.Rate == b.Rate && a.Scale == b.Scale && slices.Equal(a.Channels, b.Channels)
}

func (r *labReplayer) sendPending(ctx context.Context) error {
	c := r.pending
	if len(c.Data) == 0 {
		return nil
	}
	r.pending.Data = c.Data[:0]
	stream, err := r.stream(c.Channels)
	if err != nil {
		return err
	}
	if r.Channel != "" {
		c.Channels = []string{r.Channel}
	}
	// The tail of the file's name for the run is the part that tells its runs apart.
	c.Run = r.publisher.Run() + "-" + strings.ToValidUTF8(c.Run[max(0, len(c.Run)-100):], "")
	stream.played += ingest.Duration(int64(c.Frames()), c.Rate)
	stream.last = c.Slice(c.Frames(), c.Frames())
	r.played = max(r.played, stream.played)
	if err := r.pace(ctx); err != nil {
		return err
	}
	r.samples += int64(c.Frames() * len(c.Channels))
	return r.publisher.Send(ctx, c)
}

func (r *labReplayer) stream(channels []string) (*replayedStream, error) {
	key := strings.Join(channels, ",")
	if stream := r.streams[key]; stream != nil {
		return stream, nil
	}
	if r.Channel != "" && len(r.streams)+len(channels) > 1 {
		return nil, ErrSeveralChannels
	}
	r.streams[key] = &replayedStream{played: r.played}
	return r.streams[key], nil
}

// pace waits until the data so far would have been captured.
func (r *labReplayer) pace(ctx context.Context) error {
	if r.Speed == 0 {
		return nil
	}
	due := time.Duration(min(float64(r.played)/r.Speed, 1<<62))
	select {
	case <-time.After(due - time.Since(r.start)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *labReplayer) finish(ctx context.Context) error {
	if err := r.sendPending(ctx); err != nil {
		return err
	}
	for _, stream := range r.streams {
		if end := stream.last; !end.Ordered {
			end.Ordered = true // so that the daemon waits for no more
			if err := r.publisher.Send(ctx, end); err != nil {
				return err
			}
		}
	}
	return r.publisher.Flush(ctx)
}
