package lease

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// recheckEvery is the number of renewals between checks of whether a running owner has released a name.
const recheckEvery = 4

// peer is another instance's session, as last seen.
type peer struct {
	revision uint64
	missed   int
	ended    bool
}

// watchPeers runs once for each of this instance's own renewals. Counting those rather than
// seconds means that a peer is not blamed for the time in which JetStream was down.
func (k *Keeper) watchPeers(ctx context.Context) {
	seen := map[string]peer{}
	for _, l := range k.all() {
		if _, done := seen[l.holder]; done || l.holder == "" {
			continue
		}
		r := k.peers[l.holder]
		_ = k.withTimeout(ctx, func(ctx context.Context) error { return k.watch(ctx, l.holder, &r) }) // the next renewal looks again
		seen[l.holder] = r
	}
	k.peers = seen
}

func (k *Keeper) watch(ctx context.Context, session string, r *peer) error {
	entry, err := k.bucket.Get(ctx, session)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		r.missed++
	case err != nil:
		return err
	case entry.Revision() == r.revision:
		r.missed++
	default:
		*r = peer{revision: entry.Revision(), ended: string(entry.Value()) == ended}
	}
	if r.ended || r.missed < missedRenewals {
		return nil
	}
	_, err = k.bucket.Update(ctx, session, []byte(ended), r.revision)
	r.ended = err == nil
	return err
}

// settle acts on claims and releases, and stops in time for the next renewal.
func (k *Keeper) settle(ctx context.Context, renewal bool) {
	start := time.Now()
	for _, l := range k.all() {
		if time.Since(start) > renewEvery {
			return
		}
		_ = k.withTimeout(ctx, func(ctx context.Context) error { // what fails is tried after the next renewal
			switch {
			case l.released.Load():
				return k.release(ctx, l)
			case l.is(Pending), l.is(Standby) && renewal && (k.renewals%recheckEvery == 0 || k.peers[l.holder].ended):
				return k.acquire(ctx, l)
			}
			return nil
		})
	}
}

func (k *Keeper) acquire(ctx context.Context, l *Lease) error {
	key := leaseKey(l.name)
	entry, err := k.bucket.Get(ctx, key)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		_, err = k.bucket.Create(ctx, key, []byte(k.session))
	case err != nil || string(entry.Value()) == k.session:
	case k.hasEnded(ctx, string(entry.Value())):
		_, err = k.bucket.Update(ctx, key, []byte(k.session), entry.Revision())
	default:
		if !l.is(Standby) {
			k.bus.Log.Info().Msgf("standing by: another instance owns %s", l.name)
		}
		l.holder = string(entry.Value())
		l.set(Standby)
		return nil
	}
	if err != nil {
		return err
	}
	if l.is(Standby) {
		k.bus.Log.Info().Msgf("taking over %s", l.name)
	}
	l.holder = ""
	l.set(Held)
	return nil
}

func (k *Keeper) hasEnded(ctx context.Context, session string) bool {
	entry, err := k.bucket.Get(ctx, session)
	return err == nil && string(entry.Value()) == ended
}

func (k *Keeper) release(ctx context.Context, l *Lease) error {
	if !l.is(Standby) { // a pending claim may have replaced one that held the key
		entry, err := k.bucket.Get(ctx, leaseKey(l.name))
		if err == nil && string(entry.Value()) == k.session {
			// The bucket's Delete would leave a marker, and enough of those would fill the bucket.
			// Purging only up to this revision spares a newer owner's entry.
			subject := "$KV." + entry.Bucket() + "." + entry.Key()
			err = k.stream.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(entry.Revision()+1))
		}
		if err != nil && !errors.Is(err, jetstream.ErrKeyNotFound) {
			return err
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.leases[l.name] == l {
		delete(k.leases, l.name)
	}
	return nil
}

// Taken reports whether any running instance holds a name. An owner that has crashed stops counting
// after the time in which a standby would have replaced it.
func (k *Keeper) Taken(ctx context.Context, name string) (bool, error) {
	k.mu.Lock()
	bucket := k.bucket
	k.mu.Unlock()
	entry, err := bucket.Get(ctx, leaseKey(name))
	if err == nil {
		entry, err = bucket.Get(ctx, string(entry.Value()))
	}
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return false, nil
	}
	return err == nil && string(entry.Value()) == alive && entry.Revision() >= k.staleBefore.Load(), err
}
