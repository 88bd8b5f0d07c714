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
	stored    atomic.Bool
	// replicated is set if the bucket has several copies, and so outlives any one server.
	replicated atomic.Bool
	// staleBefore is the revision of this instance's renewal missedRenewals renewals ago. Revisions
	// count all the bucket's writes, so a session that was last written before it has stopped.
	staleBefore atomic.Uint64

	stream    jetstream.Stream // the one that holds the bucket
	session   string
	revision  uint64
	recent    []uint64 // the revisions of the last renewals, since one failed
	renewed   time.Time
	networked bool // the server is part of a cluster or a leaf node, so JetStream may be elsewhere
	renewals  int
	peers     map[string]peer
}

// NewKeeper starts a session in the bucket that open returns. open is called again whenever
// the bucket stops answering.
func NewKeeper(ctx context.Context, b *bus.Bus, open func(context.Context) (jetstream.KeyValue, error)) (*Keeper, error) {
	k := &Keeper{bus: b, open: open, leases: map[string]*Lease{}, claimed: make(chan struct{}, 1)}
	if err := k.openBucket(ctx); err != nil {
		return nil, err
	}
	k.newSession()
	return k, k.renew(ctx)
}

func (k *Keeper) openBucket(ctx context.Context) error {
	bucket, err := k.open(ctx)
	if err != nil {
		return err
	}
	js, err := jetstream.New(k.bus.Conn)
	if err != nil {
		return err
	}
	stream, err := js.Stream(ctx, "KV_"+bucket.Bucket())
	if err != nil {
		return err
	}
	k.stream = stream
	k.replicated.Store(stream.CachedInfo().Config.Replicas > 1)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.bucket = bucket
	return nil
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
}

// Confirmed reports whether the leases that are held can be trusted now.
func (k *Keeper) Confirmed() bool {
	at := k.confirmed.Load()
	// The monotonic clock stands still while a machine sleeps, so ask the wall clock too.
	return at != nil && time.Since(*at) < validFor && time.Since(at.Round(0)) < validFor
}

// Stored reports whether JetStream stored the last renewal.
func (k *Keeper) Stored() bool { return k.stored.Load() && k.Confirmed() }

// Disconnected must be called when the connection drops. If the bucket has one copy, a server
// that restarts has forgotten the leases, and another instance may claim them first.
func (k *Keeper) Disconnected() {
	k.staleBefore.Store(0)
	if !k.replicated.Load() {
		k.confirmed.Store(nil)
	}
}

func (k *Keeper) newSession() {
	k.session, k.revision, k.recent, k.peers = "session."+rand.Text(), 0, nil, map[string]peer{}
	k.staleBefore.Store(0)
}

func (k *Keeper) renew(ctx context.Context) error {
	start := time.Now()
	revision, err := k.bucket.Update(ctx, k.session, []byte(alive), k.revision)
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		if err = k.resync(ctx); err == nil {
			revision, err = k.bucket.Update(ctx, k.session, []byte(alive), k.revision)
		}
	}
	k.stored.Store(err == nil)
	if err != nil {
		k.recent = nil
		k.staleBefore.Store(0)
		return err
	}
	if k.recent = append(k.recent, revision); len(k.recent) > missedRenewals {
		k.staleBefore.Store(k.recent[0])
		k.recent = k.recent[1:]
	}
	k.revision, k.renewed = revision, start
	k.renewals++
	k.networked = k.bus.Conn.ConnectedClusterName() != ""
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
// instance, so the leases stay valid. In a cluster or behind a leaf node they do so only for a
// while, since the network may have split.
func (k *Keeper) recover(ctx context.Context, cause error) {
	if ctx.Err() != nil || !k.bus.Conn.IsConnected() {
		return
	}
	start := time.Now()
	inGrace := !k.networked || start.Sub(k.renewed) < electionGrace
	if inGrace && !errors.Is(cause, jetstream.ErrKeyRevisionMismatch) && k.bus.Conn.FlushTimeout(requestTimeout) == nil && k.Confirmed() {
		k.confirmed.Store(&start)
	}
	if err := k.withTimeout(ctx, k.openBucket); err != nil {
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
