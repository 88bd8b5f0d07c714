package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/wire"
)

// MaxLogEntries is the most marks or samples in one log, which is held in memory whole.
const MaxLogEntries = 10_000_000

// StressInterval is how often a stress column that is as fast as the samples is worth reading.
const StressInterval = time.Millisecond

var errLongLog = fmt.Errorf("the log has over %d entries, which is the limit: log less often", MaxLogEntries)

// ReadMarks reads failure marks: a table with an index or a time column, a bare list of either,
// or JSON messages as a rig publishes them. It returns them in order.
func ReadMarks(path string) ([]wire.Failure, error) {
	marks, _, err := ReadMarksWithReport(path)
	return marks, err
}

// ReadMarksWithReport is [ReadMarks], and also says how the file was read.
func ReadMarksWithReport(path string) ([]wire.Failure, Report, error) {
	r, _, err := findFormat(path, Options{})
	if err != nil {
		return nil, Report{}, err
	}
	defer r.Close()
	r.info.Kind = KindFailures
	marks, err := readLog(r, wire.ParseFailure, markRows)
	report := Report{Info: r.info}
	if errors.Is(err, errCutOff) {
		return nil, report, fmt.Errorf("%s: the last mark is invalid or cut off: correct it or delete it", path)
	}
	slices.SortStableFunc(marks, func(a, b wire.Failure) int { return cmp.Or(cmp.Compare(a.Index, b.Index), a.Time.Compare(b.Time)) })
	if report.Marks = len(marks); len(marks) > 0 {
		report.First, report.Last = marks[0].Time, marks[len(marks)-1].Time
	}
	return marks, report, err
}

// ReadStress reads a stress log: a table of times and values in text or TDMS, JSON messages as a
// rig publishes them, or the stress in streamd's own recording.
// It returns the samples in order, without those that have no value.
func ReadStress(path string) ([]wire.StressSample, error) {
	samples, _, err := ReadStressWithReport(path, "")
	return samples, err
}

// ReadStressWithReport is [ReadStress], and also says how the file was read. A column that is not ""
// is as [Options.StressColumn].
func ReadStressWithReport(path, column string) (samples []wire.StressSample, _ Report, err error) {
	r, f, err := findFormat(path, Options{StressColumn: column})
	if err != nil {
		return nil, Report{}, err
	}
	defer r.Close()
	if r.info.Kind = KindStress; f.name == formatCSV || f.name == formatJSON {
		samples, err = readLog(r, func(data []byte) (wire.StressSample, error) { return wire.ParseStress(data, time.Time{}) }, r.stressRows)
	} else {
		samples, err = r.readInstrumentStress(f)
	}
	report := Report{Info: r.info}
	if errors.Is(err, errCutOff) && len(samples) > 0 {
		err = nil // a logger that is still running, or was killed, leaves its last sample unfinished
	}
	samples = slices.DeleteFunc(samples, func(r wire.StressSample) bool { return !delimited.Finite(r.Value) })
	if err == nil && len(samples) == 0 {
		return nil, report, fmt.Errorf("%s: no stress sample has a value", path)
	}
	slices.SortStableFunc(samples, func(a, b wire.StressSample) int { return a.Time.Compare(b.Time) })
	if report.StressSamples = len(samples); len(samples) > 0 {
		report.First, report.Last = samples[0].Time, samples[len(samples)-1].Time
	}
	return samples, report, err
}

// readInstrumentStress returns the first value in each [StressInterval], since an instrument may
// sample the stress as fast as a piezo sensor.
func (r *Reader) readInstrumentStress(f *format) (samples []wire.StressSample, err error) {
	r.onlyStress = true
	if err := r.start(f); err != nil {
		return nil, r.abandon(err)
	}
	r.info.Kind = KindStress
	var last time.Time
	for len(samples) <= MaxLogEntries {
		b, err := r.Next()
		if errors.Is(err, io.EOF) {
			return samples, nil
		} else if err != nil {
			return nil, err
		}
		samples = append(samples, b.Readings...)
		for _, row := range b.Rows {
			if step := row.Time.Truncate(StressInterval); !step.Equal(last) && !math.IsNaN(row.Stress) {
				samples, last = append(samples, wire.StressSample{Time: row.Time, Value: row.Stress}), step
			}
		}
	}
	return nil, fmt.Errorf("%s: %w", r.info.Name, errLongLog)
}

// rowParser looks at a table's columns and returns the function that reads one of its rows.
type rowParser[T any] func(*table) (func(fields []string) (T, error), error)

// readLog returns the entries before any error.
func readLog[T any](r *Reader, parseJSON func([]byte) (T, error), rows rowParser[T]) (entries []T, err error) {
	add := func(entry T, err error) error {
		if err == nil {
			entries = append(entries, entry)
		}
		if len(entries) > MaxLogEntries {
			return errLongLog
		}
		return err
	}
	if r.info.Format == formatJSON {
		head, _ := r.in.Peek(sniffBytes) // an error comes again with the next read
		inArray := bytes.TrimSpace(decoded(head))[0] == '['
		err = readMessages(delimited.Decode(r.in), inArray, func(message []byte) error { return add(parseJSON(message)) })
	} else {
		err = readRows(r, rows, add)
	}
	if errors.Is(err, io.EOF) {
		return entries, nil
	}
	return entries, fmt.Errorf("%s: %w", r.info.Name, err)
}

// readRows returns io.EOF at the end of the table, or another error.
func readRows[T any](r *Reader, rows rowParser[T], add func(T, error) error) error {
	t, err := r.openTable()
	if err != nil {
		return err
	}
	parse, err := rows(t)
	r.info.Columns = t.uses("a " + r.info.Kind + " has no use for it")
	for err == nil {
		err = t.readRow(func(fields []string) error { return add(parse(fields)) })
	}
	return err
}

// readMessages reads JSON objects, one after another or in an array. It ends as readRows does.
func readMessages(text io.Reader, inArray bool, add func([]byte) error) (err error) {
	const maxBytes = 1 << 30 // the decoder holds an entry whole, however long
	decoder := json.NewDecoder(delimited.Limit(text, maxBytes))
	if inArray {
		_, err = decoder.Token()
	}
	for n := 1; err == nil; n++ {
		if inArray && !decoder.More() {
			return endArray(decoder)
		}
		var message json.RawMessage
		if err = decoder.Decode(&message); err == nil {
			err = add(message)
		}
		if err != nil {
			err = fmt.Errorf("entry %d: %w", n, err)
		}
	}
	return err
}

// endArray returns io.EOF if the array is closed and nothing follows it.
func endArray(decoder *json.Decoder) error {
	_, err := decoder.Token()
	if errors.Is(err, io.EOF) {
		return errCutOff
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return cmp.Or(err, errors.New("more follows the JSON array: put all the entries in one array"))
}

func markRows(t *table) (func([]string) (wire.Failure, error), error) {
	index, times, run := t.Column("index", "failure_index", "sample_index", "sample"), t.findTime(), t.Column("run")
	if t.Header == nil && t.width == 1 && times == nil {
		// No failure comes within the first window, and none after a billion seconds but in Unix time.
		switch first, _ := t.Number(t.first[0]); {
		case !isIndex(first) || first < ingest.DefaultWindow:
			times = t.timeColumn(0, t.firstNumber(0))
		case first < 1e9:
			index = 0
		}
	}
	if index >= 0 && times != nil && index < len(t.first) {
		if first, _ := t.Number(t.first[index]); first <= 1 {
			index = -1 // it numbers the rows
		}
	}
	if index < 0 && times == nil {
		return nil, errors.New(`the table needs a header that names a column "index" (in samples) or "time"`)
	}
	t.assignAll(times, map[string]int{roleIndex: index, "run": run})
	return func(fields []string) (mark wire.Failure, err error) {
		if run >= 0 {
			mark.Run = fields[run]
		}
		if mark.Time, err = times.read(fields); err != nil {
			return mark, err
		}
		v, err := t.number(fields, index)
		mark.HasIndex = isIndex(v)
		switch {
		case err != nil:
		case mark.HasIndex:
			mark.Index = int64(v)
		case !math.IsNaN(v):
			err = fmt.Errorf("%s: %g is not a sample index", t.describe(index), v)
		case mark.Time.IsZero():
			err = errors.New("the mark has neither an index nor a time")
		}
		return mark, err
	}, nil
}

func (r *Reader) stressRows(t *table) (func([]string) (wire.StressSample, error), error) {
	if t.Header == nil && t.width == 2 {
		t.assign(0, roleTime, "")
	}
	times := t.findTime()
	if times == nil {
		return nil, errors.New(`the table needs a header that names a column "time" and a column "shear_stress"`)
	}
	value, err := t.findLoggedStress(r.options.StressColumn)
	if err != nil {
		return nil, err
	}
	t.assignAll(times, map[string]int{roleStress: value})
	return func(fields []string) (sample wire.StressSample, err error) {
		if sample.Time, err = times.read(fields); err != nil {
			return sample, err
		}
		if sample.Value, err = t.number(fields, value); err == nil && sample.Time.IsZero() {
			err = errors.New("the stress sample has no time")
		}
		return sample, err
	}, nil
}
