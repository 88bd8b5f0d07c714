package lab

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab/internal/joint"
	"github.com/labquake/streamd/wire"
)

// DefaultChannel is the name of the channel of a chunk that names none.
const DefaultChannel = "ch1"

// ErrNoModel is returned for a [Config] with neither a model nor learning.
var ErrNoModel = errors.New("the rig has no model, and does not learn one")

// noModel stands in for the bundle of a rig that starts from nothing.
var noModel = &Model{Name: learnedName}

// Config sets up a [Rig].
type Config struct {
	// Name is the rig's name in the messages.
	Name string
	// Model may be nil if the rig learns.
	Model *Model
	// Learn makes each channel learn from the rig's marks or stress, as each cycle ends.
	// Without it they only score the predictions.
	Learn bool
	// Targets names what to learn besides the time to failure and the stress. See [Row.Targets].
	Targets []string
	// Background, if set, is handed each of the learners' fits to run on another goroutine, and must
	// not block. Otherwise a fit runs during the call that ends its cycle. The results are the same.
	Background func(fit func())
	// Pause, if set, is called between the short steps of a fit, unless the channel has
	// [Channel.WaitForFits]. It may block for a moment, to let predictions go first.
	Pause func()
	// Hop and JoinGap are as in [ingest.StreamConfig]; zero takes the default.
	Hop, JoinGap int

	// OnChannel, if set, gets each channel's result for each window, on the goroutine that pushed it.
	OnChannel func(*Result)
	// OnRig, if set, gets the rig's countdown: the median of its healthy channels. Calls
	// come one at a time and in order, and must not call the rig.
	OnRig func(wire.RigPrediction)
}

// settings is a config, and the index from which its model applies.
type settings struct {
	Config
	modelFrom int64
}

// Rig turns one experiment's samples, inputs, marks and stress into predictions.
//
// Push, PushRow and Flush are for one goroutine at a time. The other methods
// are safe for concurrent use.
type Rig struct {
	settings atomic.Pointer[settings]
	worker   *Worker // for Push and Flush

	mu       sync.Mutex
	channels map[string]*Channel
	failures failureLog

	jointMu sync.Mutex // held during OnRig, and taken before mu
	joint   *joint.Countdown
}

// NewRig returns a rig that has seen nothing.
func NewRig(config Config) (*Rig, error) {
	r := &Rig{worker: NewWorker(), channels: map[string]*Channel{}, joint: joint.New(config.Name)}
	return r, r.Reconfigure(config, 0)
}

// Reconfigure changes the settings, and keeps each channel's samples and countdown. If the model
// is another one, a channel changes to it at its first window whose index is modelFrom or more,
// or when it begins a new run.
func (r *Rig) Reconfigure(config Config, modelFrom int64) error {
	if config.Model == nil && !config.Learn {
		return ErrNoModel
	}
	config.Model = cmp.Or(config.Model, noModel)
	r.settings.Store(&settings{config, modelFrom})
	return nil
}

// Channel returns the named channel, which it creates if it is new.
func (r *Rig) Channel(name string) *Channel {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.channels[name] == nil {
		r.channels[name] = newChannel(r, name)
	}
	return r.channels[name]
}

// Channels returns the channels that the rig has now, by name.
func (r *Rig) Channels() map[string]*Channel {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.channels)
}

// Remove forgets a channel. A caller that still holds it may flush it.
func (r *Rig) Remove(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.channels, name); len(r.channels) == 0 {
		l := &r.failures
		l.beforeChannels, l.rounds, l.sameClock = l.events.total, 0, 0
		l.window, l.row = position{}, position{}
	}
}

// Push takes the next chunk of one channel, or of several interleaved ones. Chunks may be of
// any length. An error is an [*ingest.Error], after which the rig carries on.
func (r *Rig) Push(chunk ingest.Chunk) error {
	if len(chunk.Channels) == 0 {
		return r.Channel(DefaultChannel).Push(r.worker, chunk)
	}
	for i, name := range chunk.Channels {
		if err := r.Channel(name).Push(r.worker, chunk.Lane(i)); err != nil {
			return err
		}
	}
	return nil
}

// PushRow takes a channel's next row of inputs, in place of samples.
func (r *Rig) PushRow(channel string, row Row) error {
	return r.Channel(channel).PushRow(r.worker, row)
}

// Flush predicts from the chunks that were waiting for earlier ones. Call it when the input has ended.
func (r *Rig) Flush() {
	channels := r.Channels()
	for _, name := range slices.Sorted(maps.Keys(channels)) {
		channels[name].Flush(r.worker)
	}
}

// observe adds a channel's prediction to the joint countdown.
func (r *Rig) observe(p *wire.LabPrediction, onRig func(wire.RigPrediction)) {
	r.jointMu.Lock()
	defer r.jointMu.Unlock()
	countdown, complete := r.joint.Observe(p)
	if !complete {
		return
	}
	r.mu.Lock()
	r.failures.rounds++
	r.mu.Unlock()
	if onRig != nil {
		onRig(countdown)
	}
}
