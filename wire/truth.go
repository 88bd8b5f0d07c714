package wire

import "time"

// Truth is what only a simulator knows. A stream that has one is simulated.
type Truth struct {
	Envelope
	// Next is when a rig next fails, or a region next has an event of its model's magnitude.
	Next time.Time `json:"next,omitzero"`
	// Last is when a rig last failed. Its predictions trail the simulator, and its marks trail those.
	Last time.Time `json:"last,omitzero"`
}
