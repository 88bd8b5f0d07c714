package lease

import (
	"context"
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
