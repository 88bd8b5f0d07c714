package labtrain

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/labquake/streamd/internal/delimited"
)

// WriteText writes each channel's scores as a table.
func (r *Result) WriteText(w io.Writer) error {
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
		if c.Protocol == paperProtocol {
			fmt.Fprintln(w)
			if err := paperTable(c.LabScores).WriteText(w); err != nil {
				return err
			}
		}
	}
	return nil
}

// WriteJSON writes the same scores as one JSON object.
func (r *Result) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Model    string           `json:"model"`
		Channels []*ChannelResult `json:"channels"`
	}{r.Bundle.Name, r.Channels})
}

// HeldOut returns the predictions that the scores come from as CSV, under the
// message's key names.
func (r *Result) HeldOut() []byte {
	text := []byte("channel,run,index,cycle,time_to_failure,status,ttf_s,ttf_low_s,ttf_high_s,window_ttf_s,trees_ttf_s,network_ttf_s,tsf_s,p_imminent\n")
	for _, c := range r.Channels {
		for _, o := range c.outcomes {
			m := &o.message
			text = delimited.AppendText(append(delimited.AppendText(text, c.Channel), ','), m.Run)
			text = fmt.Appendf(text, ",%d,%d,%g,%s", m.Index, o.cycle, o.truth, m.Status)
			for _, value := range []*float64{m.TTF, m.TTFLow, m.TTFHigh, m.WindowTTF, m.TreesTTF, m.NetworkTTF, m.TSF, m.Imminent} {
				if text = append(text, ','); value != nil {
					text = strconv.AppendFloat(text, *value, 'g', -1, 64)
				}
			}
			text = append(text, '\n')
		}
	}
	return text
}
