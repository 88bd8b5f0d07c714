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

// Grounds holds the keys that say what a countdown rests on, and what the signal gives alone.
type Grounds struct {
	// SignalTTF makes no use of this cycle's mark or stress.
	SignalTTF *float64 `json:"signal_ttf_s,omitempty"`
	// Basis is "bundle", "clock" or "learned".
	Basis string `json:"basis,omitempty"`
	// Cycles counts the whole cycles learned from.
	Cycles int `json:"cycles"`
	// Stress is the shear stress as estimated from the signal, in the rig's unit.
	Stress *float64 `json:"stress_estimate,omitempty"`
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
	Grounds
	// ModelID is a short digest that changes whenever the model does.
	ModelID    string   `json:"model_id,omitempty"`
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

// SetEstimate gives a target's value, unless that is not a number.
func (p *LabPrediction) SetEstimate(name string, value float64) {
	switch number := Number(value); {
	case number == nil:
	case name == "stress":
		p.Stress = number
	default:
		p.Estimates = append(p.Estimates, Estimate{name, value})
	}
}

// Message returns what to encode as JSON: p's fields, and a key for each of its estimates.
func (p *LabPrediction) Message() any {
	if len(p.Estimates) == 0 {
		return p
	}
	estimates := map[string]float64{}
	for _, e := range p.Estimates {
		estimates[e.Name+"_estimate"] = e.Value
	}
	head, headErr := json.Marshal(p)
	tail, tailErr := json.Marshal(estimates)
	if headErr != nil || tailErr != nil {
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
	Grounds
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

	// Basis, ModelID and Cycles are as in the newest prediction.
	Basis   string `json:"basis,omitempty"`
	ModelID string `json:"model_id,omitempty"`
	Cycles  int    `json:"cycles"`
	// RecentError and ClockError are the mean absolute errors of ttf_s and of the rolling clock, on
	// the same windows of the last twelve cycles. Coverage is the share of them inside the interval.
	RecentError *float64 `json:"recent_mae_s,omitempty"`
	ClockError  *float64 `json:"clock_mae_s,omitempty"`
	Coverage    *float64 `json:"recent_coverage,omitempty"`
	// LateFits counts the models that were not ready when they were due to take over.
	LateFits int64 `json:"late_fits"`
}

// Service holds the keys that the status of a channel and of a region share.
type Service struct {
	Instance      string `json:"instance,omitempty"`
	Alert         bool   `json:"alert"`
	Rejected      int64  `json:"rejected"`
	LastRejection string `json:"last_rejection,omitempty"`
}

// LabFeatures holds the keys that precede the features of a window.
type LabFeatures struct {
	Envelope
	Rig     string `json:"rig"`
	Channel string `json:"channel"`
	Run     string `json:"run"`
	Model   string `json:"model"`
	Index   int64  `json:"index"`
}

// Learned answers api.learned: for a rig with the names of its channels that have learned
// something, and for one of those with its saved state.
type Learned struct {
	Ack
	Channels []string `json:"channels,omitempty"`
	State    []byte   `json:"state,omitempty"`
}
