package lab

import (
	"cmp"
	"errors"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// ChannelConfig sets up a [Channel]. Hop and JoinGap are as in [ingest.StreamConfig].
type ChannelConfig struct {
	Rig, Channel string
	Model        *Model
	Hop, JoinGap int
}

func (c ChannelConfig) stream() (ingest.StreamConfig, error) {
	if c.Model == nil {
		return ingest.StreamConfig{}, errors.New("a channel needs a model")
	}
	return ingest.StreamConfig{Window: dsp.WindowSize, Hop: c.Hop, JoinGap: c.JoinGap, Rate: c.Model.Rate}, nil
}

func (c ChannelConfig) follower() *Follower {
	return NewFollower(c.Rig, c.Channel, c.Model.Name, c.Model.Predictor(c.Channel))
}

// Result is what a channel makes of one window. Its slices are valid only
// during the call that delivers it, and are empty if the window has no samples.
type Result struct {
	Prediction   wire.LabPrediction
	FeatureNames []string
	Features     []float64
	// Window holds the samples at the model's scale.
	Window []float32
}

// Channel is one sensor's stream, from chunks to messages. It is not safe for
// concurrent use.
type Channel struct {
	config   ChannelConfig
	stream   *ingest.Stream
	follower *Follower
	live     liveScore

	latest    wire.Envelope
	lastIndex int64
	unindexed bool  // the newest chunk had no index
	broken    bool  // chunks may have been lost since the last window
	lossy     bool  // or since the last complete one
	reached   int64 // the index of the last window, published or skipped

	windows, skipped, rejected int64
	lastRejection              string
}

// NewChannel returns a channel with an empty ring.
func NewChannel(config ChannelConfig) (*Channel, error) {
	streamConfig, err := config.stream()
	if err != nil {
		return nil, err
	}
	stream, err := ingest.NewStream(streamConfig)
	if err != nil {
		return nil, err
	}
	latest := wire.NewEnvelope(time.Time{}, wire.Warming)
	latest.Hint = warmingHint
	return &Channel{config: config, stream: stream, follower: config.follower(), latest: latest}, nil
}

// Reconfigure changes the settings and keeps the ring. The countdown starts
// afresh only if the model is another one.
func (c *Channel) Reconfigure(config ChannelConfig) error {
	streamConfig, err := config.stream()
	if err != nil {
		return err
	}
	if err := c.stream.Reconfigure(streamConfig); err != nil {
		return err
	}
	if config.Model != c.config.Model {
		c.follower = config.follower()
		c.live.forgetErrors()
	}
	c.config = config
	return nil
}

// Push takes the next chunk and calls emit for each window that it completes.
func (c *Channel) Push(w *Worker, chunk ingest.Chunk, emit func(*Result)) error {
	return c.push(chunk, func(window ingest.Window) { c.predict(w, window, emit) })
}

// Skip is Push for an overloaded daemon: the samples enter the ring, and the
// windows are only counted.
func (c *Channel) Skip(chunk ingest.Chunk) error {
	return c.push(chunk, func(window ingest.Window) {
		c.skipped++
		c.begin(window)
	})
}

func (c *Channel) push(chunk ingest.Chunk, handle func(ingest.Window)) error {
	c.unindexed = !chunk.HasIndex
	err := c.stream.Push(chunk, handle)
	if err != nil {
		c.lastRejection = err.Error()
	}
	return err
}

// Flush releases the chunks that wait for their neighbours, for when the input
// has ended or gone quiet.
func (c *Channel) Flush(w *Worker, emit func(*Result)) {
	c.stream.Flush(func(window ingest.Window) { c.predict(w, window, emit) })
}

// Break says that chunks may have been lost.
func (c *Channel) Break() {
	c.stream.Break()
	c.broken, c.lossy = true, true
}

// Reject counts a message that never became a chunk.
func (c *Channel) Reject(err error) {
	c.rejected++
	c.lastRejection = err.Error()
}

// MarkFailure scores the predictions that led up to a failure. Marks never
// change a prediction.
func (c *Channel) MarkFailure(f wire.Failure) { c.live.mark(f, c.stream.Run()) }

func (c *Channel) begin(window ingest.Window) {
	if window.NewRun {
		c.follower.Reset()
		c.live.beginRun(window.Run)
	} else if c.lossy && c.reached > 0 {
		// A long gap gives only a few windows. If the loss was on this side, the rest were skipped.
		hop := int64(cmp.Or(c.config.Hop, dsp.WindowSize))
		c.skipped += max((window.Index-c.reached)/hop-1, 0)
	}
	c.reached, c.lossy = window.Index, c.lossy && window.State != ingest.Complete
}

func (c *Channel) predict(w *Worker, window ingest.Window, emit func(*Result)) {
	c.begin(window)
	c.allowForBreak(window)
	c.config.Model.Read(&w.reading, w, c.config.Channel, window, w.copyOf(window))
	w.result = Result{Prediction: c.follower.Step(window, &w.reading)}
	if len(w.reading.Features) > 0 {
		w.result.FeatureNames = c.config.Model.Predictor(c.config.Channel).Names()
		w.result.Features, w.result.Window = w.reading.Features, w.samples
	}
	c.windows++
	c.latest, c.lastIndex = w.result.Prediction.Envelope, window.Index
	c.live.observe(&w.result.Prediction, window.Rate)
	emit(&w.result)
}

// allowForBreak lets the chunks' times say how long a break was, on a stream
// that has no index to say it.
func (c *Channel) allowForBreak(window ingest.Window) {
	if c.broken && c.unindexed && !window.NewRun && !c.latest.Time.IsZero() {
		counted := float64(window.Index-c.lastIndex) / window.Rate
		c.follower.unseen += max(window.Time.Sub(c.latest.Time).Seconds()-counted, 0)
	}
	c.broken = false
}

// Status returns the state of the newest window, and the counters.
func (c *Channel) Status() wire.LabStatus {
	counters := c.stream.Counters()
	return wire.LabStatus{
		Envelope: c.latest,
		Rig:      c.config.Rig,
		Channel:  c.config.Channel,
		Run:      c.stream.Run(),
		Model:    c.config.Model.Name,
		Service:  wire.Service{Rejected: c.rejected + counters.Rejected, LastRejection: c.lastRejection},

		Samples:          counters.Samples,
		Windows:          c.windows,
		SkippedWindows:   c.skipped,
		LostSamples:      counters.Lost,
		DuplicateSamples: counters.Duplicates,
		JoinedSamples:    counters.Joined,
		Failures:         c.live.failures,
		LiveError:        wire.Number(c.live.mean()),
	}
}
