package model

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"
)

// CatalogScores are a model's scores on the forecasts issued From to To.
type CatalogScores struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Mc is that of the model scored. A bundle need not state it.
	Mc *float64 `json:"mc,omitempty"`
	// PerEvent scores the forecast at each event, and PerDay that at each midnight UTC.
	PerEvent ScoreTable `json:"per_event"`
	PerDay   ScoreTable `json:"per_day"`
	// The quiet tables leave out aftershock periods: forecasts issued within
	// one horizon after an event of the target magnitude.
	QuietPerEvent ScoreTable `json:"quiet_per_event"`
	QuietPerDay   ScoreTable `json:"quiet_per_day"`
}

// ScoreTable scores the served forecast and its baselines on the same rows.
type ScoreTable struct {
	Forecasts int `json:"forecasts"`
	Positives int `json:"positives"`

	Served   Skill `json:"served"`
	Trees    Skill `json:"trees"`
	Rate     Skill `json:"rate"`
	X6       Skill `json:"x6"`
	BaseRate Skill `json:"base_rate"`
}

// Skill holds one forecast's scores. A score that is undefined is nil.
type Skill struct {
	AUC *Estimate `json:"auc,omitempty"`
	// BrierSkill and LogGain, in nats a forecast, are against the base rate.
	BrierSkill *Estimate `json:"brier_skill,omitempty"`
	LogGain    *Estimate `json:"log_likelihood_gain,omitempty"`
	// Accuracy takes a probability of a half or more as "yes".
	Accuracy *Estimate `json:"accuracy,omitempty"`
}

// Estimate is a score with its 95% block-bootstrap interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func (e *Estimate) String() string {
	if e == nil {
		return "-"
	}
	return fmt.Sprintf("%.3f (%.2f to %.2f)", e.Value, e.Low, e.High)
}

// NamedScoreTable is a table with its title.
type NamedScoreTable struct {
	Title string
	ScoreTable
}

// Tables returns the four tables, each under a title that gives its counts.
func (s *CatalogScores) Tables() []NamedScoreTable {
	tables := []NamedScoreTable{
		{"Per day", s.PerDay}, {"Per event", s.PerEvent},
		{"Per day, aftershock periods left out", s.QuietPerDay},
		{"Per event, aftershock periods left out", s.QuietPerEvent},
	}
	for i, t := range tables {
		tables[i].Title = fmt.Sprintf("%s: %d forecasts, %d followed by an event", t.Title, t.Forecasts, t.Positives)
	}
	return tables
}

// Cells returns the table as text, a header and then a row for each forecast.
func (t ScoreTable) Cells() [][]string {
	row := func(name string, s Skill) []string {
		return []string{name, s.AUC.String(), s.BrierSkill.String(), s.LogGain.String(), s.Accuracy.String()}
	}
	return [][]string{
		{"forecast", "AUC", "Brier skill", "log-likelihood gain", "accuracy"},
		row("served", t.Served), row("trees", t.Trees), row("rate model", t.Rate), row("x6 alone", t.X6), row("base rate", t.BaseRate),
	}
}

// Describe writes the tables.
func (s *CatalogScores) Describe(w io.Writer) {
	fmt.Fprintf(w, "Scores from %s to %s, with 95%% intervals\n", s.From.Format(time.DateOnly), s.To.Format(time.DateOnly))
	for _, t := range s.Tables() {
		fmt.Fprintf(w, "\n%s\n", t.Title)
		if t.Forecasts == 0 {
			continue
		}
		columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, c := range t.Cells() {
			fmt.Fprintf(columns, "  %s\t%s\t%s\t%s\t%s\n", c[0], c[1], c[2], c[3], c[4])
		}
		_ = columns.Flush() // like Fprintf's, the error is the caller's writer's
	}
}
