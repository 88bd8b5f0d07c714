package wire

import (
	"encoding/json"
	"math"
	"strconv"
	"time"
)

// MaxChartPoints is the most points in a chart's curve.
const MaxChartPoints = 4000

// ChartRequest is the optional payload of api.chart.
type ChartRequest struct {
	// Span is the seconds wanted, counted back from the stream's newest point. Zero is about three
	// cycles of a rig, or a year of a region.
	Span float64 `json:"span_s,omitempty"`
	// Points is the most points wanted in the curve, by default 1,500.
	Points int `json:"points,omitempty"`
	// Brief leaves out the lists that a small chart has no room for: cycles, notes and events.
	Brief bool `json:"brief,omitempty"`
}

// Chart holds what the answers to api.chart share. Its numeric times are seconds since 1970 on the
// stream's own clock, which in a replay is not the wall's.
type Chart struct {
	Ack
	// From and To are the ends of the span, and First is the time of the oldest point that is kept.
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	First float64 `json:"first"`
	// Times are those of the curve's points, rising. Where there were more than were asked for,
	// each stretch keeps its lowest and its highest. Curve has a column for each key of the
	// predictions that has a value in the span.
	Times []float64         `json:"t"`
	Curve map[string]Column `json:"curve"`
	// Marks are the times of a rig's failures, or of a region's target events.
	Marks []float64 `json:"marks"`
}

// LabChart answers api.chart for a channel or a rig.
type LabChart struct {
	Chart
	Spans  []Span  `json:"spans"`
	Cycles []Cycle `json:"cycles"`
	// Notes are newest first, and of any age.
	Notes []Note `json:"notes"`
	// Inputs has the first eight columns of a channel that sends rows, and Estimates those of the model's other targets.
	Inputs    map[string]Column `json:"inputs,omitempty"`
	Estimates map[string]Column `json:"estimates,omitempty"`
}

// Outage is the cause of a [Span] or a [Note] in which no daemon served the stream.
const Outage = "outage"

// Span is a stretch of time without a countdown.
type Span struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
	// Cause is the name of a [Status], or [Outage].
	Cause string `json:"cause"`
}

// Cycle scores the countdowns that led up to one failure.
type Cycle struct {
	// Number counts the stream's failures from 1.
	Number int `json:"number"`
	// From is the failure before or, if that was not seen, the first window since. To is the failure.
	From float64 `json:"from"`
	To   float64 `json:"to"`
	// Error is the mean absolute error of ttf_s. ClockError is that of the rolling clock, if it
	// ran; both are then over the windows that had both.
	Error      *float64 `json:"mae_s,omitempty"`
	ClockError *float64 `json:"clock_mae_s,omitempty"`
	// Basis is that of the cycle's last countdown.
	Basis string `json:"basis,omitempty"`
}

// Note tells of a problem. One that goes on, or comes again within seconds, is one note.
type Note struct {
	// Time and Until are its beginning and its end so far, by the daemon's clock.
	Time  time.Time `json:"time"`
	Until time.Time `json:"until"`
	// Cause is the name of a [Status], the key of a counter in [LabStatus], [Outage] or "clock".
	Cause string `json:"cause"`
	// Count is how far the counter rose.
	Count int64  `json:"count,omitempty"`
	Text  string `json:"text"`
}

// CatalogChart answers api.chart for a region. Its curve holds only the forecasts of Forecaster.
type CatalogChart struct {
	Chart
	Forecaster
	// Earlier lists those that the region had before, oldest first.
	Earlier []PastForecaster `json:"earlier"`
	// Events are the span's largest and newest, as last revised and oldest first, out of EventsInSpan.
	Events       []Event `json:"events"`
	EventsInSpan int     `json:"events_in_span"`
	// Horizons holds the present chances of the model's own magnitude, and of M5 and M6, within 1, 7, 15 and 30 days.
	Horizons []Chance `json:"horizons,omitempty"`
}

// Forecaster is a model with the question that it answers.
type Forecaster struct {
	Model       string  `json:"model"`
	Magnitude   float64 `json:"magnitude"`
	HorizonDays float64 `json:"horizon_days"`
}

// PastForecaster is a [Forecaster] with the times of its first and last forecasts.
type PastForecaster struct {
	Forecaster
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// Column holds one key's value at each point of a curve. Where there is none it has NaN, which is null in JSON.
type Column []float32

// MarshalJSON implements [json.Marshaler].
func (c Column) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 10*len(c)+2), '[')
	for i, value := range c {
		if i > 0 {
			text = append(text, ',')
		}
		if Number(float64(value)) == nil {
			text = append(text, "null"...)
		} else {
			text = strconv.AppendFloat(text, float64(value), 'g', -1, 32)
		}
	}
	return append(text, ']'), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Column) UnmarshalJSON(data []byte) error {
	var values []*float32
	err := json.Unmarshal(data, &values)
	*c = make(Column, len(values))
	for i, value := range values {
		if (*c)[i] = float32(math.NaN()); value != nil {
			(*c)[i] = *value
		}
	}
	return err
}
