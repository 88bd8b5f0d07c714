package wire

import (
	"encoding/json"
	"time"
)

// Ack answers a request.
type Ack struct {
	OK    bool   `json:"ok"`
	Code  string `json:"code,omitempty"`
	Error string `json:"error,omitempty"`
}

// Codes of a refusal. A malformed chunk carries the finer code of its ingest.Error.
const (
	CodeBusy        = "busy"         // nothing was taken: send it again later
	CodeUnavailable = "unavailable"  // storage did not answer: send it again later
	CodeBadRequest  = "bad_request"  // the subject or the payload is malformed
	CodeLimit       = "limit"        // a stated limit was reached
	CodeUnknownFeed = "unknown_feed" // no region reads the feed
	CodeNotFound    = "not_found"
)

// Refusal returns the answer to a request that failed with err.
func Refusal(code string, err error) Ack { return Ack{Code: code, Error: err.Error()} }

// Retry reports whether sending the same request again may succeed.
func (a Ack) Retry() bool { return a.Code == CodeBusy || a.Code == CodeUnavailable }

// EventsAck answers events once they are stored. OK is false only if nothing could be taken.
type EventsAck struct {
	Ack
	Stored     int      `json:"stored"`
	Rejected   int      `json:"rejected"`
	Rejections []string `json:"rejections,omitempty"`
}

// Reloaded answers a request to reload. Each instance sends one with Pending set, and then the outcome.
type Reloaded struct {
	Ack
	Instance string `json:"instance"`
	Pending  bool   `json:"pending,omitempty"`
}

// Streams answers api.streams with the newest status of every channel and region.
type Streams struct {
	Ack
	Lab     []LabStatus     `json:"lab"`
	Catalog []CatalogStatus `json:"catalog"`
	// Refused lists the recent input that reached no channel or region, newest first.
	Refused []Refused `json:"refused,omitempty"`
}

// Refused counts the messages that were refused on one subject. Cause and Time are those of the last.
type Refused struct {
	Subject string    `json:"subject"`
	Cause   string    `json:"cause"`
	Count   int64     `json:"count"`
	Time    time.Time `json:"time"`
}

// Events answers api.events with a region's newest events, oldest first.
type Events struct {
	Ack
	Events []Event `json:"events"`
}

// Event is one earthquake, as last revised.
type Event struct {
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	Mag       float64   `json:"mag"`
	Latitude  *float64  `json:"latitude,omitempty"`
	Longitude *float64  `json:"longitude,omitempty"`
}

// MapRequest is the optional payload of api.map. A key that is left out takes the value of the region's own question.
type MapRequest struct {
	Magnitude   *float64 `json:"magnitude,omitempty"`
	HorizonDays float64  `json:"horizon_days,omitempty"`
	// MaxCells makes the cells larger, if there would be more.
	MaxCells int `json:"max_cells,omitempty"`
}

// Chance is the probability of an event of a magnitude or more within a horizon.
type Chance struct {
	Magnitude   float64 `json:"magnitude"`
	HorizonDays float64 `json:"horizon_days"`
	Probability float64 `json:"probability"`
}

// Map answers api.map with the expected count of a region's target events in each cell of a grid.
type Map struct {
	Ack
	Region string `json:"region"`
	Model  string `json:"model"`
	// Time is the feed's clock, from which the horizon runs.
	Time        time.Time `json:"time"`
	Magnitude   float64   `json:"magnitude"`
	HorizonDays float64   `json:"horizon_days"`
	// Expected is the count in the whole area, between the ends of its 95% range, and Probability the chance of one or more.
	Expected     float64 `json:"expected"`
	ExpectedLow  int     `json:"expected_low"`
	ExpectedHigh int     `json:"expected_high"`
	Probability  float64 `json:"probability"`
	// MinMagnitude is the least that may be asked for.
	MinMagnitude float64 `json:"min_magnitude"`
	// Outline holds the rings around the area, as longitudes and latitudes. The longitudes run on as the grid's do.
	Outline [][][2]float64 `json:"outline"`

	// South and West are the grid's corner, in degrees. Its longitudes may run on past 180.
	South       float64 `json:"south"`
	West        float64 `json:"west"`
	CellDegrees float64 `json:"cell_degrees"`
	Rows        int     `json:"rows"`
	Columns     int     `json:"columns"`
	// Cells holds the rows from south to north, each from west to east. A cell outside the area is 0.
	Cells [][]float64 `json:"cells"`
}

// HistoryRequest is the optional payload of api.history.
type HistoryRequest struct {
	// Limit is the largest number of messages wanted, counted back from the newest.
	Limit int `json:"limit,omitempty"`
}

// History answers api.history with past predictions, oldest first.
type History struct {
	Ack
	Messages []json.RawMessage `json:"messages"`
}
