package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/internal/daemon/bus"
)

const (
	renewEvery     = 500 * time.Millisecond
	requestTimeout = 700 * time.Millisecond
	// An owner stops trusting its leases validFor after a renewal, and a standby ends the
	// session no sooner than missedRenewals × renewEvery after it, which must be longer.
	validFor       = 2500 * time.Millisecond
	missedRenewals = 7
	// electionGrace covers a JetStream election (4 to 9 s), during which no instance can
	// renew a session or end one, so the owner may as well carry on.
	electionGrace = 15 * time.Second
	// purgeEvery is the number of renewals between purges of released keys.
	purgeEvery = 7200

	alive = "alive"
	ended = "ended"
)

// Keeper holds an instance's leases.
type Keeper struct {
	bus  *bus.Bus
	open func(context.Context) (jetstream.KeyValue, error)

	mu      sync.Mutex
	leases  map[string]*Lease
	bucket  jetstream.KeyValue // written under mu, and only by Run's goroutine
	claimed chan struct{}

	confirmed atomic.Pointer[time.Time]
	clustered atomic.Bool
	stored    atomic.Bool

	session  string
	revision uint64
	renewed  time.Time
	renewals int
	peers    map[string]peer
}

// NewKeeper starts a session in the bucket that open returns. open is called again whenever
// the bucket stops answering.
func NewKeeper(ctx context.Context, b *bus.Bus, open func(context.Context) (jetstream.KeyValue, error)) (*Keeper, error) {
	bucket, err := open(ctx)
	if err != nil {
		return nil, err
	}
	k := &Keeper{bus: b, open: open, bucket: bucket, leases: map[string]*Lease{}, claimed: make(chan struct{}, 1)}
	k.newSession()
	return k, k.renew(ctx)
}

// Run keeps the leases until ctx ends, and then hands them all over.
func (k *Keeper) Run(ctx context.Context) {
	next := time.NewTimer(renewEvery)
	for {
		select {
		case <-ctx.Done():
			k.confirmed.Store(nil)
			_ = k.withTimeout(context.WithoutCancel(ctx), func(ctx context.Context) error { // if this fails, the session expires
				_, err := k.bucket.PutString(ctx, k.session, ended)
				return err
			})
			return
		case <-k.claimed:
			k.settle(ctx, false)
		case <-next.C:
			next.Reset(renewEvery)
			k.step(ctx)
		}
	}
}

// step renews the session and then, if that worked, acts on the other instances and the claims.
func (k *Keeper) step(ctx context.Context) {
	if err := k.withTimeout(ctx, k.renew); err != nil {
		k.recover(ctx, err)
		return
	}
	k.watchPeers(ctx)
	k.settle(ctx, true)
	if k.renewals%purgeEvery == 0 {
		_ = k.withTimeout(ctx, func(ctx context.Context) error { return k.bucket.PurgeDeletes(ctx) }) // the next purge will try again
	}
}

// Confirmed reports whether the leases that are held can be trusted now.
func (k *Keeper) Confirmed() bool {
	at := k.confirmed.Load()
	// The monotonic clock stands still while a machine sleeps, so ask the wall clock too.
	return at != nil && time.Since(*at) < validFor && time.Since(at.Round(0)) < validFor
}

// Stored reports whether JetStream stored the last renewal.
func (k *Keeper) Stored() bool { return k.stored.Load() && k.Confirmed() }

// Disconnected must be called when the connection drops. A lone server that restarts has
// forgotten the leases, and another instance may claim them first.
func (k *Keeper) Disconnected() {
	if !k.clustered.Load() {
		k.confirmed.Store(nil)
	}
}

func (k *Keeper) newSession() {
	k.session, k.revision, k.peers = "session."+rand.Text(), 0, map[string]peer{}
}

func (k *Keeper) renew(ctx context.Context) error {
	start := time.Now()
	revision, err := k.bucket.Update(ctx, k.session, []byte(alive), k.revision)
	if errors.Is(err, jetstream.ErrKeyExists) {
		if err = k.resync(ctx); err == nil {
			revision, err = k.bucket.Update(ctx, k.session, []byte(alive), k.revision)
		}
	}
	k.stored.Store(err == nil)
	if err != nil {
		return err
	}
	k.revision, k.renewed = revision, start
	k.renewals++
	k.clustered.Store(k.bus.Conn.ConnectedClusterName() != "")
	lapsed := !k.Confirmed()
	k.confirmed.Store(&start)
	if lapsed {
		for _, l := range k.all() {
			l.notify()
		}
	}
	return nil
}

// resync finds out why the session's key is not as this instance left it.
func (k *Keeper) resync(ctx context.Context) error {
	entry, err := k.bucket.Get(ctx, k.session)
	next := Standby
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound): // the server restarted
		next = Pending
	case err != nil:
		return err
	case string(entry.Value()) == alive: // a renewal arrived, but not its answer
		k.revision = entry.Revision()
		return nil
	default:
		k.bus.Log.Warn().Msg("this instance was unresponsive, and another has taken over its rigs and regions")
	}
	k.newSession()
	for _, l := range k.all() {
		l.holder = ""
		if !l.is(Standby) {
			l.set(next)
		}
	}
	return nil
}

// recover follows a failed renewal. If the server itself still answers, JetStream is down for every
// instance, so the leases stay valid. In a cluster they do so only for a while, since it may have split.
func (k *Keeper) recover(ctx context.Context, cause error) {
	if ctx.Err() != nil || !k.bus.Conn.IsConnected() {
		return
	}
	start := time.Now()
	inGrace := !k.clustered.Load() || start.Sub(k.renewed) < electionGrace
	if inGrace && !errors.Is(cause, jetstream.ErrKeyExists) && k.bus.Conn.FlushTimeout(requestTimeout) == nil && k.Confirmed() {
		k.confirmed.Store(&start)
	}
	err := k.withTimeout(ctx, func(ctx context.Context) error {
		bucket, err := k.open(ctx)
		if err == nil {
			k.mu.Lock()
			k.bucket = bucket
			k.mu.Unlock()
		}
		return err
	})
	if err != nil {
		k.bus.Errors.Report("JetStream", fmt.Errorf("cannot renew this instance's leases: %w", err))
	}
}

func (k *Keeper) withTimeout(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return request(ctx)
}

func (k *Keeper) all() []*Lease {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Values(k.leases))
}
