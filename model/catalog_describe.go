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
	}
	return summary
}

// DailySkill returns the served forecast's held-out daily Brier skill, if it has one.
func (m *CatalogManifest) DailySkill() (float64, bool) {
	if m.HeldOut == nil || m.Upgraded || m.HeldOut.TooFewEpisodes || m.HeldOut.PerDay.Served.BrierSkill == nil {
		return 0, false
	}
	return m.HeldOut.PerDay.Served.BrierSkill.Value, true
}

// Facts returns what the model is, as pairs of a label and a text.
func (m *CatalogManifest) Facts() [][2]string {
	facts := [][2]string{{"question", m.Question()}, {"region", m.Region.String()}}
	add := func(label, format string, values ...any) {
		facts = append(facts, [2]string{label, fmt.Sprintf(format, values...)})
	}
	if t := m.Training; t.Events > 0 {
		add("trained on", "%d events from %s to %s (%s)", t.Events, t.From.Format(time.DateOnly), t.To.Format(time.DateOnly), t.Source)
		add("base rate", "%.3g", m.BaseRate)
	} else {
		add("trained on", "nothing: its parameters are generic")
	}
	if e := m.ETAS; e != nil {
		add("ETAS", "mu %.3g a day, K %.3g, alpha %.3g, c %.3g days, p %.3g, tau %g days, b %.2f", e.Mu, e.K, e.Alpha, e.C, e.P, e.Tau, e.Magnitudes.B)
		if m.Region.HasArea() {
			add("in space", "d %.3g km², gamma %.3g, rho %.3g, rupture %.3g", e.D, e.Gamma, e.Rho, e.Rupture)
		}
		if c := e.Calibration; c != nil {
			add("calibration", "background %.2f, triggered %.2f, response %.2f", c.Background, c.Triggered, c.Response)
		}
	}
	if len(m.Features) == 0 {
		add("trees", "none")
		return facts
	}
	add("features", "%d, of the last %d events: %s", len(m.Features), m.Window, strings.Join(m.Features, " "))
	if s := m.Training.Trees; s != nil {
		add("trees", "%d of depth %d, learning rate %g, subsample %g, min_child_weight %g, gamma %g; set %s",
			s.Rounds, s.MaxDepth, s.LearningRate, s.Subsample, s.MinChildWeight, s.Gamma, s.Set)
	} else {
		add("trees", "imported")
	}
	add("weight", "%.3f on the trees' margin", m.TreesTerm.Weight)
	return facts
}

// Describe writes the model and its held-out scores for people.
func (m *CatalogManifest) Describe(w io.Writer) {
	for _, fact := range m.Facts() {
		fmt.Fprintf(w, "%-12s%s\n", fact[0], fact[1])
	}
	if m.Upgraded {
		fmt.Fprint(w, "\nThis bundle is of format 1, so it forecasts with generic ETAS parameters at its own base rate. "+
			"Any scores below are of the forecasts that it gave before. Train it again to fit the parameters.\n")
	}
	if m.HeldOut != nil {
		fmt.Fprint(w, "\nHeld out: the same recipe, fitted only to the events before these dates.\n")
		m.HeldOut.Describe(w)
	}
	fmt.Fprintf(w, "\n%s\n", ForecastCaveat)
}
