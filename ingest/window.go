package ingest

import "time"

// State says whether a window has its samples.
type State uint8

// The states of a window.
const (
	Complete State = iota // a whole window of samples, with no gap beyond the joined ones
	Warming               // the run has not yet delivered a whole window
	Gap                   // samples were lost, or the rate changed, less than a window ago
)

func (s State) String() string { return [...]string{"complete", "warming", "gap"}[s] }

// Window is the newest samples below one multiple of the hop.
type Window struct {
	Index  int64     // the multiple of the hop
	Run    string    // the sender's run; "restart-N" is appended when it began again unannounced
	NewRun bool      // the first window, in any state, of its run
	Time   time.Time // at Index; zero if the chunk had neither a time nor a time of receipt
	Rate   float64
	State  State

	ring *ring
}

// Detached returns w without its hold on the stream's samples, for keeping after the emit call.
func (w Window) Detached() Window {
	w.ring = nil
	return w
}

// CopyTo writes a complete window's samples to dst, which must be as long as the window.
// It may be called only during the emit call that delivered w.
func (w Window) CopyTo(dst []float32) {
	if w.State != Complete || len(dst) != w.ring.size {
		panic("ingest: CopyTo needs a complete window and a slice of its length")
	}
	w.ring.read(dst, w.ring.written) // the oldest sample is the one that is overwritten next
}
