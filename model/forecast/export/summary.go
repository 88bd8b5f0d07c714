package export

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
)

// writeSummary writes the forecast for people.
func (f *Forecast) writeSummary(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	count := f.Outlook.Count(f.Magnitude, f.Days)
	low, high := count.Range()
	fmt.Fprintf(out, "model\t%s (%s)\n", f.Model.Name(), f.Model.Region())
	fmt.Fprintf(out, "question\tM%g+ within %g days of %s\n", f.Magnitude, f.Days, f.Time.Format(time.RFC3339))
	fmt.Fprintf(out, "probability\t%s\n", percent(count.Probability))
	fmt.Fprintf(out, "expected\t%s events (95%% range %d to %d)\n", num.Text(count.Expected, 3), low, high)
	if e, found := f.Outlook.Mainshock(); found {
		fmt.Fprintf(out, "mainshock\tM%.1f at %s\n", e.Mag, catalog.FromDays(e.Day).Format(time.RFC3339))
	}
	fmt.Fprint(out, "\nchance within\t1 day\t7 days\t30 days\t365 days\n")
	first := max(math.Floor(f.Magnitude), math.Ceil(f.Model.Region().Mc-catalog.Tolerance))
	for mag := first; mag <= first+2; mag++ {
		fmt.Fprintf(out, "M%g+", mag)
		for _, period := range oafPeriods {
			fmt.Fprintf(out, "\t%s", percent(f.Outlook.Probability(mag, period.days)))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "\n%s\n", model.ForecastCaveat)
	return out.Flush()
}

// percent never rounds a chance to certainty.
func percent(p float64) string {
	switch {
	case p > 0.999:
		return "over 99.9%"
	case p < 0.0001:
		return "under 0.01%"
	}
	return num.Text(100*p, 3) + "%"
}
