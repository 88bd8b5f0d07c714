package regions_test

import (
	"net"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

// storedAt finds the server's time of a stored message, which is in its reply subject.
var storedAt = regexp.MustCompile(`\$JS\.ACK\.\S*\.(\d{19})\.`)

// slowClock dials connections on which the server's clock seems to be 16 minutes slow.
type slowClock struct{ changed atomic.Int64 }

func (c *slowClock) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return slowClockConn{conn, c}, err
}

type slowClockConn struct {
	net.Conn
	clock *slowClock
}

func (c slowClockConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	for _, match := range storedAt.FindAllSubmatch(data[:n], -1) {
		nanoseconds, _ := strconv.ParseInt(string(match[1]), 10, 64) // the pattern admits only digits
		copy(match[1], strconv.FormatInt(nanoseconds-int64(16*time.Minute), 10))
		c.clock.changed.Add(1)
	}
	return n, err
}

func TestASlowServerClockLeavesARegionFresh(t *testing.T) {
	s, clock := newSite(t), new(slowClock)
	s.options = []nats.Option{nats.SetCustomDialer(clock)}
	i := s.start(chile())
	s.send(append(history(t), quake("a", time.Minute, 5))...)
	if status := i.awaitEvent("a").Status; status.Status != wire.OK {
		t.Errorf("the status is %+v", status)
	}
	i.stop()
	if status := s.start(chile()).awaitEvent("a").Status; status.Status != wire.OK {
		t.Errorf("after a restart the status is %+v", status)
	}
	if clock.changed.Load() == 0 {
		t.Error("no message had the server's time, so the test shows nothing")
	}
}
