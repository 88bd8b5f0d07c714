package broker

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/labquake/streamd/internal/daemon/bus"
)

// serverLog passes on the server's warnings. Its fatal errors, such as a port
// in use, are the only way in which it says why it did not start.
type serverLog struct {
	errorLog *bus.ErrorLog
	fatal    chan error
	// writeError is the first failure to write, after which a stream answers nothing until a restart.
	writeError atomic.Pointer[error]
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Errorf(format string, args ...any) { l.Warnf(format, args...) }

func (l *serverLog) Warnf(format string, args ...any) {
	if strings.Contains(format, "Plaintext passwords") { // advice for a config file that this server lacks
		return
	}
	message := fmt.Sprintf(format, args...)
	// A parser error quotes the client's line, which may be its login.
	if head, _, quotes := strings.Cut(message, "parser ERROR"); quotes {
		message = head + "does not speak the NATS protocol"
	}
	if _, cause, failed := strings.Cut(message, "Critical write error: "); failed {
		l.writeError.CompareAndSwap(nil, new(fmt.Errorf("the disk failed (%s): make room or mend it, then restart streamd", cause)))
	}
	kind := firstWords.FindString(clientPrefix.ReplaceAllString(message, ""))
	l.errorLog.Report("NATS server: "+kind, errors.New(message))
}

// A message's first words tell its kind. What names the client differs with each connection.
var (
	clientPrefix = regexp.MustCompile(`^.*? - [a-z]id:\d+ - (".*?" - )*`)
	firstWords   = regexp.MustCompile(`[A-Za-z]+ [A-Za-z]+`)
)

func (l *serverLog) Fatalf(format string, args ...any) {
	err := fmt.Errorf("the embedded NATS server cannot start: "+format, args...)
	if strings.Contains(format, "listen") {
		err = fmt.Errorf("%w; choose another address with --listen, or join the server there with --nats", err)
	}
	select {
	case l.fatal <- err:
	default:
	}
}
