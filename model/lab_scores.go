package model

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/labquake/streamd/model/internal/num"
)

// LabScores are mean absolute errors, in seconds, on labelled windows.
type LabScores struct {
	// Protocol says which windows were scored, by models fitted on which.
	Protocol string `json:"protocol"`
	Cycles   int    `json:"cycles"`
	Windows  int    `json:"windows"`
	// Unanswered counts the windows that got no ttf_s.
	Unanswered int        `json:"unanswered_windows"`
	Predictors []LabScore `json:"predictors"`
	// Coverage is the share of true values inside the 80% interval.
	Coverage *float64         `json:"interval_coverage,omitempty"`
	Targets  []LabTargetScore `json:"targets,omitempty"`
	Alert    *LabAlertScore   `json:"alert,omitempty"`
	// Verdict is nil in a bundle of format 1.
	Verdict *Verdict `json:"verdict,omitempty"`
}

// LabTargetScore is the error of another target's estimate, in that target's unit.
type LabTargetScore struct {
	Name string   `json:"name"`
	MAE  float64  `json:"mae"`
	R2   *float64 `json:"r2,omitempty"`
}

// LabAlertScore says how the default alert did. A failure is missed unless the
// alert was raised in its cycle and was still active. A false alarm was cleared before the failure.
type LabAlertScore struct {
	Failures    int `json:"failures"`
	Missed      int `json:"missed"`
	FalseAlarms int `json:"false_alarms"`
	// Leads are the seconds from the alert to each failure that was not missed.
	Leads        []float64 `json:"leads_s,omitempty"`
	MedianLead   float64   `json:"median_lead_s,omitzero"`
	LeastLead    float64   `json:"least_lead_s,omitzero"`
	GreatestLead float64   `json:"greatest_lead_s,omitzero"`
}

// LabScore is one predictor's error. Low and High bound a 95% interval, from
// resampling whole cycles. A figure is 0, and left out of JSON, if it could not
// be measured: an interval from one cycle, or the last 2 s if no window is there.
type LabScore struct {
	Predictor string  `json:"predictor"`
	MAE       float64 `json:"mae_s"`
	Low       float64 `json:"mae_low_s,omitzero"`
	High      float64 `json:"mae_high_s,omitzero"`
	// The same over the last 2 s before each failure.
	LateMAE  float64 `json:"last_2s_mae_s,omitzero"`
	LateLow  float64 `json:"last_2s_mae_low_s,omitzero"`
	LateHigh float64 `json:"last_2s_mae_high_s,omitzero"`
	// R2 is 1 less the squared error over the variance of the true values.
	R2 *float64 `json:"r2,omitempty"`
	// Windows counts those in which it gave a value. It is not stored, so it is 0 in a bundle that was read.
	Windows int `json:"-"`
}

// LabAgreement says how closely a model follows the one that labelled its data.
type LabAgreement struct {
	Teacher string `json:"teacher"`
	// MAE is the mean absolute difference, in seconds, on held-out windows.
	MAE float64 `json:"mae_s"`
}

// Find returns the score of the predictor of that name.
func (s *LabScores) Find(predictor string) (LabScore, bool) {
	for _, score := range s.Predictors {
		if score.Predictor == predictor {
			return score, true
		}
	}
	return LabScore{}, false
}

// Describe writes the verdict, and the scores as a table.
func (s *LabScores) Describe(w io.Writer) {
	if s.Verdict != nil {
		s.Verdict.Describe(w)
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "Mean absolute error in seconds on %d windows of %d cycles: %s.\n\n", s.Windows, s.Cycles, s.Protocol)
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "predictor\tall\t95% interval\tlast 2 s\t95% interval\tR²")
	for _, p := range s.Predictors {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.Predictor, errorCells(p.MAE, p.Low, p.High), errorCells(p.LateMAE, p.LateLow, p.LateHigh), FormatR2(p.R2))
	}
	table.Flush()
	if s.Coverage != nil {
		fmt.Fprintf(w, "\nThe 80%% interval holds %.1f%% of the true values. Windows with no ttf_s: %d.\n", 100**s.Coverage, s.Unanswered)
	}
	for _, finding := range s.Findings() {
		fmt.Fprintln(w, finding)
	}
	if caveat := s.Caveat(); caveat != "" {
		fmt.Fprintf(w, "\n%s\n", caveat)
	}
}

// Findings returns a sentence or two on each predictor that has fewer windows than ttf_s, on each other target, and on the alert.
func (s *LabScores) Findings() (findings []string) {
	for _, p := range s.Predictors {
		if p.Windows > 0 && p.Windows < s.Windows-s.Unanswered {
			findings = append(findings, fmt.Sprintf("The row %q covers only the %d of the %d windows in which it has a value, so it does not compare with the others.", p.Predictor, p.Windows, s.Windows))
		}
	}
	for _, t := range s.Targets {
		findings = append(findings, fmt.Sprintf("%s_estimate has an R² of %s, and a mean error of %s.", t.Name, FormatR2(t.R2), num.Text(t.MAE, 3)))
	}
	if a := s.Alert; a != nil {
		text := fmt.Sprintf("The default alert missed %d of %d failures. False alarms: %d.", a.Missed, a.Failures, a.FalseAlarms)
		if len(a.Leads) > 0 {
			text += fmt.Sprintf(" Its lead time was %.2f s at the median, and from %.2f to %.2f s.", a.MedianLead, a.LeastLead, a.GreatestLead)
		}
		findings = append(findings, text)
	}
	return findings
}

// FormatR2 shows a dash for an R² that could not be measured.
func FormatR2(r2 *float64) string {
	if r2 == nil {
		return "-"
	}
	return fmt.Sprintf("%.3f", *r2)
}

func errorCells(mae, low, high float64) string {
	switch {
	case mae == 0:
		return "-\t-"
	case high == 0:
		return fmt.Sprintf("%.3f\t-", mae)
	}
	return fmt.Sprintf("%.3f\t%.2f to %.2f", mae, low, high)
}

// Caveat says why the scores or the 80% interval should not be trusted, or returns "".
func (s *LabScores) Caveat() string {
	const fewCycles, narrow = 10, 0.75
	var caveats []string
	if s.Coverage != nil && *s.Coverage < narrow {
		caveats = append(caveats, "The interval was too narrow on these cycles: do not read ttf_low_s to ttf_high_s as 80%. Train on more cycles.")
	}
	if s.Cycles < fewCycles {
		caveats = append(caveats, fmt.Sprintf("With under %d cycles scored, every figure here is rough: new cycles may give quite different ones.", fewCycles))
	}
	return strings.Join(caveats, " ")
}

// Describe writes the agreement as a sentence.
func (a *LabAgreement) Describe(w io.Writer) {
	fmt.Fprintf(w, "Model-labelled, so not scored against true labels. On held-out windows it differs from %s by %.3f s on average.\n", a.Teacher, a.MAE)
}
