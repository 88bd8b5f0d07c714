package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/labquake/streamd/wire"
)

const (
	// Each write waits for the disk, so all the streams share savesPerSecond of them.
	saveEvery      = time.Second
	savesPerSecond = 20
)

// ErrLoading means that a stream's stored history has not been read yet.
var ErrLoading = errors.New("the stored history is still being read")

// Lab keeps the history of the channels and rigs that this instance serves. It is safe for concurrent use.
type Lab struct {
	store   Store
	report  func(error)
	now     func() time.Time
	session float64
	arrived chan struct{}

	mu       sync.RWMutex
	journals map[stream]*journal
}

// stream is a channel, or a rig if the channel is empty.
type stream struct{ rig, channel string }

func (s stream) path() []string {
	if s.channel == "" {
		return []string{wire.Rig, s.rig}
	}
	return []string{wire.Lab, s.rig, s.channel}
}

// NewLab returns a history that saves nothing until [Lab.Run]. It tells report of each error.
func NewLab(store Store, report func(error), now func() time.Time) *Lab {
	return &Lab{store: store, report: report, now: now, session: epoch(now()), arrived: make(chan struct{}, 1), journals: map[stream]*journal{}}
}

func (l *Lab) find(s stream) *journal {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.journals[s]
}

func (l *Lab) journal(s stream) *journal {
	if j := l.find(s); j != nil {
		return j
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.journals[s] == nil {
		l.journals[s] = &journal{path: s.path()}
		signal(l.arrived)
	}
	return l.journals[s]
}

func signal(changed chan<- struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}

// Run loads the past of each new stream and saves the changes, until ctx ends.
func (l *Lab) Run(ctx context.Context) {
	var loader sync.WaitGroup
	loader.Go(func() {
		for tick := time.Tick(saveEvery); ctx.Err() == nil; {
			l.load(ctx)
			select {
			case <-ctx.Done():
			case <-l.arrived:
			case <-tick:
			}
		}
	})
	pace := rate.NewLimiter(savesPerSecond, savesPerSecond)
	for tick := time.Tick(saveEvery); ctx.Err() == nil; {
		l.save(ctx, func() bool { return pace.Wait(ctx) == nil })
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
	loader.Wait()
}

// Flush saves what [Lab.Run] has left, as far as ctx allows.
func (l *Lab) Flush(ctx context.Context) {
	l.load(ctx)
	l.save(ctx, func() bool { return ctx.Err() == nil })
}

func (l *Lab) all() []*journal {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Collect(maps.Values(l.journals))
}

func (l *Lab) load(ctx context.Context) {
	for _, j := range l.all() {
		if j.isLoaded() {
			continue
		}
		attempt, cancel := context.WithTimeout(ctx, storeTimeout)
		err := j.load(attempt, l.store, l.session)
		cancel()
		if ctx.Err() != nil {
			return
		}
		l.reportFor(j, err)
	}
}

func (l *Lab) save(ctx context.Context, mayWrite func() bool) {
	for _, j := range l.all() {
		if !j.isDue() {
			continue
		}
		if !mayWrite() {
			return
		}
		attempt, cancel := context.WithTimeout(ctx, storeTimeout)
		if err := j.save(attempt, l.store, l.session); ctx.Err() == nil {
			l.reportFor(j, err)
		}
		cancel()
	}
}

func (l *Lab) reportFor(j *journal, err error) {
	if err != nil {
		l.report(fmt.Errorf("the history of %s: %w", strings.Join(j.path, "."), err))
	}
}

// Serves reports whether this instance has the history of a rig's channel or, for "", of the rig.
func (l *Lab) Serves(rig, channel string) bool { return l.find(stream{rig, channel}) != nil }

// Chart returns the history of a rig's channel or, for "", of the rig, and nil if it has none.
// That of a stream that this instance does not serve is read from the store.
func (l *Lab) Chart(ctx context.Context, rig, channel string, request wire.ChartRequest) (*wire.LabChart, error) {
	var t *track
	if j := l.find(stream{rig, channel}); j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		if t = j.track; t == nil {
			return nil, ErrLoading
		}
	} else {
		records, err := l.store.ChartRecords(ctx, stream{rig, channel}.path()...)
		if err != nil {
			return nil, err
		}
		t, _ = replay(records) // damage is reported when the stream is next served
	}
	if len(t.Curve.Times)+len(t.Notes) == 0 {
		return nil, nil
	}
	chart := t.chart(request)
	return &chart, nil
}
