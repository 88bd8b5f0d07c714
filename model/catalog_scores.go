package model

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/labquake/streamd/model/internal/num"
)

// CatalogScores are a model's scores on the forecasts issued From to To.
type CatalogScores struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Mc is that of the model scored. A bundle need not state it.
	Mc *float64 `json:"mc,omitempty"`
	// Episodes counts the groups of target events, each over a horizon from the next.
	// Forecasts within one episode share their luck, so it is the true size of the test.
	Episodes int `json:"episodes"`
	// TooFewEpisodes means that the period cannot be scored. Its tables are then noise.
	TooFewEpisodes bool `json:"too_few_episodes,omitempty"`
	// Notes say what else a reader must know to judge the scores.
	Notes []string `json:"notes,omitempty"`

	// PerEvent scores the forecast at each event, and PerDay that at each midnight UTC.
	PerEvent ScoreTable `json:"per_event"`
	PerDay   ScoreTable `json:"per_day"`
	// The quiet tables leave out aftershock periods: forecasts issued within
	// one horizon after an event of the target magnitude.
	QuietPerEvent ScoreTable `json:"quiet_per_event"`
	QuietPerDay   ScoreTable `json:"quiet_per_day"`

	// Questions scores each published magnitude and horizon, and Count the expected
	// count with its range. Both use the forecasts at midnight.
	Questions []QuestionScores `json:"questions,omitempty"`
	Count     *CountScores     `json:"count,omitempty"`
	NextEvent *NextEventScores `json:"next_event,omitempty"`
}

// MinEpisodes is the fewest episodes from which a score means anything.
const MinEpisodes = 5

// QuestionScores scores the daily forecasts of one magnitude and horizon.
type QuestionScores struct {
	Magnitude   float64 `json:"magnitude"`
	HorizonDays float64 `json:"horizon_days"`
	Episodes    int     `json:"episodes"`
	// Forecast is the mean probability, and Happened the share of days that an event followed.
	Forecast float64 `json:"forecast"`
	Happened float64 `json:"happened"`
	// Skill is empty with under [MinEpisodes].
	Skill
}

// CountScores compares the expected counts of target events with those that came.
type CountScores struct {
	Expected float64 `json:"expected"` // the mean of each
	Came     float64 `json:"came"`
	// InRange is the share of the counts that their 95% range held.
	InRange float64 `json:"in_range"`
}

// NextEventScores are the mean log-likelihoods of each event of Mc or more, given all
// before it: of its time, with rates per day, and of its place, with densities per km².
type NextEventScores struct {
	Events   int      `json:"events"`
	Temporal float64  `json:"temporal"`
	Spatial  *float64 `json:"spatial,omitempty"`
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
	cells := [][]string{{"forecast", "AUC", "Brier skill", "log-likelihood gain", "accuracy"}}
	for i, s := range []Skill{t.Served, t.Trees, t.Rate, t.X6, t.BaseRate} {
		if s != (Skill{}) {
			cells = append(cells, row([]string{"served", "trees", "rate model", "x6 alone", "base rate"}[i], s))
		}
	}
	return cells
}

// QuestionsTitle heads the table of [CatalogScores.QuestionCells].
const QuestionsTitle = "Per day, each published magnitude and horizon"

// QuestionCells returns Questions as text, a header and then a row for each.
func (s *CatalogScores) QuestionCells() [][]string {
	cells := [][]string{{"question", "episodes", "mean forecast", "happened", "AUC", "Brier skill"}}
	for _, q := range s.Questions {
		cells = append(cells, []string{
			fmt.Sprintf("M%g+ in %g d", q.Magnitude, q.HorizonDays), fmt.Sprint(q.Episodes),
			fmt.Sprintf("%.3f", q.Forecast), fmt.Sprintf("%.3f", q.Happened), q.AUC.String(), q.BrierSkill.String(),
		})
	}
	return cells
}

// Findings returns, in sentences, the scores that are in no table.
func (s *CatalogScores) Findings() (findings []string) {
	if c := s.Count; c != nil && !s.TooFewEpisodes {
		findings = append(findings, fmt.Sprintf("On an average day %s target events were expected within the horizon, and %s came. The 95%% range held %.1f%% of the counts.",
			num.Text(c.Expected, 3), num.Text(c.Came, 3), 100*c.InRange))
	}
	if n := s.NextEvent; n != nil {
		text := fmt.Sprintf("The mean log-likelihood of the next event, over %d events, is %.3f for its time", n.Events, n.Temporal)
		if n.Spatial != nil {
			text += fmt.Sprintf(" and %.3f for its place", *n.Spatial)
		}
		findings = append(findings, text+".")
	}
	return findings
}

// Describe writes the verdict, the notes and, if the period can be scored, the tables.
func (s *CatalogScores) Describe(w io.Writer) {
	fmt.Fprintf(w, "Scores from %s to %s, with 95%% intervals\n", s.From.Format(time.DateOnly), s.To.Format(time.DateOnly))
	s.Verdict().Describe(w)
	for _, remark := range slices.Concat(s.Notes, s.Findings()) {
		fmt.Fprintln(w, remark)
	}
	if s.TooFewEpisodes {
		return
	}
	for _, t := range s.Tables() {
		writeCells(w, t.Title, t.Cells())
	}
	if len(s.Questions) > 0 {
		writeCells(w, QuestionsTitle, s.QuestionCells())
	}
}

func writeCells(w io.Writer, title string, cells [][]string) {
	fmt.Fprintf(w, "\n%s\n", title)
	if len(cells) == 1 {
		return
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range cells {
		fmt.Fprintf(columns, "  %s\n", strings.Join(row, "\t"))
	}
	_ = columns.Flush() // like Fprintf's, the error is the caller's writer's
}
