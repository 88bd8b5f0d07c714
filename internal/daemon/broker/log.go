package broker

import (
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
)

// serverLog passes the server's warnings and errors on to the daemon's log.
type serverLog struct {
	log zerolog.Logger
	// fatal receives the reason why the server did not start, which it reports only to its log.
	fatal chan error
	// sawError is set at the first error. Until then there is no need to ask the server about its health.
	sawError atomic.Bool
}

func newServerLog(log zerolog.Logger) *serverLog {
	// A client that retries a refused action must not flood the log.
	limit := &zerolog.BurstSampler{Burst: 10, Period: time.Minute}
	return &serverLog{log: log.With().Str("source", "NATS server").Logger().Sample(limit), fatal: make(chan error, 1)}
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Errorf(format string, args ...any) {
	l.sawError.Store(true)
	l.Warnf(format, args...)
}

// Warnf leaves out the messages that have no arguments. That is how the server logs a line which
// it cannot parse, and such a line may hold a client's password.
func (l *serverLog) Warnf(format string, args ...any) {
	if len(args) > 0 {
		l.log.Warn().Msgf(format, args...)
	}
}

func (l *serverLog) Fatalf(format string, args ...any) {
	err := fmt.Errorf("the embedded NATS server cannot start: "+format, args...)
	if slices.ContainsFunc(args, func(arg any) bool { _, ok := arg.(*net.OpError); return ok }) {
		err = fmt.Errorf("%w: "+format, append([]any{ErrListen}, args...)...)
	}
	select {
	case l.fatal <- err:
	default:
	}
}
