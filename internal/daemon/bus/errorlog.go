package bus

import (
	"sync"
	"time"

	"github.com/rs/zerolog"
)

const (
	// quietPeriod is how long an error must stay away to count as over.
	quietPeriod = 30 * time.Second
	// maxSources limits how many sources are tracked, because senders choose their names.
	maxSources = 64
)

// ErrorLog logs a repeating error once, then counts it, then logs its end.
type ErrorLog struct {
	log zerolog.Logger

	mu     sync.Mutex
	active map[string]*repeats
}

type repeats struct {
	count int64
	last  time.Time
}

// NewErrorLog returns an ErrorLog that writes to log.
func NewErrorLog(log zerolog.Logger) *ErrorLog {
	return &ErrorLog{log: log, active: map[string]*repeats{}}
}

// Report notes that source, such as "rig r1", has met err.
func (l *ErrorLog) Report(source string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.active[source] == nil && len(l.active) >= maxSources {
		source = "other sources"
	}
	entry := l.active[source]
	if entry == nil {
		entry = &repeats{}
		l.active[source] = entry
		l.log.Warn().Str("source", source).Msg(err.Error())
	}
	entry.count++
	entry.last = time.Now()
}

// Sweep logs the end of the repeating errors that have been quiet for a while.
func (l *ErrorLog) Sweep(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for source, entry := range l.active {
		if now.Sub(entry.last) <= quietPeriod {
			continue
		}
		if entry.count > 1 {
			l.log.Info().Str("source", source).Int64("occurrences", entry.count).Msg("the error has stopped")
		}
		delete(l.active, source)
	}
}
