package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/labquake/streamd/wire"
)

const (
	trackPoints = 4096
	keptSpans   = 512
	// maxExtras bounds a channel's columns of inputs and of other targets.
	maxExtras = 12

	// A pause is a silence if it lasts silentSteps of the usual steps between windows, and minSilence seconds.
	silentSteps = 3
	minSilence  = 1.0
	// An outage shows as soon as it has cost a window.
	outageSteps = 1.5
	// Windows that are dated by their arrival may seem up to maxJitter seconds older than the one before.
	maxJitter = 10.0
	// tick parts two points that have the same time.
	tick = 1e-5
	// rejoinSeconds is how soon after a daemon's start a rig that kept sending is heard again.
	rejoinSeconds = 5.0
	// stressLasts is how many seconds a sample of the stress is drawn for, if no other follows.
	stressLasts = 10.0

	defaultCycle = 10.0
	cyclesShown  = 3
)

// track is the history of a channel or a rig.
type track struct {
	Curve  curve
	Spans  []wire.Span
	Cycles cycles
	Notes  notes

	// The newest window's wall time, the usual seconds from one window to the next, and the usual cycle.
	Wall        float64
	Step, Cycle float64
	// Stale is true if the daemon has since seen the stream stop.
	Stale bool
	// Stress is the newest sample of it, which came with the window at StressTime.
	Stress     float32
	StressTime float64

	// resumed is when this daemon started, until the first window of a track that it has loaded.
	resumed float64
}

func newTrack() *track { return &track{Curve: newCurve(valueNames[ttf]), Stress: none} }

func (t *track) apply(e *entry) {
	switch e.Kind {
	case windowEntry:
		if isDate(e.Time) {
			t.addWindow(e)
		}
	case failuresEntry:
		t.Cycles.close(&t.Curve, e.Failures)
	case staleEntry:
		t.Stale = true
		t.Notes.add(cmp.Or(t.Wall, e.Wall), e.Wall, wire.Stale.String(), "No new samples came.")
	case counterEntry:
		t.Notes.addCount(e.Wall, e.Status, e.Count, e.Hint)
	}
}

func (t *track) addWindow(e *entry) {
	if back := t.Curve.end() - e.Time; back > maxJitter || e.NewRun && back > minSilence {
		t.rewind(e.Time)
		t.Notes.add(e.Wall, e.Wall, "clock", fmt.Sprintf("The rig's clock went back by %s, so the curve is drawn anew from there.", describeSeconds(back)))
	}
	at, from := max(e.Time, t.Curve.end()+tick), e.Time
	interrupted := e.NewRun
	if len(t.Curve.Times) > 0 {
		if from = t.Curve.end(); t.bridge(e, at) {
			from, interrupted = at, true
		}
	}
	if interrupted {
		t.Cycles.abandon(e.NewRun)
		t.Stress = none
	}

	t.Curve.thin(trackPoints)
	t.Curve.add(at)
	for i, value := range e.Values {
		t.Curve.set(valueNames[i], value)
	}
	t.holdStress(at, e.Values[stress])
	t.setExtras(e.Extras)
	t.Cycles.observe(&t.Curve, e)
	t.Cycles.close(&t.Curve, e.Failures)
	if e.Status != wire.OK.String() {
		t.addSpan(from, at, e.Status)
		if e.Status != wire.Warming.String() && e.Status != wire.Learning.String() {
			t.Notes.addStatus(e.Wall, e.Status, e.Hint)
		}
	}
	t.Wall, t.Cycle, t.Stale, t.resumed = e.Wall, cmp.Or(float64(e.Cycle), t.Cycle), false, 0
}

// rewind forgets what lies at a time or after it.
func (t *track) rewind(to float64) {
	t.Curve.cut(to)
	t.Cycles.cut(to)
	t.Spans = slices.DeleteFunc(t.Spans, func(s wire.Span) bool { return s.To >= to })
}

// bridge accounts for the time between the newest point and a window at a later time, and
// reports whether that was a silence.
func (t *track) bridge(e *entry, at float64) (silent bool) {
	last, outage := t.Curve.end(), t.resumed != 0 && !t.Stale
	pause, back := at-last, e.Wall
	if t.resumed > t.Wall && e.Wall-t.resumed > rejoinSeconds {
		back = t.resumed
	}
	switch {
	case outage:
		t.Notes.add(t.Wall, back, wire.Outage, fmt.Sprintf("No daemon served the rig for %s.", describeSeconds(back-t.Wall)))
	case t.Stale:
		t.Notes.extend(wire.Stale.String(), e.Wall)
	}
	if outage && pause <= outageSteps*t.Step || !outage && (pause <= max(silentSteps*t.Step, minSilence) || t.Step == 0) {
		t.Step = max(pause, 0.9*t.Step) // slowly down, for a rig that sends in bursts
		return false
	}

	t.Curve.add(last + min(max(t.Step, tick), pause/2))
	t.Step *= 2 // the rig may have slowed down
	switch {
	case outage && back < e.Wall && last+back-t.Wall < at:
		t.addSpan(last, last+back-t.Wall, wire.Outage)
		t.addSpan(last+back-t.Wall, at, wire.Stale.String())
	case outage:
		t.addSpan(last, at, wire.Outage)
	case t.Stale:
		t.addSpan(last, at, wire.Stale.String())
	default:
		t.addSpan(last, at, wire.Gap.String())
	}
	return true
}

// addSpan makes room by dropping the shortest of the older spans, which a chart would no longer show.
func (t *track) addSpan(from, to float64, cause string) {
	if n := len(t.Spans); n > 0 && t.Spans[n-1].Cause == cause && t.Spans[n-1].To >= from {
		t.Spans[n-1].To = to
		return
	}
	if len(t.Spans) >= keptSpans {
		shortest := slices.MinFunc(t.Spans[:keptSpans/2], func(a, b wire.Span) int { return cmp.Compare(a.To-a.From, b.To-b.From) })
		i := max(slices.Index(t.Spans, shortest), 0)
		t.Spans = slices.Delete(t.Spans, i, i+1)
	}
	t.Spans = append(t.Spans, wire.Span{From: from, To: to, Cause: cause})
}

// holdStress fills the windows between the samples of a slow logger, which would else be lone points that no line joins.
func (t *track) holdStress(at float64, sample float32) {
	if !isNone(sample) {
		t.Stress, t.StressTime = sample, at
	} else if math.Abs(at-t.StressTime) <= stressLasts {
		t.Curve.set(valueNames[stress], t.Stress)
	}
}

// setExtras drops the columns that the rig no longer sends, if new ones need their room.
func (t *track) setExtras(extras []extra) {
	for _, x := range extras {
		t.Curve.set(x.Name, x.Value)
	}
	if len(t.Curve.Columns) > valueCount+1+maxExtras { // the one is the truth
		t.Curve.Columns = slices.DeleteFunc(t.Curve.Columns, func(c column) bool {
			return strings.Contains(c.Name, ":") && isNone(c.Values[len(c.Values)-1])
		})
	}
}

func (t *track) chart(request wire.ChartRequest) wire.LabChart {
	span := cmp.Or(request.Span, max(cyclesShown*cmp.Or(t.Cycles.usual(), t.Cycle, defaultCycle), 100*t.Step))
	to := max(t.Curve.end(), t.Cycles.end())
	if len(t.Curve.Times) == 0 { // only notes
		to = 0
	}
	chart := wire.LabChart{
		Chart: t.Curve.chart(to, span, request.Points),
		Spans: []wire.Span{}, Cycles: []wire.Cycle{}, Notes: []wire.Note{},
	}
	for _, s := range t.Spans {
		if s.To >= chart.From {
			chart.Spans = append(chart.Spans, s)
		}
	}
	chart.Marks = t.Cycles.marks(chart.From)
	chart.Inputs, chart.Estimates = takeColumns(chart.Curve, inputPrefix), takeColumns(chart.Curve, estimatePrefix)
	if request.Brief {
		chart.Inputs, chart.Estimates = nil, nil
	} else {
		chart.Cycles, chart.Notes = t.Cycles.list(), t.Notes.list()
	}
	return chart
}

// takeColumns moves the columns whose names have a prefix to a map of their own, without the prefix.
func takeColumns(columns map[string]wire.Column, prefix string) map[string]wire.Column {
	taken := map[string]wire.Column{}
	for name, values := range columns {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			taken[rest] = values
			delete(columns, name)
		}
	}
	return taken
}

func describeSeconds(seconds float64) string {
	const day = 86400
	switch {
	case seconds >= 2*day:
		return fmt.Sprintf("%.0f days", seconds/day)
	case seconds >= 60:
		return (time.Duration(math.Round(seconds)) * time.Second).String()
	}
	return fmt.Sprintf("%.1f s", seconds)
}
