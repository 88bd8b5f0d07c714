package wire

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
}
