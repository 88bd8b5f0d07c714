package channels

import (
	"strconv"
	"testing"

	"github.com/nats-io/nats.go"
)

func TestFloodLosesOnlyItsOwnMessagesAndKeepsTheirOrder(t *testing.T) {
	s := &Service{}
	flood, healthy, data := &rig{service: s}, &rig{service: s}, make([]byte, 1<<20)
	if healthy.divert(&message{Msg: &nats.Msg{}}, false) {
		t.Fatal("a message was diverted although nothing is behind")
	}
	// Both are open already, so no goroutine empties them.
	flood.siding.open, healthy.siding.open = true, true
	s.openSidings.Store(2)
	send := func(r *rig, n int) {
		if !r.divert(&message{Msg: &nats.Msg{Subject: strconv.Itoa(n), Data: data}}, false) {
			t.Fatalf("message %d would overtake those that wait", n)
		}
	}
	for n := range 100 {
		send(flood, n)
	}
	send(healthy, 0)
	if m, refused, ok := healthy.nextDiverted(); !ok || refused > 0 || m.afterLoss {
		t.Errorf("the healthy rig: taken %t, %d refused, after a loss %t", ok, refused, m.afterLoss)
	}

	// Half of 64 MiB is the flood's share.
	for n := range 32 {
		if m, refused, _ := flood.nextDiverted(); m.Subject != strconv.Itoa(n) || m.afterLoss || n == 0 && refused != 68 {
			t.Fatalf("message %d is %s, with %d refused, after a loss %t", n, m.Subject, refused, m.afterLoss)
		}
	}
	send(flood, 100)
	if m, _, _ := flood.nextDiverted(); m.Subject != "100" || !m.afterLoss {
		t.Errorf("after the loss came %s, which says so: %t", m.Subject, m.afterLoss)
	}
	if _, _, more := flood.nextDiverted(); more || flood.siding.open || s.sidingBytes.Load() != 0 {
		t.Errorf("the siding did not close, or %d bytes are still counted", s.sidingBytes.Load())
	}
}
