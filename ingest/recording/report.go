package recording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
)

// Report says how a file was read, and what it has given so far. In its Info, Channels and Rate
// are set even for a file that gives them only in its blocks.
type Report struct {
	Info
	Samples       int64 // of each channel, or of the longest
	Rows          int64 // of a feature table or a table of inputs
	Runs          int
	Marks         int
	StressSamples int
	First, Last   time.Time // zero if the file has no times
	Notes         []string  // as [Reader.Notes], without the file's name

	assumedRate float64 // if Rate is 0
}

// tally counts what a reader has given.
type tally struct {
	Report
	samples []int64 // of each of Channels
	run     string
}

func (t *tally) add(b *Block) {
	t.Marks += len(b.Marks)
	t.StressSamples += len(b.Readings)
	t.Rows += int64(len(b.Rows))
	for i := range b.Rows {
		row := &b.Rows[i]
		t.addPart(row.Channel, row.Run, 0, row.Rate, row.Time)
	}
	if c := &b.Chunk; len(c.Data) > 0 {
		for _, channel := range c.Channels {
			t.addPart(channel, c.Run, c.Frames(), c.Rate, c.Time)
		}
		if !c.Time.IsZero() && c.Rate > 0 {
			t.Last = c.Time.Add(ingest.Duration(int64(c.Frames()-1), c.Rate))
		}
	}
}

func (t *tally) addPart(channel, run string, samples int, rate float64, at time.Time) {
	i := slices.Index(t.Channels, channel)
	if i < 0 && len(t.Channels) < ingest.MaxChannels {
		i, t.Channels, t.samples = len(t.Channels), append(t.Channels, channel), append(t.samples, 0)
	}
	if i >= 0 {
		t.samples[i] += int64(samples)
		t.Samples = max(t.Samples, t.samples[i])
	}
	if i == 0 && run != t.run {
		t.Runs, t.run = t.Runs+1, run
	}
	t.Rate, t.First, t.Last = cmp.Or(t.Rate, rate), cmp.Or(t.First, at), cmp.Or(at, t.Last)
}

// Report describes the part of the file that has been read.
func (r *Reader) Report() Report {
	report := r.tally.Report
	report.Info, report.assumedRate = r.info, r.Rate()
	if report.Channels == nil {
		report.Channels = slices.DeleteFunc(slices.Clone(r.tally.Channels), func(name string) bool { return name == "" })
	}
	if report.Rate == 0 && r.tally.Rate > 0 {
		report.Rate, report.RateSource = r.tally.Rate, "stated in the file"
	}
	for _, note := range r.notes {
		report.Notes = append(report.Notes, strings.TrimPrefix(note, r.info.Name+": "))
	}
	return report
}

// Line returns the file's name, its format and the [Report.Summary].
func (r Report) Line() string {
	return delimited.Printable(r.Name + ": " + r.Format + ", " + r.Summary())
}

// Summary returns the report's main facts as part of a sentence.
func (r Report) Summary() string {
	var parts []string
	if r.Kind != KindRecording {
		parts = append(parts, r.Kind)
	}
	if len(r.Groups) > 1 {
		parts = append(parts, fmt.Sprintf("group %q (one of %d)", r.Group, len(r.Groups)))
	}
	if len(r.Channels) > 1 || len(r.Channels) == 1 && r.Kind != KindInputs {
		parts = append(parts, count(int64(len(r.Channels)), "channel")+" ("+listNames(r.Channels)+")")
	}
	rate := cmp.Or(r.Rate, r.assumedRate)
	if i := slices.IndexFunc(r.Columns, func(c Column) bool { return c.Role == roleStress }); i >= 0 && r.Kind == KindRecording {
		parts = append(parts, "shear stress from "+listNames([]string{r.Columns[i].Name}))
	}
	switch {
	case r.Kind == KindRecording && r.Samples > 0:
		parts = append(parts, fmt.Sprintf("%s (%.6g s)", count(r.Samples, "sample"), float64(r.Samples)/rate))
	case r.Kind == KindFeatures:
		parts = append(parts, count(r.Rows, "window"))
	case r.Kind == KindInputs:
		parts = append(parts, count(r.Rows, "row")+" of "+listNames(r.Features))
	}
	if r.Runs > 1 {
		parts[len(parts)-1] += " in " + count(int64(r.Runs), "run")
	}
	if r.Marks > 0 || r.Kind == KindFailures {
		parts = append(parts, count(int64(r.Marks), "failure"))
	}
	if r.StressSamples > 0 {
		parts = append(parts, count(int64(r.StressSamples), "stress sample"))
	}
	parts = append(parts, r.span()...)
	if r.Kind == KindRecording || r.Kind == KindFeatures {
		parts = append(parts, formatRate(rate)+" "+cmp.Or(r.RateSource, "ASSUMED, since the file gives no rate"))
	}
	var leftOut []string
	for _, column := range r.Columns {
		if column.Role == LeftOut && !slices.Contains([]string{notChosen, isEmpty, repeatsTimes, holdsSettings}, column.Note) {
			leftOut = append(leftOut, column.Name)
		}
	}
	if leftOut != nil {
		parts[len(parts)-1] += "; left out: " + listNames(leftOut)
	}
	return strings.Join(parts, ", ")
}

// span gives real dates as such. Times in seconds are left out where the samples' length says enough.
func (r Report) span() []string {
	if r.First.IsZero() || IsPlain(r.First) && r.Kind == KindRecording {
		return nil
	}
	return []string{"from " + ShowTime(r.First) + " to " + ShowTime(r.Last)}
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func formatRate(rate float64) string {
	units := []string{"Hz", "kHz", "MHz", "GHz"}
	for rate >= 1000 && len(units) > 1 {
		rate, units = rate/1000, units[1:]
	}
	return fmt.Sprintf("%.7g %s", rate, units[0])
}

// listNames joins names for a message, and shortens a long list.
func listNames(names []string) string {
	const longest = 12
	var shown []string
	for _, name := range names[:min(len(names), longest)] {
		shown = append(shown, delimited.Printable(delimited.Excerpt(name)))
	}
	if len(names) > longest {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-longest)
	}
	return cmp.Or(strings.Join(shown, ", "), "not named")
}
