package channels

import (
	"errors"
	"fmt"
	"hash/maphash"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/labquake/streamd/wire"
)

const (
	// minShortLived is how many short-lived rigs there must be before one may be replaced. A few are
	// rigs that have only just begun; many come from a sender whose name keeps changing.
	minShortLived = 16
	// Each replacement costs a lease, so a name that is new gets one only at this rate.
	replacementsPerSecond, replacementBurst = 10, 256
	// A name that comes again after returnAfter is no counter, and need not wait for that rate.
	returnAfter     = 50 * time.Millisecond
	rememberedNames = 1 << 16
)

var errNoRoom = errors.New("this instance has reached its limit of channels")

// admission decides which rig gives way to a new one, once the instance is at its limit of channels.
type admission struct {
	mu           sync.Mutex
	replacements *rate.Limiter
	seed         maphash.Seed
	// When each name was first refused, by its hash. When recent is full it becomes older.
	recent, older map[uint64]time.Time
}

func newAdmission() *admission {
	return &admission{
		replacements: rate.NewLimiter(replacementsPerSecond, replacementBurst),
		seed:         maphash.MakeSeed(), recent: map[uint64]time.Time{},
	}
}

// withRoom calls try until it no longer returns errNoRoom, and forgets another rig before each new try.
func (s *Service) withRoom(rig string, now time.Time, try func() error) error {
	err := try()
	if !errors.Is(err, errNoRoom) {
		return err
	}
	limit := s.settings.Load().config.Limits.Channels
	a := s.admission
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.replacements.TokensAt(now) < 1 && !a.hasReturned(rig, now) {
		return refusal(wire.CodeBusy, fmt.Errorf("%w, %d (limits.channels), and new rigs come too fast: does a rig's name hold a counter?", errNoRoom, limit))
	}
	for ; errors.Is(err, errNoRoom); err = try() {
		old := s.replaceable(rig, now)
		if old == nil {
			return refusal(wire.CodeLimit, fmt.Errorf("%w, %d (limits.channels)", errNoRoom, limit))
		}
		a.replacements.AllowN(now, 1)
		s.forget(old)
	}
	return err
}

// hasReturned reports whether a name was refused a while ago, and remembers it if it is new.
func (a *admission) hasReturned(name string, now time.Time) bool {
	key := maphash.String(a.seed, name)
	for _, refused := range []map[uint64]time.Time{a.recent, a.older} {
		if first, ok := refused[key]; ok {
			return now.Sub(first) >= returnAfter
		}
	}
	if len(a.recent) == rememberedNames {
		a.recent, a.older = map[uint64]time.Time{}, a.recent
	}
	a.recent[key] = now
	return false
}

// replaceable returns the rig that has been silent longest among those that may be forgotten, or nil.
// They are the stale rigs and, if there are many, those that have been silent for longer than they ever sent.
func (s *Service) replaceable(except string, now time.Time) *rig {
	settings := s.settings.Load()
	var stale, shortLived *rig
	older := func(a, b *rig) *rig {
		if a != nil && a.heard.Load().Before(*b.heard.Load()) {
			return a
		}
		return b
	}
	count := 0
	for _, r := range s.allRigs() {
		switch heard := *r.heard.Load(); {
		case r.name == except:
		case now.Sub(heard) > heard.Sub(r.created):
			shortLived, count = older(shortLived, r), count+1
			fallthrough
		default:
			if now.Sub(heard) > settings.rig(r.name).StaleAfter {
				stale = older(stale, r)
			}
		}
	}
	if count >= minShortLived {
		return shortLived
	}
	return stale
}

// forget frees a rig and its channels at once.
func (s *Service) forget(r *rig) {
	s.mu.Lock()
	if s.rigs[r.name] == r {
		delete(s.rigs, r.name)
	}
	s.mu.Unlock()
	r.forgotten.Store(true)
	for _, c := range r.allChannels() {
		for t, _, _, ok := c.queue.pop(); ok; t, _, _, ok = c.queue.pop() {
			c.lose(t)
		}
	}
	r.freeChannels(time.Now().Add(time.Hour))
	r.lease.Release()
}
