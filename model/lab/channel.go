package lab

import (
	"cmp"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

// Result is what a channel makes of one window. It is valid only during the call
// that delivers it. Its slices are empty if the window has no samples.
type Result struct {
	Prediction wire.LabPrediction
	// Cycle is the usual time between failures in seconds, or 0 if it is not known.
	Cycle float64

	FeatureNames []string
	Features     []float64
	// Samples are the window's, at the model's scale. Rate is their number a second,
	// and Settings are those that the features were computed with.
	Samples  []float32
	Rate     float64
	Settings dsp.Settings
}

// Channel is one sensor of a rig. It is not safe for concurrent use, but
// different channels of a rig may be used at the same time.
type Channel struct {
	// OnResult, if set, is called in place of [Config.OnChannel].
	OnResult func(*Result)

	rig      *Rig
	name     string
	settings *settings
	model    *Model
	stream   ingest.Stream
	applied  *settings // those that the stream has
	rows     rowCounter
	follower follower
	live     liveScore
	result   Result

	marksRead int64
	latest    wire.Envelope
	lastIndex int64   // of the last window that was predicted
	reached   int64   // of the last window, predicted or skipped
	unseen    float64 // seconds that have passed without the index showing it
	unindexed bool    // the newest chunk had no index
	broken    bool    // chunks may have been lost since the last window
	lossy     bool    // chunks may have been lost since the last complete window

	windows, skipped, rejected int64
	lastRejection              string
}

// newChannel is called with the rig's mutex held.
func newChannel(r *Rig, name string) *Channel {
	c := &Channel{rig: r, name: name, settings: r.settings.Load(), marksRead: r.failures.total}
	c.latest = wire.NewEnvelope(time.Time{}, wire.Warming)
	c.latest.Hint = sensor.WarmingHint
	c.useModel()
	if r.failures.rounds <= earlyMarkRounds {
		c.marksRead = r.failures.beforeChannels
	}
	return c
}

func (c *Channel) useModel() {
	c.model = c.settings.Model
	c.follower.use(c.model.Predictor(c.name))
	c.live.forgetErrors()
}

// catchUp takes the rig's newest settings and marks.
func (c *Channel) catchUp() {
	c.readMarks()
	c.settings = c.rig.settings.Load()
}

func (c *Channel) run() string {
	return cmp.Or(c.stream.Run(), c.result.Prediction.Run)
}

// Push takes the next chunk, and predicts from each window that it completes.
func (c *Channel) Push(w *Worker, chunk ingest.Chunk) error {
	return c.push(chunk, func(window ingest.Window) { c.predict(w, window) })
}

// Skip is Push for a program that has fallen behind: the samples are kept, and
// the windows that they complete are only counted.
func (c *Channel) Skip(chunk ingest.Chunk) error {
	return c.push(chunk, func(window ingest.Window) {
		c.skipped++
		c.begin(window)
	})
}

func (c *Channel) push(chunk ingest.Chunk, handle func(ingest.Window)) error {
	if c.catchUp(); c.applied != c.settings {
		config := ingest.StreamConfig{Window: dsp.WindowSize, Hop: c.settings.Hop, JoinGap: c.settings.JoinGap, Rate: c.settings.Model.Rate}
		if err := c.stream.Reconfigure(config); err != nil {
			return err
		}
		c.applied = c.settings
	}
	c.unindexed = !chunk.HasIndex
	err := c.stream.Push(chunk, handle)
	if err != nil {
		c.lastRejection = err.Error()
	}
	return err
}

// Flush predicts from the chunks that were waiting for earlier ones. Call it when
// the input has ended or gone quiet.
func (c *Channel) Flush(w *Worker) {
	c.stream.Flush(func(window ingest.Window) { c.predict(w, window) })
}

// Break says that chunks may have been lost.
func (c *Channel) Break() {
	c.stream.Break()
	c.broken, c.lossy = true, true
}

// Reject counts a message that could not be read as a chunk.
func (c *Channel) Reject(err error) {
	c.rejected++
	c.lastRejection = err.Error()
}

// Step predicts from a window that was cut and measured elsewhere with the rig's model,
// as package scan does on all cores at once. The result is valid until the next call.
func (c *Channel) Step(window ingest.Window, r *WindowResult) *Result {
	c.catchUp()
	c.begin(window)
	c.finish(window, c.seconds(window), r, nil)
	return &c.result
}

func (c *Channel) predict(w *Worker, window ingest.Window) {
	c.begin(window)
	samples := w.CopyOf(window)
	c.model.Read(&w.window, w.Worker, c.name, window, samples)
	c.finish(window, c.seconds(window), &w.window, samples)
}

// begin does what every window needs, even one that is skipped.
func (c *Channel) begin(window ingest.Window) {
	if c.model != c.settings.Model && (window.NewRun && c.reached > 0 || window.Index >= c.settings.modelFrom) {
		c.useModel()
	}
	if window.NewRun {
		c.unseen = 0
		c.follower.reset()
		c.live.beginRun(window.Run)
	} else if c.lossy && c.reached > 0 {
		// A long gap gives only a few windows. If the loss was on this side, the rest were skipped.
		hop := int64(cmp.Or(c.settings.Hop, dsp.WindowSize))
		c.skipped += max((window.Index-c.reached)/hop-1, 0)
	}
	c.reached, c.lossy = window.Index, c.lossy && window.State != ingest.Complete
}

// seconds returns the time of a window within its run. On a stream that has no
// index to show how long a break was, the chunks' times show it.
func (c *Channel) seconds(window ingest.Window) float64 {
	if c.broken && c.unindexed && !window.NewRun && !c.latest.Time.IsZero() {
		counted := float64(window.Index-c.lastIndex) / window.Rate
		c.unseen += max(window.Time.Sub(c.latest.Time).Seconds()-counted, 0)
	}
	c.broken = false
	return float64(window.Index)/window.Rate + c.unseen
}

// finish takes a measured window through the steps that depend on the past, and delivers the result.
func (c *Channel) finish(window ingest.Window, now float64, r *WindowResult, samples []float32) {
	c.result = Result{Rate: window.Rate, Settings: c.model.Settings, Prediction: wire.LabPrediction{
		Envelope: wire.NewEnvelope(window.Time, wire.OK),
		Rig:      c.settings.Name, Channel: c.name, Run: window.Run, Model: c.model.Name, Index: window.Index,
	}}
	result, p := &c.result, &c.result.Prediction
	c.follower.step(p, now, r)
	if c.follower.params != nil {
		result.Cycle = c.follower.params.Cycle
	}
	if len(r.Features) > 0 {
		result.FeatureNames, result.Features, result.Samples = c.model.Predictor(c.name).Names(), r.Features, samples
	}
	c.windows++
	c.latest, c.lastIndex = p.Envelope, window.Index
	c.live.observe(p, window.Rate)
	if c.OnResult != nil {
		c.OnResult(result)
	} else if c.settings.OnChannel != nil {
		c.settings.OnChannel(result)
	}
	c.rig.observe(p, c.settings.OnRig)
}

// Status returns the state of the newest window, and the counters.
func (c *Channel) Status() wire.LabStatus {
	c.readMarks()
	counters := c.stream.Counters()
	return wire.LabStatus{
		Envelope: c.latest,
		Rig:      c.settings.Name,
		Channel:  c.name,
		Run:      c.run(),
		Model:    c.model.Name,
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
