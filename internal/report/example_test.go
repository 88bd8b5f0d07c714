package report_test

import (
	"io"
	"log"
	"math"
	"os"

	"github.com/labquake/streamd/internal/report"
)

func Example() {
	scores := report.Table{Header: []string{"predictor", "error", "skill"}, Highlight: "stack"}
	scores.Add("constant", report.Interval(13, 12.5, 13.6, 1), report.Number(math.NaN(), 2))
	scores.Add("stack", report.Interval(2, 1.5, 2.4, 1), report.Number(-0.001, 2))

	page := report.NewPage("A made-up rig", "15 cycles")
	page.Section("Scores")
	page.Table(scores)
	page.Charts(report.NewChart("Learning curve", report.Axis{Label: "round"}, report.Axis{Label: "error"}).
		Line("validation", nil, []float64{3, 2.4, 2.1, 2}))
	if err := page.Write(io.Discard); err != nil {
		log.Fatal(err)
	}
	if err := scores.WriteText(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// predictor  error                skill
	// constant   13.0 (12.5 to 13.6)  -
	// stack      2.0 (1.5 to 2.4)     0.00
}
