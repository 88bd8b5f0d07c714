package scan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// stressFrames is how many frames of a stress column are averaged into one sample.
const stressFrames = 1000

// stressColumn is one run's stress, by sample index.
type stressColumn struct {
	run             string
	indices, values []float64
}

func (l *failureLog) keep(block *recording.Block) {
	l.marks = append(l.marks, block.Marks...)
	l.readings = append(l.readings, block.Readings...)
	for from := 0; from < len(block.Stress); from += stressFrames {
		part := block.Stress[from:min(from+stressFrames, len(block.Stress))]
		value := stat.Mean(part, nil)
		if math.IsNaN(value) || part[0] == part[len(part)-1] {
			value = firstNumber(part) // a slower logger leaves cells empty, or repeats itself
		}
		l.keepStress(block.Chunk.Run, block.Chunk.Index+int64(from+len(part)/2), value)
	}
	for i := range block.Rows {
		l.keepStress(block.Rows[i].Run, block.Rows[i].Index, block.Rows[i].Stress)
	}
}

func firstNumber(values []float64) float64 {
	return values[max(slices.IndexFunc(values, func(v float64) bool { return !math.IsNaN(v) }), 0)]
}

func (l *failureLog) keepStress(run string, index int64, value float64) {
	if math.IsNaN(value) {
		return
	}
	if len(l.columns) == 0 || l.columns[len(l.columns)-1].run != run {
		l.columns = append(l.columns, stressColumn{run: run})
	}
	c := &l.columns[len(l.columns)-1]
	// Other channels' rows repeat the index.
	if n := len(c.values); n == 0 || float64(index) > c.indices[n-1] {
		c.indices, c.values = append(c.indices, float64(index)), append(c.values, value)
	}
}

// markStress turns the drops in the stress into marks, and lists them. rate is the samples a second of any stress column.
func (l *failureLog) markStress(rate float64, note func(string)) {
	var list []string
	for _, c := range l.columns {
		seconds := make([]float64, len(c.indices))
		for _, drop := range lab.FindDrops(floats.ScaleTo(seconds, 1/rate, c.indices), c.values) {
			index := int64(math.Round(drop.Time * rate))
			l.marks = append(l.marks, wire.Failure{Run: c.run, Index: index, HasIndex: true})
			list = append(list, fmt.Sprintf("\n  %s at sample %d", num.Text(drop.Size, 4), index))
		}
	}
	seconds, values := make([]float64, len(l.readings)), make([]float64, len(l.readings))
	for i, r := range l.readings {
		seconds[i], values[i] = r.Time.Sub(l.readings[0].Time).Seconds(), r.Value
	}
	for _, drop := range lab.FindDrops(seconds, values) {
		at := l.readings[0].Time.Add(time.Duration(drop.Time * 1e9))
		l.marks = append(l.marks, wire.Failure{Time: at})
		list = append(list, fmt.Sprintf("\n  %s at %s", num.Text(drop.Size, 4), recording.ShowTime(at)))
	}
	if len(l.columns)+len(l.readings) > 0 {
		note(fmt.Sprintf("%s: %d stress drops%s", l.name, len(list), strings.Join(list, "")))
	}
}

// labelStress gives each window of a run the last stress that the log has from
// before its end. A window outside the log's times gets none.
func (l *failureLog) labelStress(run []Window) {
	column := slices.IndexFunc(l.columns, func(c stressColumn) bool { return c.run == run[0].Run })
	for i := range run {
		w := &run[i]
		switch {
		case len(l.readings) > 0:
			if k := lastUpTo(l.readings, w.Time, func(s wire.StressSample, t time.Time) int { return s.Time.Compare(t) }); k >= 0 {
				w.Stress = l.readings[k].Value
			}
		case column >= 0 && math.IsNaN(w.Stress):
			c := &l.columns[column]
			if k := lastUpTo(c.indices, float64(w.Index), cmp.Compare[float64]); k >= 0 {
				w.Stress = c.values[k]
			}
		}
	}
}

// lastUpTo returns the position of the last item that is not after at, or -1 if at is outside the items' range.
func lastUpTo[E, T any](items []E, at T, compare func(E, T) int) int {
	switch i, found := slices.BinarySearchFunc(items, at, compare); {
	case found:
		return i
	case i < len(items):
		return i - 1
	}
	return -1
}
