// Package lease gives each rig and region one owner among the instances on a
// NATS cluster, through a JetStream key-value bucket.
//
// An instance renews one key, its session, however much it owns. A lease's key
// names a session. A standby takes a lease only after marking that session
// ended, which fails if the owner has renewed it meanwhile.
package lease

import (
	"encoding/base64"
	"sync/atomic"
)

// State is what an instance may do with a leased stream.
type State int32

// The states.
const (
	Pending State = iota // the owner is not known yet: keep the input, and publish nothing
	Held                 // this instance owns it
	Standby              // another instance owns it
)

// Lease is this instance's claim on a name.
type Lease struct {
	keeper  *Keeper
	name    string
	changed func()

	state    atomic.Int32
	released atomic.Bool
	holder   string // the session that has it, in Standby; the keeper's goroutine alone uses it
}

// Claim asks for a name, until Release. changed, if not nil, is called from the keeper's
// goroutine whenever State may have changed, except when a lease simply expires.
func (k *Keeper) Claim(name string, changed func()) *Lease {
	l := &Lease{keeper: k, name: name, changed: changed}
	k.mu.Lock()
	k.leases[name] = l
	k.mu.Unlock()
	select {
	case k.claimed <- struct{}{}:
	default:
	}
	return l
}

// State is cheap enough to ask before each result. An owner that was frozen finds
// its lease Pending on waking, and so cannot repeat what a standby has published.
func (l *Lease) State() State {
	state := State(l.state.Load())
	if state == Held && !l.keeper.Confirmed() {
		return Pending
	}
	return state
}

// Release gives the name up.
func (l *Lease) Release() { l.released.Store(true) }

func (l *Lease) is(state State) bool { return State(l.state.Load()) == state }

func (l *Lease) set(state State) {
	if State(l.state.Swap(int32(state))) != state {
		l.notify()
	}
}

func (l *Lease) notify() {
	if l.changed != nil {
		l.changed()
	}
}

// leaseKey encodes the name, since a key allows fewer characters than a subject.
func leaseKey(name string) string {
	return "lease." + base64.RawURLEncoding.EncodeToString([]byte(name))
}
