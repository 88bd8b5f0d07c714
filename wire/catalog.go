package wire

import "time"

// HeaderSource names the poller that sent a message of events. A region with a
// poller of its own takes no other poller's word that its feed is up to date.
const HeaderSource = "Streamd-Source"

// CatalogPrediction is a region's forecast as of its feed's clock.
type CatalogPrediction struct {
	Envelope
	Region   string `json:"region"`
	Model    string `json:"model"`
	Events   int    `json:"events"`
	Backfill bool   `json:"backfill"`

	// The newest event used.
	EventID        string    `json:"event_id,omitempty"`
	EventTime      time.Time `json:"event_time,omitzero"`
	EventMag       *float64  `json:"event_mag,omitempty"`
	EventLatitude  *float64  `json:"event_latitude,omitempty"`
	EventLongitude *float64  `json:"event_longitude,omitempty"`

	Magnitude        float64  `json:"magnitude"`
	HorizonDays      float64  `json:"horizon_days"`
	Probability      *float64 `json:"probability,omitempty"`
	BaseRate         *float64 `json:"base_rate,omitempty"`
	TreesProbability *float64 `json:"trees_probability,omitempty"`
	RateProbability  *float64 `json:"rate_probability,omitempty"`

	// Expected is the mean count of target events within the horizon, between the ends of its 95% range.
	Expected     *float64 `json:"expected,omitempty"`
	ExpectedLow  *float64 `json:"expected_low,omitempty"`
	ExpectedHigh *float64 `json:"expected_high,omitempty"`

	// During a sequence: its largest event, and the chance of a larger one within a week.
	MainshockID  string   `json:"mainshock_id,omitempty"`
	MainshockMag *float64 `json:"mainshock_mag,omitempty"`
	LargerDay7   *float64 `json:"p_larger_7d,omitempty"`

	M5Day1  *float64 `json:"p_m5_1d,omitempty"`
	M5Day7  *float64 `json:"p_m5_7d,omitempty"`
	M5Day15 *float64 `json:"p_m5_15d,omitempty"`
	M5Day30 *float64 `json:"p_m5_30d,omitempty"`
	M6Day1  *float64 `json:"p_m6_1d,omitempty"`
	M6Day7  *float64 `json:"p_m6_7d,omitempty"`
	M6Day15 *float64 `json:"p_m6_15d,omitempty"`
	M6Day30 *float64 `json:"p_m6_30d,omitempty"`

	BValue    *float64 `json:"b_value,omitempty"`
	BPositive *float64 `json:"b_positive,omitempty"`
	Driver1   string   `json:"driver_1,omitempty"`
	Driver2   string   `json:"driver_2,omitempty"`
	Driver3   string   `json:"driver_3,omitempty"`
}

// CatalogFeatures holds the fixed keys of a region's features message. Each feature adds a key of its own.
type CatalogFeatures struct {
	Envelope
	Region  string `json:"region"`
	Model   string `json:"model"`
	EventID string `json:"event_id"`
}

// CatalogStatus is published once a second for each region.
type CatalogStatus struct {
	Envelope
	Region string `json:"region"`
	Feed   string `json:"feed"`
	Model  string `json:"model"`
	Service

	Clock  time.Time `json:"clock,omitzero"`
	Events int       `json:"events"`
	// Excluded counts the events that are not earthquakes, such as quarry blasts.
	Excluded int `json:"excluded"`
	// LeftOut counts all the feed's events that are not the region's, for whatever reason.
	LeftOut int `json:"left_out"`

	// HeldOutSkill is the model's daily Brier skill on its test period, and
	// LiveSkill that of the Scored live forecasts whose horizons have closed.
	HeldOutSkill *float64 `json:"held_out_brier_skill,omitempty"`
	LiveSkill    *float64 `json:"live_brier_skill,omitempty"`
	Scored       int      `json:"scored_forecasts"`
}
