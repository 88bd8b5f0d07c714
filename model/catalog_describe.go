package model

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// ForecastCaveat goes wherever people read a catalogue model's figures.
const ForecastCaveat = "These forecasts are for research. They are not a public warning."

// Question returns what the model forecasts, such as "M5+ within 15 days".
func (m *CatalogManifest) Question() string {
	return fmt.Sprintf("M%g+ within %g days", m.Magnitude, m.HorizonDays)
}

// Summary describes the model in one line.
func (m *CatalogManifest) Summary() string {
	summary := fmt.Sprintf("%s; %s", m.Question(), m.Region)
	if skill, ok := m.DailySkill(); ok {
		summary += fmt.Sprintf("; held-out daily Brier skill %.3f", skill)
		if m.McNote() != "" {
			summary += fmt.Sprintf(" at Mc %g", *m.HeldOut.Mc)
		}
	}
	return summary
}

// DailySkill returns the served forecast's held-out daily Brier skill, if it has one.
func (m *CatalogManifest) DailySkill() (float64, bool) {
	if m.HeldOut == nil || m.HeldOut.PerDay.Served.BrierSkill == nil {
		return 0, false
	}
	return m.HeldOut.PerDay.Served.BrierSkill.Value, true
}

// McNote says that the held-out scores are for another Mc than the model's. It is
// empty if they are not.
func (m *CatalogManifest) McNote() string {
	if m.HeldOut == nil || m.HeldOut.Mc == nil || *m.HeldOut.Mc == m.Region.Mc {
		return ""
	}
	return fmt.Sprintf("The scores are for Mc %g, estimated before the test period. The model that is served has Mc %g, from all the events.",
		*m.HeldOut.Mc, m.Region.Mc)
}

// Facts returns what the model is, as pairs of a label and a text.
func (m *CatalogManifest) Facts() [][2]string {
	t, e := m.Training, m.Rate.ETAS
	trees := "imported"
	if s := t.Trees; s != nil {
		trees = fmt.Sprintf("%d of depth %d, learning rate %g, subsample %g, min_child_weight %g, gamma %g; set %s",
			s.Rounds, s.MaxDepth, s.LearningRate, s.Subsample, s.MinChildWeight, s.Gamma, s.Set)
	}
	var weights []string
	for i, name := range []string{"log ETAS count", "log Omori score", "trees' margin"} {
		if i < len(m.Stack.Terms) {
			weights = append(weights, fmt.Sprintf("%.3f on the %s", m.Stack.Terms[i].Weight, name))
		}
	}
	return [][2]string{
		{"question", m.Question()},
		{"region", m.Region.String()},
		{"trained on", fmt.Sprintf("%d events from %s to %s (%s)", t.Events, t.From.Format(time.DateOnly), t.To.Format(time.DateOnly), t.Source)},
		{"base rate", fmt.Sprintf("%.3f", m.Stack.BaseRate)},
		{"features", fmt.Sprintf("%d, of the last %d events: %s", len(m.Features), m.Window, strings.Join(m.Features, " "))},
		{"trees", trees},
		{"ETAS", fmt.Sprintf("mu %.3g a day, K %.3g, alpha %.3g, c %.3g days, p %.3g, for M%g+", e.Mu, e.K, e.Alpha, e.C, e.P, e.Mc)},
		{"stack", strings.Join(weights, ", ")},
		{"scaling", fmt.Sprintf("b %.2f, exponent %.2f", m.Scaling.B, m.Scaling.Exponent)},
	}
}

// Describe writes the model and its held-out scores for people.
func (m *CatalogManifest) Describe(w io.Writer) {
	for _, fact := range m.Facts() {
		fmt.Fprintf(w, "%-12s%s\n", fact[0], fact[1])
	}
	if m.HeldOut != nil {
		fmt.Fprint(w, "\nHeld out: the same recipe, fitted only to the events before these dates.\n")
		if note := m.McNote(); note != "" {
			fmt.Fprintln(w, note)
		}
		m.HeldOut.Describe(w)
	}
	fmt.Fprintf(w, "\n%s\n", ForecastCaveat)
}
