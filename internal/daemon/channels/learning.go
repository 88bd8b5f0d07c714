package channels

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/model/lab"
)

const (
	// restoreWait is the longest that a new channel's first prediction waits for what it learned before.
	restoreWait = 300 * time.Millisecond
	// A channel's state is saved at most once in saveEvery, and a read that fails is repeated that often.
	saveEvery    = 500 * time.Millisecond
	storeTimeout = 5 * time.Second
	// longestPause is how long a step of a fit waits for an idle worker. Under overload, fits thus get a few percent of a core.
	longestPause = 10 * time.Millisecond
)

// LearnedStore keeps what each channel has learned, for its next run or its next owner.
type LearnedStore interface {
	SaveLearned(ctx context.Context, rig, channel string, data []byte) error
	// Learned returns nil if there is nothing.
	Learned(ctx context.Context, rig, channel string) ([]byte, error)
}

// background does the slow part of learning, away from the workers: fitting, saving and restoring.
type background struct {
	store LearnedStore
	// cores leaves at least half of them to the predictions.
	cores  chan struct{}
	coding sync.Mutex
	saving atomic.Int64 // channels with a state that is not yet stored
}

func newBackground(store LearnedStore) *background {
	return &background{store: store, cores: make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1))}
}

func (b *background) compute(work func()) {
	b.cores <- struct{}{}
	defer func() { <-b.cores }()
	work()
}

// fit does not block. A learner has at most one fit outstanding, which bounds the goroutines.
func (b *background) fit(work func()) { go b.compute(work) }

// pauseFit makes the fits take only the time of workers that have nothing to do.
func (s *Service) pauseFit() { s.scheduler.awaitIdle(len(s.background.cores), longestPause) }

// code encodes or decodes one state at a time. That takes milliseconds, so it does not queue behind the fits.
func (s *Service) code(work func()) {
	s.background.coding.Lock()
	defer s.background.coding.Unlock()
	s.scheduler.awaitIdle(1, longestPause)
	work()
}

// memory is a channel's link to its stored state.
type memory struct {
	restoring atomic.Bool // the channel's work waits
	restored  chan struct{}

	// Guarded by the channel's mutex.
	cycles     int // at the last save
	cycleEnded time.Time
	endedAt    float64 // the same moment in the run's seconds
	seconds    float64

	mu      sync.Mutex
	unsaved *lab.Learned
	saving  bool
}

// beginRestoring fetches what the channel learned before, once it is set to learn.
func (c *channel) beginRestoring() {
	m := &c.memory
	if m.restored != nil || !c.settings.Learn {
		return
	}
	m.restored = make(chan struct{})
	m.restoring.Store(true)
	resume := func() {
		m.restoring.Store(false)
		c.schedule()
	}
	timer := time.AfterFunc(restoreWait, resume)
	go func() {
		c.restore()
		close(m.restored)
		timer.Stop()
		resume()
	}()
}

// restore asks until the store answers, or the channel is no longer served.
func (c *channel) restore() {
	s := c.rig.service
	for {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		data, err := s.background.store.Learned(ctx, c.rig.name, c.name)
		cancel()
		if data != nil {
			c.reportMemory("restore", c.adopt(data))
		}
		c.reportMemory("read", err)
		if served, _ := s.find(c.rig.name, c.name); err == nil || served != c {
			return
		}
		select {
		case <-s.stop:
			return
		case <-time.After(saveEvery):
		}
	}
}

// adopt gives the channel a stored state, and returns once its models are fitted.
func (c *channel) adopt(data []byte) (err error) {
	var awaitFit func()
	c.rig.service.code(func() {
		var learned *lab.Learned
		if learned, err = lab.ParseLearned(data); err == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			awaitFit, err = c.pipeline.Restore(learned)
		}
	})
	if err == nil {
		c.rig.service.background.compute(awaitFit)
	}
	return err
}

func (c *channel) reportMemory(verb string, err error) {
	if err != nil {
		c.rig.service.bus.Errors.Report(c.rig.source, fmt.Errorf("cannot %s what channel %s has learned: %w", verb, c.name, err))
	}
}

// remember saves the channel's state in the background whenever it has learned another cycle.
func (c *channel) remember(result *lab.Result) {
	m := &c.memory
	m.seconds = result.Seconds
	cycles := result.Prediction.Cycles
	if cycles == m.cycles || len(result.Failures) == 0 && m.cycleEnded.IsZero() || m.restored == nil {
		return
	}
	m.cycles, m.cycleEnded, m.endedAt = cycles, time.Now(), result.Seconds
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unsaved = c.pipeline.Learned(); !m.saving {
		m.saving = true
		c.rig.service.background.saving.Add(1)
		go c.save()
	}
}

// outrunsTheClock reports whether the input has come much faster than real time since the last cycle ended.
func (m *memory) outrunsTheClock() bool {
	return m.seconds-m.endedAt > 2*time.Since(m.cycleEnded).Seconds()
}

// save stores the newest state, until there is none newer.
func (c *channel) save() {
	b, m := c.rig.service.background, &c.memory
	<-m.restored // a state that could not be read yet must not be replaced unseen
	for {
		m.mu.Lock()
		learned := m.unsaved
		m.unsaved, m.saving = nil, learned != nil
		m.mu.Unlock()
		if learned == nil {
			b.saving.Add(-1)
			return
		}
		var data []byte
		var err error
		c.rig.service.code(func() { data, err = learned.MarshalBinary() })
		if err == nil && c.rig.lease.State() != lease.Standby { // a new owner's state is newer
			ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
			err = b.store.SaveLearned(ctx, c.rig.name, c.name, data)
			cancel()
		}
		c.reportMemory("save", err) // the next cycle's state holds this one's too
		time.Sleep(saveEvery)
	}
}
