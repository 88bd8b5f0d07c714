package wire

import "time"

// Alert is published once when a prediction crosses its threshold, and once when it clears.
type Alert struct {
	Envelope
	Rig     string `json:"rig,omitempty"`
	Channel string `json:"channel,omitempty"`
	Region  string `json:"region,omitempty"`
	// State is "raised" or "cleared", and Active the same as a boolean.
	State     string  `json:"state"`
	Active    bool    `json:"active"`
	Key       string  `json:"key"`
	Value     float64 `json:"value"`
	Threshold float64 `json:"threshold"`
	// Issued is when the daemon published it. The envelope's time is the data's, which in a replay is older.
	Issued time.Time `json:"issued,omitzero"`
}

// Alerts answers api.alerts with the last alerts of each stream, newest first.
type Alerts struct {
	Ack
	Alerts []Alert `json:"alerts"`
}
