package lease

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/testenv/natstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newKeeper joins the server at url. The tests call step in place of Run, so that they decide
// the order of the instances' renewals, and a keeper that takes no step is a frozen instance.
func newKeeper(t *testing.T, url string) *Keeper {
	t.Helper()
	conn := natstest.Connect(t, url)
	js, err := jetstream.New(conn)
	must(t, err)
	b := &bus.Bus{Conn: conn, Log: zerolog.Nop(), Errors: bus.NewErrorLog(zerolog.Nop())}
	k, err := NewKeeper(t.Context(), b, func(ctx context.Context) (jetstream.KeyValue, error) {
		return js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "leases", Storage: jetstream.MemoryStorage})
	})
	must(t, err)
	return k
}

func stepUntil(t *testing.T, l *Lease, want State) (steps int) {
	t.Helper()
	natstest.Eventually(t, "the state of "+l.name, func() bool {
		l.keeper.step(t.Context())
		steps++
		return l.State() == want
	})
	return steps
}

// ownerAndStandby returns the claims of two instances on one name.
func ownerAndStandby(t *testing.T) (owner, standby *Lease) {
	t.Helper()
	url := natstest.Start(t).ClientURL()
	const name = "the rig é*"
	owner, standby = newKeeper(t, url).Claim(name, nil), newKeeper(t, url).Claim(name, nil)
	stepUntil(t, owner, Held)
	stepUntil(t, standby, Standby)
	return owner, standby
}

func TestOwnerThatRenewsKeepsItsLease(t *testing.T) {
	t.Parallel()
	owner, standby := ownerAndStandby(t)
	for range 5 {
		stepUntil(t, owner, Held)
		for range missedRenewals - 1 {
			standby.keeper.step(t.Context())
		}
		if standby.State() != Standby {
			t.Fatalf("the standby's state is %v", standby.State())
		}
	}
}

func TestFrozenOwnerIsReplacedAndThenStandsBy(t *testing.T) {
	t.Parallel()
	owner, standby := ownerAndStandby(t)
	if steps := stepUntil(t, standby, Held); steps <= missedRenewals {
		t.Errorf("the standby took over after only %d renewals", steps)
	}
	stepUntil(t, owner, Standby)
	stepUntil(t, standby, Held)
}

func TestOwnerDistrustsItsLeaseBeforeAStandbyCanTakeIt(t *testing.T) {
	t.Parallel()
	owner, _ := ownerAndStandby(t)
	renewed := owner.keeper.confirmed.Load().Add(-(missedRenewals - 1) * renewEvery)
	owner.keeper.confirmed.Store(&renewed)
	if owner.State() != Pending {
		t.Errorf("the state is %v, want Pending", owner.State())
	}
}

func TestReleasedNamePassesOn(t *testing.T) {
	t.Parallel()
	owner, standby := ownerAndStandby(t)
	owner.Release()
	natstest.Eventually(t, "the name to be free", func() bool {
		owner.keeper.step(t.Context())
		taken, err := standby.keeper.Taken(t.Context(), owner.name)
		return err == nil && !taken
	})
	stepUntil(t, standby, Held)
	if taken, err := owner.keeper.Taken(t.Context(), owner.name); !taken || err != nil {
		t.Errorf("Taken gives %v, %v", taken, err)
	}
}

func TestReleasedNamesTakeNoRoom(t *testing.T) {
	t.Parallel()
	k := newKeeper(t, natstest.Start(t).ClientURL())
	kept := k.Claim("kept", nil)
	for i := range 20 {
		l := k.Claim(fmt.Sprint("rig ", i%15), nil)
		stepUntil(t, l, Held)
		l.Release()
	}
	natstest.Eventually(t, "only the session and one lease to be left", func() bool {
		k.step(t.Context())
		status, err := k.bucket.Status(t.Context())
		return err == nil && status.Values() == 2
	})
	if taken, err := k.Taken(t.Context(), kept.name); !taken || err != nil {
		t.Errorf("the kept name: Taken gives %v, %v", taken, err)
	}
}

func TestCrashedOwnerWithoutAStandbyStopsCounting(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t).ClientURL()
	owner, other := newKeeper(t, url).Claim("name", nil), newKeeper(t, url)
	takenAfter := func(renewals int) bool {
		for range renewals {
			other.step(t.Context())
		}
		taken, err := other.Taken(t.Context(), "name")
		must(t, err)
		return taken
	}
	for range 2 {
		stepUntil(t, owner, Held)
		if !takenAfter(missedRenewals - 1) {
			t.Error("an owner that is only late does not count")
		}
		natstest.Eventually(t, "the silent owner to stop counting", func() bool { return !takenAfter(1) })
	}
}

// replicatedBucket refuses an update as a replicated bucket may, with an error that does not match ErrKeyExists.
type replicatedBucket struct{ jetstream.KeyValue }

func (b replicatedBucket) Update(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	next, err := b.KeyValue.Update(ctx, key, value, revision)
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		err = jetstream.ErrKeyRevisionMismatch
	}
	return next, err
}

func TestReplacedOwnerUnderstandsAReplicatedBucketsRefusal(t *testing.T) {
	t.Parallel()
	owner, standby := ownerAndStandby(t)
	stepUntil(t, standby, Held)
	owner.keeper.bucket = replicatedBucket{owner.keeper.bucket}
	must(t, owner.keeper.renew(t.Context()))
	if owner.State() != Standby {
		t.Errorf("the replaced owner's state is %v", owner.State())
	}
}

func TestStoppedOwnerEndsItsSession(t *testing.T) {
	t.Parallel()
	owner, standby := ownerAndStandby(t)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	owner.keeper.Run(stopped)
	if owner.State() == Held {
		t.Error("the stopped owner still holds its lease")
	}
	natstest.Eventually(t, "the session to end", func() bool { return standby.keeper.hasEnded(t.Context(), owner.keeper.session) })
	stepUntil(t, standby, Held)
}

func TestLeaseIsClaimedAgainWhenTheServerForgetsIt(t *testing.T) {
	t.Parallel()
	k := newKeeper(t, natstest.Start(t).ClientURL())
	changes := 0
	l := k.Claim("name", func() { changes++ })
	stepUntil(t, l, Held)
	js, err := jetstream.New(k.bus.Conn)
	must(t, err)
	must(t, js.DeleteKeyValue(t.Context(), "leases"))
	k.Disconnected()
	before := changes
	stepUntil(t, l, Held)
	if taken, err := k.Taken(t.Context(), "name"); !taken || err != nil || changes == before {
		t.Errorf("Taken gives %v, %v, after %d notices", taken, err, changes-before)
	}
}
