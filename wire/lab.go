package wire

import "encoding/json"

// Mark tells dashboards of a failure that the rig marked, or that the daemon found in its stress.
type Mark struct {
	Envelope
	Rig   string `json:"rig"`
	Index *int64 `json:"index,omitempty"`
}

// Countdown is a time to failure in seconds, with its 80% interval.
type Countdown struct {
	TTF     *float64 `json:"ttf_s,omitempty"`
	TTFLow  *float64 `json:"ttf_low_s,omitempty"`
	TTFHigh *float64 `json:"ttf_high_s,omitempty"`
}

// LabPrediction is published for each window of a channel.
type LabPrediction struct {
	Envelope
	Rig     string `json:"rig"`
	Channel string `json:"channel"`
	Run     string `json:"run"`
	Model   string `json:"model"`
	Index   int64  `json:"index"`
	Countdown
	WindowTTF  *float64 `json:"window_ttf_s,omitempty"`
	TreesTTF   *float64 `json:"trees_ttf_s,omitempty"`
	NetworkTTF *float64 `json:"network_ttf_s,omitempty"`
	TSF        *float64 `json:"tsf_s,omitempty"`
	Imminent   *float64 `json:"p_imminent,omitempty"`
	// Estimates have keys of their own, which [LabPrediction.Message] writes.
	Estimates []Estimate `json:"-"`
}

// Estimate is the value of a target other than the time to failure. Its key is Name + "_estimate".
type Estimate struct {
	Name  string
	Value float64
}

// Message returns what to encode as JSON: p's fields, and a key for each of its estimates.
func (p *LabPrediction) Message() any {
	if len(p.Estimates) == 0 {
		return p
	}
	estimates := map[string]float64{}
	for _, e := range p.Estimates {
		if Number(e.Value) != nil {
			estimates[e.Name+"_estimate"] = e.Value
		}
	}
	head, err := json.Marshal(p)
	tail, _ := json.Marshal(estimates) // finite numbers always encode
	if err != nil || len(estimates) == 0 {
		return p
	}
	tail[0] = ','
	return json.RawMessage(append(head[:len(head)-1], tail...))
}

// RigPrediction is a rig's one countdown, from its healthy channels.
type RigPrediction struct {
	Envelope
	Rig      string `json:"rig"`
	Run      string `json:"run"`
	Index    int64  `json:"index"`
	Channels int    `json:"channels"`
	Countdown
}

// LabStatus is published once a second for each channel.
type LabStatus struct {
	Envelope
	Rig     string `json:"rig"`
	Channel string `json:"channel"`
	Run     string `json:"run"`
	Model   string `json:"model"`
	Service

	Samples          int64 `json:"samples"`
	Windows          int64 `json:"windows"`
	SkippedWindows   int64 `json:"skipped_windows"`
	LostSamples      int64 `json:"lost_samples"`
	DuplicateSamples int64 `json:"duplicate_samples"`
	JoinedSamples    int64 `json:"joined_samples"`

	// Failures counts the marks received. LiveError is the mean absolute error
	// of ttf_s over the windows that they have labelled.
	Failures  int64    `json:"failures"`
	LiveError *float64 `json:"live_mae_s,omitempty"`
}

// Service holds the keys that the status of a channel and of a region share.
type Service struct {
	Instance      string `json:"instance,omitempty"`
	Alert         bool   `json:"alert"`
	Rejected      int64  `json:"rejected"`
	LastRejection string `json:"last_rejection,omitempty"`
}
