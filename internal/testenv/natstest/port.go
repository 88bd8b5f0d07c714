package natstest

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"testing"
)

var portsGiven atomic.Int64

// FreePort returns a loopback port below the range from which the system hands them out, so that
// no connection takes it before, or between two runs of, the server that it is for.
func FreePort(t testing.TB) int {
	t.Helper()
	for {
		port := 10_000 + (os.Getpid()*50+int(portsGiven.Add(1)))%20_000
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			if err := listener.Close(); err != nil {
				t.Fatal(err)
			}
			return port
		}
	}
}
