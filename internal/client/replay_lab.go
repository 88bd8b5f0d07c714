package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/client/playback"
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

	playback.Logs
	// Start dates a recording that has no real dates, unless the present is later.
	Start time.Time
}

// LabReplayed is what a replay sent.
type LabReplayed struct {
	Marks   int
	Samples int64     // or rows
	End     time.Time // the Start for the next recording, so that their times do not overlap
}

// ReplayLab publishes a recording, with the failures and the stress that it holds, as fresh runs.
// It returns once the daemon has published their windows.
func ReplayLab(ctx context.Context, conn *nats.Conn, file *recording.Reader, settings LabReplay) (LabReplayed, error) {
	info := file.Info()
	if info.Kind == recording.KindFeatures {
		return LabReplayed{}, fmt.Errorf("%s is a feature table, and only samples and inputs can be replayed: use `streamd predict lab`", info.Name)
	}
	publisher, err := publish.New(conn, publish.Config{
		Prefix: string(settings.Prefix), Rig: settings.Rig, Acknowledged: true, Timeout: settings.Timeout,
	})
	if err != nil {
		return LabReplayed{}, err
	}
	defer publisher.Close()
	r := &labReplayer{
		LabReplay: settings, ctx: ctx, conn: conn, publisher: publisher, start: time.Now(),
		streams: map[string]*replayedStream{}, inputs: info.Features,
	}
	if info.Kind != recording.KindInputs { // rows keep their own times
		r.dates.start = slices.MaxFunc([]time.Time{settings.Start, r.start}, time.Time.Compare).Round(0)
	}
	err = playback.Play(ctx, file, settings.Logs, r)
	err = cmp.Or(err, r.finish())
	return LabReplayed{Samples: r.samples, Marks: r.marks, End: r.dates.end}, err
}

// labReplayer is the [playback.Sink] that publishes.
type labReplayer struct {
	LabReplay
	ctx       context.Context
	conn      *nats.Conn
	publisher *publish.Publisher
	start     time.Time
	played    time.Duration // of data, in the stream that is furthest on
	streams   map[string]*replayedStream
	pending   ingest.Chunk // short of a whole message, with data of its own
	samples   int64
	dates     replayDates

	inputs     []string
	rows       []wire.InputRow // short of a whole message
	rowChannel string
	firstRow   time.Time

	reached     time.Time // the end of the samples or rows played
	unsettled   bool      // the daemon may not have dealt with all of them
	heldStress  *wire.StressSample
	unconfirmed time.Time // of the first stress sample since the last request
	stressAhead int
	marks       int
}

// replayedStream is one channel, or one set of interleaved channels.
type replayedStream struct {
	played time.Duration
	last   ingest.Chunk // without its data
}

// Chunk cuts the file's chunks into messages of the chosen size.
func (r *labReplayer) Chunk(c ingest.Chunk) error {
	end := c.Time.Add(ingest.Duration(int64(c.Frames()), c.Rate))
	c.Time, r.reached, r.unsettled = r.dates.of(c.Time), r.dates.of(end), true
	if !continuesExactly(r.pending, c) {
		if err := r.sendPending(); err != nil {
			return err
		}
	}
	for frames := c.Frames(); frames > 0; frames = c.Frames() {
		n := min(frames, r.LabReplay.Chunk-r.pending.Frames())
		if data := r.pending.Data; len(data) == 0 {
			r.pending = c
			r.pending.Data = data
		}
		r.pending.Data = append(r.pending.Data, c.Slice(0, n).Data...)
		if c = c.Slice(n, frames); r.pending.Frames() == r.LabReplay.Chunk {
			if err := r.sendPending(); err != nil {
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

func (r *labReplayer) sendPending() error {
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
	c.Run = r.runName(c.Run)
	stream.played += ingest.Duration(int64(c.Frames()), c.Rate)
	stream.last = c.Slice(c.Frames(), c.Frames())
	r.played = max(r.played, stream.played)
	if err := r.pace(); err != nil {
		return err
	}
	if !r.unconfirmed.After(stream.last.Time) {
		if err := r.sendHeldStress(); err != nil {
			return err
		}
	}
	r.samples += int64(c.Frames() * len(c.Channels))
	return r.publisher.Send(r.ctx, c)
}

// runName returns a fresh name for one of the file's runs. The tail of the file's name for it is
// the part that tells its runs apart.
func (r *labReplayer) runName(run string) string {
	return r.publisher.Run() + "-" + strings.ToValidUTF8(run[max(0, len(run)-100):], "")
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
func (r *labReplayer) pace() error {
	if r.Speed == 0 {
		return nil
	}
	due := time.Duration(min(float64(r.played)/r.Speed, 1<<62))
	select {
	case <-time.After(due - time.Since(r.start)):
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

func (r *labReplayer) finish() error {
	if err := r.sendPending(); err != nil {
		return err
	}
	for _, stream := range r.streams {
		if end := stream.last; end.HasIndex && !end.Ordered {
			end.Ordered = true // so that the daemon waits for no more
			if err := r.publisher.Send(r.ctx, end); err != nil {
				return err
			}
		}
	}
	return r.catchUp()
}
