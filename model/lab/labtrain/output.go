package labtrain

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/wire"
)

// WriteText writes each channel's scores as a table.
func (r *Result) WriteText(w io.Writer) {
	for i, c := range r.Channels {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if len(r.Channels) > 1 {
			fmt.Fprintf(w, "Channel %s\n", c.Channel)
		}
		if c.Agreement != nil {
			c.Agreement.Describe(w)
			continue
		}
		c.Describe(w)
	}
	if r.Rig != nil {
		fmt.Fprintln(w, "\nThe rig's joint countdown")
		r.Rig.Describe(w)
	}
}

// WriteJSON writes the same scores as one JSON object.
func (r *Result) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Model    string           `json:"model"`
		Channels []*ChannelResult `json:"channels"`
		Rig      *model.LabScores `json:"rig,omitempty"`
	}{r.Bundle.Name, r.Channels, r.Rig})
}

// HeldOutColumns is the header that WriteHeldOut writes.
var HeldOutColumns = []string{
	"channel", "run", "index", "cycle", "time_to_failure", "status",
	"ttf_s", "ttf_low_s", "ttf_high_s", "window_ttf_s", "trees_ttf_s", "network_ttf_s", "tsf_s", "p_imminent",
}

// WriteHeldOut writes the predictions that the scores come from as CSV, under the
// message's key names.
func (r *Result) WriteHeldOut(w io.Writer) error {
	table := delimited.NewWriter(w, HeldOutColumns...)
	for _, c := range r.Channels {
		for _, o := range c.Outcomes {
			m := &o.Message
			table.Text(c.Channel, m.Run).Int(m.Index).Int(int64(o.Cycle)).Float(o.Truth).Text(m.Status.String())
			for _, value := range []*float64{m.TTF, m.TTFLow, m.TTFHigh, m.WindowTTF, m.TreesTTF, m.NetworkTTF, m.TSF, m.Imminent} {
				table.Float(wire.Value(value))
			}
			table.EndRow()
		}
	}
	return table.Flush()
}
