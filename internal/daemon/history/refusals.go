package history

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/labquake/streamd/wire"
)

const (
	keptRefusals    = 20
	refusalLifetime = 10 * time.Minute
	maxSubjectText  = 200
)

// Refusals remembers the subjects on which input was last refused, for input that has no channel or
// region to show it in its status. The zero value is ready, and safe for concurrent use.
type Refusals struct {
	mu     sync.Mutex
	recent []refusal // oldest first
}

type refusal struct {
	subject string
	cause   error
	count   int64
	at      time.Time
}

// Add is cheap enough for each message of a flood.
func (r *Refusals) Add(subject string, cause error, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	latest := refusal{subject, cause, 1, now}
	if i := slices.IndexFunc(r.recent, func(earlier refusal) bool { return earlier.subject == subject }); i >= 0 {
		if now.Sub(r.recent[i].at) < refusalLifetime {
			latest.count += r.recent[i].count
		}
		r.recent = slices.Delete(r.recent, i, i+1)
	} else if len(r.recent) == keptRefusals {
		r.recent = slices.Delete(r.recent, 0, 1)
	}
	r.recent = append(r.recent, latest)
}

// List returns the recent refusals, newest first.
func (r *Refusals) List(now time.Time) []wire.Refused {
	r.mu.Lock()
	defer r.mu.Unlock()
	var listed []wire.Refused
	for _, refusal := range slices.Backward(r.recent) {
		if now.Sub(refusal.at) < refusalLifetime {
			listed = append(listed, wire.Refused{
				Subject: fmt.Sprintf("%.*s", maxSubjectText, refusal.subject), Cause: fmt.Sprintf("%.*v", maxText, refusal.cause),
				Count: refusal.count, Time: refusal.at.UTC(),
			})
		}
	}
	return listed
}
