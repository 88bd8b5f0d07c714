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

var (
	errNoRoom       = errors.New("this instance has reached its limit of channels")
	errTooManyNames = refusal(wire.CodeBusy, fmt.Errorf("%w (limits.channels), and new rigs come too fast: does a rig's name hold a counter?", errNoRoom))
)

// admission decides which rig gives way to a new one, once the instance is at its limit of channels.
type admission struct {
	mu           sync.Mutex
	replacements *rate.Limiter
	seed         maphash.Seed
	began        time.Time
	refused      []refusedName // by the hash. A name replaces any other that has its place.
}

type refusedName struct {
	hash uint64
	at   time.Duration // when it was first refused, since began
}

func newAdmission() *admission {
	return &admission{
		replacements: rate.NewLimiter(replacementsPerSecond, replacementBurst),
		seed:         maphash.MakeSeed(), began: time.Now(),
	}
}

// withRoom calls try until it no longer returns errNoRoom, and forgets another rig before each new try.
func (s *Service) withRoom(rig string, now time.Time, try func() error) error {
	err := try()
	if !errors.Is(err, errNoRoom) {
		return err
	}
	a := s.admission
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.replacements.TokensAt(now) < 1 && !a.hasReturned(rig, now) {
		return errTooManyNames
	}
	for ; errors.Is(err, errNoRoom); err = try() {
		old := s.replaceable(rig, now)
		if old == nil {
			return refusal(wire.CodeLimit, fmt.Errorf("%w, %d (limits.channels)", errNoRoom, s.settings.Load().config.Limits.Channels))
		}
		a.replacements.AllowN(now, 1)
		s.forget(old)
	}
	return err
}

// hasReturned reports whether a name was refused a while ago, and remembers it if it is new.
func (a *admission) hasReturned(name string, now time.Time) bool {
	if a.refused == nil {
		a.refused = make([]refusedName, rememberedNames)
	}
	hash := maphash.String(a.seed, name)
	first := &a.refused[hash%rememberedNames]
	if first.hash != hash {
		*first = refusedName{hash, now.Sub(a.began)}
	}
	return now.Sub(a.began)-first.at >= returnAfter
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
