package ingest

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

// The defaults of a [StreamConfig].
const (
	DefaultWindow  = 150_000
	DefaultJoinGap = 256
	DefaultRate    = 4e6
)

// MaxClockLead is how long after its receipt a chunk may be dated. It lets a wrong time zone pass.
const MaxClockLead = 24 * time.Hour

// maxGapWindows bounds the windows that one jump emits: they are the last ones that it passes.
const maxGapWindows = 16

// StreamConfig sets up a [Stream]. Zero values take the defaults.
type StreamConfig struct {
	Window  int     // samples in a window
	Hop     int     // samples between windows; by default Window
	JoinGap int     // the longest gap that a window may span; negative: none
	Rate    float64 // when chunks give none
}

// Counters are a stream's totals over all its runs. They never fall.
type Counters struct {
	Samples    int64 // entered the ring
	Lost       int64 // indices that were passed over
	Joined     int64 // those of Lost in gaps short enough to join
	Duplicates int64 // samples at indices that had already arrived
	Rejected   int64 // chunks that were refused, came too late, or jumped and were not continued
	Restarts   int64 // runs that began without a new name
}

// Stream orders one channel's chunks and cuts them into windows. It is not safe for concurrent use.
type Stream struct {
	config   StreamConfig
	counters Counters
	ring     ring
	runState

	sentRun, previousRun string // as the sender names them
	restarts             int    // under sentRun
	nextUnindexed        int64  // where a chunk with no index goes
	indexed              bool   // whether the last chunk had an index

	ahead       queue // chunks beyond next, waiting for those before them
	behind      queue // chunks before next that do not repeat what is in the ring: perhaps a restart
	behindCount int64 // chunks that have been put behind
}

// runState is what a new run forgets.
type runState struct {
	run      string
	started  bool    // some sample has been written
	emitted  bool    // some window has been emitted
	broken   bool    // there has been a gap
	next     int64   // the index that the ring expects
	filled   int64   // samples written since the last gap
	rate     float64 // as first given since it last changed
	deadTime int64   // the last gap that was joined
	arrivals int64   // chunks that brought something new
	recent   fingerprints
}

// NewStream returns a stream with an empty ring.
func NewStream(config StreamConfig) (*Stream, error) {
	s := &Stream{}
	if err := s.Reconfigure(config); err != nil {
		return nil, err
	}
	return s, nil
}

// Reconfigure changes the settings for later chunks. The ring is kept unless the window's size changes.
func (s *Stream) Reconfigure(config StreamConfig) error {
	config.Window = cmp.Or(config.Window, DefaultWindow)
	config.Hop = cmp.Or(config.Hop, config.Window)
	config.JoinGap = max(0, cmp.Or(config.JoinGap, DefaultJoinGap))
	config.Rate = cmp.Or(config.Rate, DefaultRate)
	switch {
	case config.Window < 0 || config.Hop < 0:
		return fmt.Errorf("the window (%d) and the hop (%d) must be positive numbers of samples", config.Window, config.Hop)
	case !validRate(config.Rate):
		return fmt.Errorf("the rate is %g: it must be %s", config.Rate, rateRange)
	}
	if config.Window != s.config.Window {
		s.ring, s.filled = ring{size: config.Window}, 0
	}
	s.config = config
	return nil
}

// Push takes the next chunk of one channel and calls emit for each multiple of the hop that the
// stream passes. A chunk that is out of order is copied and held. Errors are of type [*Error].
func (s *Stream) Push(c Chunk, emit func(Window)) error {
	if len(c.Channels) > 1 {
		panic("ingest: Push takes one Lane of an interleaved chunk")
	}
	if err := s.admit(&c); err != nil {
		s.counters.Rejected++
		return err
	}
	if c.Run != "" && c.Run != s.sentRun {
		if s.isFromPreviousRun(&c) {
			s.counters.Rejected++
			return nil
		}
		s.endRun(emit)
		s.previousRun, s.sentRun, s.restarts = s.sentRun, strings.Clone(c.Run), 0
		s.dropBehind()
		s.beginRun(s.sentRun)
	}
	if len(c.Data) == 0 {
		if c.Ordered {
			s.Flush(emit)
		}
		return nil
	}
	if !c.HasIndex {
		c.Index = s.nextUnindexed
	}
	c.Rate = cmp.Or(c.Rate, s.config.Rate)
	s.nextUnindexed, s.indexed = c.end(), c.HasIndex
	s.place(&c, emit)
	return nil
}

// Preview says what Push would do with c, and changes nothing. inOrder is true if c would go straight
// into the ring with no chunk held, and endsWindow is false if it would also emit no window.
func (s *Stream) Preview(c Chunk) (inOrder, endsWindow bool) {
	if !c.HasIndex {
		c.Index = s.nextUnindexed
	}
	inOrder = s.started && s.Held() == 0 && (c.Run == "" || c.Run == s.sentRun) && (c.Index == s.next || s.followsDeadTime(&c))
	return inOrder, !inOrder || c.end()/int64(s.config.Hop) != s.next/int64(s.config.Hop)
}

func (s *Stream) admit(c *Chunk) error {
	if err := c.Check(); err != nil {
		return err
	}
	if !c.Time.IsZero() && !c.Received.IsZero() && c.Time.Sub(c.Received) > MaxClockLead {
		s.Break()
		return refuse(CodeFutureTime, "the chunk is dated %s, more than a day after its receipt: set the rig's clock, or leave out %s",
			c.Time.UTC().Format(time.RFC3339), HeaderTime)
	}
	return nil
}

// isFromPreviousRun reports whether c is a last chunk of the previous run, overtaken by the present one.
func (s *Stream) isFromPreviousRun(c *Chunk) bool {
	return c.Run == s.previousRun && c.Index > 0 && s.arrivals <= ReorderChunks
}

// Break says that chunks may have been lost. A stream without indices cannot see that for
// itself, so its window empties; one with indices is not affected.
func (s *Stream) Break() {
	if s.started && !s.indexed {
		s.emptyWindow()
	}
}

// Counters returns the totals so far. A held chunk is not yet in any of them.
func (s *Stream) Counters() Counters { return s.counters }

// Held returns the number of chunks that wait for their neighbours or for [Stream.Flush].
func (s *Stream) Held() int { return len(s.ahead) + len(s.behind) }

// Run returns the name of the present run, as [Window.Run] gives it.
func (s *Stream) Run() string { return s.run }

// Index returns the index after the newest sample in the ring.
func (s *Stream) Index() int64 { return s.next }

// State returns the state that a window would have if it ended now.
func (s *Stream) State() State {
	switch {
	case s.filled >= int64(s.config.Window):
		return Complete
	case s.broken:
		return Gap
	}
	return Warming
}

func (s *Stream) beginRun(name string) {
	s.runState = runState{run: name}
	s.nextUnindexed, s.ring.count = 0, 0
}

func (s *Stream) emptyWindow() { s.filled, s.broken = 0, true }

// apply skips any samples that are missing before c, and writes those of c that are new.
func (s *Stream) apply(c *Chunk, emit func(Window)) {
	frames := c.Frames()
	from := int(max(0, min(s.next-c.Index, int64(frames))))
	s.counters.Duplicates += int64(from)
	if from == frames {
		return
	}
	if !s.started {
		s.started, s.next, s.rate = true, c.Index, c.Rate
	}
	if !SameRate(c.Rate, s.rate) {
		s.rate = c.Rate
		s.emptyWindow()
	}
	if c.Index > s.next {
		s.passGap(c, emit)
	}
	s.recent.add(c)
	for hop := int64(s.config.Hop); from < frames; {
		n := min(int64(frames-from), hop-s.next%hop)
		s.ring.write(c, from, from+int(n))
		from += int(n)
		s.next += n
		s.filled += n
		s.counters.Samples += n
		if s.next%hop == 0 {
			s.emitAt(s.next, c, emit)
		}
	}
}

func (s *Stream) passGap(c *Chunk, emit func(Window)) {
	gap, hop := c.Index-s.next, int64(s.config.Hop)
	s.counters.Lost = min(s.counters.Lost, math.MaxInt64-gap) + gap
	if gap <= int64(s.config.JoinGap) {
		s.counters.Joined += gap
		s.deadTime = gap
	} else {
		s.emptyWindow()
	}
	last := c.Index / hop
	for n := max(s.next/hop, last-maxGapWindows) + 1; n <= last; n++ {
		s.emitAt(n*hop, c, emit)
	}
	s.next = c.Index
}

func (s *Stream) emitAt(index int64, c *Chunk, emit func(Window)) {
	w := Window{Index: index, Run: s.run, NewRun: !s.emitted, Rate: s.rate, State: s.State(), ring: &s.ring}
	start := c.Time
	if start.IsZero() {
		start = c.Received
	}
	if !start.IsZero() {
		w.Time = start.Add(Duration(index-c.Index, c.Rate)).UTC()
	}
	s.emitted = true
	emit(w)
}
