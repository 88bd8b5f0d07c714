package model

import (
	"fmt"
	"io"
	"strings"

	"github.com/labquake/streamd/model/internal/num"
)

// Summary is the model's line in a list.
func (m *LabManifest) Summary() string {
	if len(m.Learned) > 0 {
		return fmt.Sprintf("time to failure, learned from %d cycles", m.Learned[0].Cycles)
	}
	summary := fmt.Sprintf("time to failure at %g MHz", m.Rate/1e6)
	if len(m.Channels) != 1 {
		return fmt.Sprintf("%s, %d channels", summary, len(m.Channels))
	}
	c := m.Channels[0]
	summary += fmt.Sprintf(", %d features", len(c.Features))
	switch {
	case c.Agreement != nil:
		summary += ", model-labelled by " + c.Agreement.Teacher
	case c.Scores != nil:
		if score, ok := c.Scores.Find("tracked"); ok {
			summary += fmt.Sprintf(", held-out error %.2f s", score.MAE)
		}
	}
	return summary
}

// Describe writes the model's data, settings, scores and limits for people.
func (m *LabManifest) Describe(w io.Writer) {
	fmt.Fprintf(w, "Data: %s\n", m.Data)
	if m.Rate > 0 {
		fmt.Fprintf(w, "Rate: %.0f samples a second\nDenoising: %s absolute deviation\n", m.Rate, m.Deviation)
	}
	for _, c := range m.Learned {
		fmt.Fprintf(w, "Channel %s: learned from %d cycles of %s\n", c.Name, c.Cycles, strings.Join(c.Inputs, ", "))
	}
	for i := range m.Channels {
		c := &m.Channels[i]
		if len(m.Channels) > 1 {
			fmt.Fprintf(w, "\nChannel %s\n", c.Name)
		}
		c.describe(w)
	}
	if m.Scores != nil {
		fmt.Fprintln(w, "\nThe rig's joint countdown")
		m.Scores.Describe(w)
	}
	if len(m.Limits) > 0 {
		fmt.Fprintf(w, "\nLimits:\n  - %s\n", strings.Join(m.Limits, "\n  - "))
	}
}

func (c *LabChannel) describe(w io.Writer) {
	fmt.Fprintf(w, "Scale: %g\nTraining windows: %d\n", c.Scale, c.Windows)
	fmt.Fprintf(w, "Features (%d): %s\n", len(c.Features), strings.Join(c.Features, ", "))
	if len(c.Stack.Weights) == 2 {
		fmt.Fprintf(w, "Stack: %.2f x trees + %.2f x the mean of %d networks\n", c.Stack.Weights[0], c.Stack.Weights[1], c.Networks)
	}
	if t := c.Tracker; t != nil {
		burst := "no clear burst"
		if t.BurstLevel > 0 {
			burst = fmt.Sprintf("a burst (std over %s) leads failure by %.2f s", num.Text(t.BurstLevel, 3), t.BurstLead)
		}
		fmt.Fprintf(w, "Tracker: cycles of %s s; %s; previous-cycle exponent %g\n", num.Text(t.Cycle, 3), burst, t.Memory)
	}
	for _, f := range c.Range.Features {
		fmt.Fprintf(w, "Accepts: %s from %s to %s\n", f.Name, num.Text(f.Low, 4), num.Text(f.High, 4))
	}
	fmt.Fprintln(w)
	switch {
	case c.Scores != nil:
		c.Scores.Describe(w)
	case c.Agreement != nil:
		c.Agreement.Describe(w)
	default:
		fmt.Fprintln(w, "No scores: run `streamd evaluate lab` on labelled data.")
	}
}
