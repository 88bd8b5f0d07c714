package lab

import (
	"cmp"
	"sync/atomic"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

// Result is what a channel makes of one window or row. It is valid only during the call that delivers it.
type Result struct {
	Prediction wire.LabPrediction
	// Cycle is the usual time between failures in seconds, or 0 if it is not known.
	Cycle float64

	// Seconds is the window's time within its run, and NewRun is true for the run's first window.
	Seconds float64
	NewRun  bool
	// Failures are the times, on that axis, of the failures that have become known since the last window.
	Failures []float64
	// ClockTTF is the rolling clock, the baseline that a learning channel must beat, and Stress
	// is the newest stress sample since the last window. Either is NaN if there is none.
	ClockTTF, Stress float64

	// Features are empty if the window has no samples.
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
	// WaitForFits makes a window wait for a [Config.Background] fit that is due, as suits a replay.
	// Otherwise the old model serves until the fit is done, and the status counts a late fit.
	WaitForFits bool

	rig      *Rig
	name     string
	settings *settings
	applied  *settings // those that the stream has
	model    *Model
	learns   bool // what the settings said when the model was last chosen
	stream   ingest.Stream
	rows     rowStream
	timeline timeline
	lesson   lesson
	follower follower
	learning learning
	live     liveScore
	result   Result

	awaitsFits atomic.Bool // WaitForFits, for a fit's goroutine to read

	reached   int64   // the index of the last window, predicted or skipped
	newRun    bool    // a run has begun since the last prediction
	unseen    float64 // seconds that have passed without the index showing it
	unindexed bool    // the newest chunk had no index
	broken    bool    // chunks may have been lost since the last window
	lossy     bool    // chunks may have been lost since the last complete window

	windows, skipped, rejected int64
	lastRejection              string
}

// newChannel is called with the rig's mutex held.
func newChannel(r *Rig, name string) *Channel {
	c := &Channel{rig: r, name: name, settings: r.settings.Load()}
	c.model = c.settings.Model
	refuse(&c.result.Prediction, wire.Warming, sensor.WarmingHint)
	if c.timeline.eventsRead = r.failures.events.total; r.failures.rounds <= earlyMarkRounds {
		c.timeline.eventsRead = r.failures.beforeChannels
	}
	return c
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

// Preview is [ingest.Stream.Preview]. A chunk that ends no window needs no worker, so Skip takes it as Push would.
func (c *Channel) Preview(chunk ingest.Chunk) (inOrder, endsWindow bool) {
	if c.applied != c.rig.settings.Load() {
		return false, true
	}
	return c.stream.Preview(chunk)
}

func (c *Channel) push(chunk ingest.Chunk, handle func(ingest.Window)) error {
	if c.settings = c.rig.settings.Load(); c.applied != c.settings {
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

// Shed is Flush for a program that is short of memory. See [ingest.Stream.Shed].
func (c *Channel) Shed(w *Worker) {
	c.stream.Shed(func(window ingest.Window) { c.predict(w, window) })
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

// Progress returns a number that grows whenever the channel takes a new sample or row.
// Empty chunks and repeated ones leave it as it is.
func (c *Channel) Progress() int64 { return c.stream.Counters().Samples + c.windows }

// HeldBytes returns the memory of the chunks that wait because they came out of order.
func (c *Channel) HeldBytes() int64 { return c.stream.HeldBytes() }

// NextFailures returns the failures that are known to lie within about two seconds after the newest
// window, on the axis of [Result.Seconds]. If the input ends there, no result will bring them.
func (c *Channel) NextFailures() []float64 { return c.timeline.near() }

// Status returns the state of the newest window, and the counters.
func (c *Channel) Status() wire.LabStatus {
	c.rig.mu.Lock()
	c.timeline.read(&c.rig.failures)
	c.rig.mu.Unlock()
	counters, latest := c.stream.Counters(), &c.result.Prediction
	errors, weight, _ := c.live.tally(c.timeline.near())
	status := wire.LabStatus{
		Envelope: latest.Envelope,
		Rig:      c.settings.Name,
		Channel:  c.name,
		Run:      cmp.Or(c.stream.Run(), latest.Run),
		Model:    cmp.Or(latest.Model, c.model.Name),
		Service:  wire.Service{Rejected: c.rejected + counters.Rejected, LastRejection: c.lastRejection},

		Samples:          counters.Samples,
		Windows:          c.windows,
		SkippedWindows:   c.skipped,
		LostSamples:      counters.Lost,
		DuplicateSamples: counters.Duplicates,
		JoinedSamples:    counters.Joined,
		Failures:         c.timeline.failures + int64(len(c.timeline.upcoming())),
		LiveError:        wire.Number(errors / weight),

		Basis: latest.Basis, ModelID: latest.ModelID, Cycles: c.learning.cycles,
	}
	if c.learning.learner != nil {
		s := c.learning.learner.Score()
		status.RecentError, status.ClockError, status.Coverage = wire.Number(s.Error), wire.Number(s.ClockError), wire.Number(s.Coverage)
		status.LateFits = int64(s.LateFits)
	}
	return status
}
