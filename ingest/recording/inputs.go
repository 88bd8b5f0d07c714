package recording

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/wire"
)

// wantsRows reports whether the file is to be read as timed rows, and not as samples.
func (r *Reader) wantsRows() bool { return len(r.options.Inputs) > 0 || r.onlyStress }

// startInputs prepares to stream a table of the user's own measurements, a row to a block.
func (r *Reader) startInputs(t *table, source columnSource) error {
	inputs, err := t.namedColumns(r.options.Inputs, "input")
	if err != nil {
		return err
	}
	extra, err := t.namedColumns(r.options.Extra, roleTarget)
	if err != nil {
		return err
	}
	stress, err := t.findStress(r.options.StressColumn)
	if r.onlyStress {
		stress, err = t.findLoggedStress(r.options.StressColumn)
	}
	if err != nil {
		return err
	}
	label := t.Column(labelNames...)
	t.assignAll(nil, map[string]int{roleLabel: label, roleStress: stress})
	rows, err := newTimedRows(t, source, slices.Concat([]int{label, stress}, inputs, extra))
	if err != nil {
		return err
	}
	r.info.Kind, r.info.Columns, r.info.Features = KindInputs, t.uses("it is not among the inputs"), r.options.Inputs
	r.info.HasLabels, r.info.HasStress = label >= 0, stress >= 0 || t.slowStress != nil
	labelUnit, _ := t.seconds(label)
	split := 2 + len(inputs)
	r.fill = func(b *Block) error {
		at, values, err := rows.next()
		if err != nil {
			return err
		}
		b.Rows = []Row{{
			Channel: numberedChannel(0), Run: r.run, Index: rows.count, Time: at,
			Label: values[0] * labelUnit, Stress: values[1], Values: values[2:split:split], Extra: values[split:],
		}}
		if t.slowStress == nil {
			return nil
		}
		return t.slowStress.take(at, at.Add(time.Nanosecond), func(s wire.StressSample) { b.Rows[0].Stress = s.Value })
	}
	return nil
}

// timedRows gives some columns of a source a row at a time, with the row's time.
type timedRows struct {
	table   *table
	source  columnSource
	batch   [][]float64
	columns []int       // -1 gives NaN
	times   *timeColumn // nil if the times follow from the table's interval

	row, rows int   // in the batch
	err       error // to be returned after the batch
	count     int64 // of the rows given
}

func newTimedRows(t *table, source columnSource, columns []int) (*timedRows, error) {
	times := t.findTime()
	if times == nil && t.interval == 0 {
		return nil, fmt.Errorf(`the table needs a column "time", but the columns are %s`, listNames(t.Header))
	}
	t.assignAll(times, map[string]int{})
	for column := range t.width {
		if !slices.Contains(columns, column) && (times == nil || column != times.column) && !t.slowStress.reads(column) {
			source.skip(column)
		}
	}
	return &timedRows{table: t, source: source, batch: source.batch(), columns: columns, times: times}, nil
}

func (r *timedRows) next() (at time.Time, values []float64, err error) {
	for r.row == r.rows {
		if r.err != nil {
			return at, nil, r.err
		}
		r.row = 0
		r.rows, r.err = r.source.read()
	}
	if at, err = r.time(); err != nil {
		if line := r.table.Line(); line > 0 {
			return at, nil, fmt.Errorf("line %d: %w", line, err)
		}
		return at, nil, fmt.Errorf("row %d: %w", r.count+1, err)
	}
	values = make([]float64, len(r.columns))
	for i, column := range r.columns {
		if values[i] = math.NaN(); column >= 0 {
			values[i] = r.batch[column][r.row]
		}
	}
	r.row, r.count = r.row+1, r.count+1
	return at, values, nil
}

func (r *timedRows) time() (time.Time, error) {
	if r.times == nil {
		return addSeconds(cmp.Or(r.table.start, Epoch), float64(r.count)*r.table.interval)
	}
	seconds := r.batch[r.times.column][r.row] * r.times.unit
	if math.IsNaN(seconds) {
		return time.Time{}, errors.New("the row has no time")
	}
	return addSeconds(r.source.origin(), seconds)
}
