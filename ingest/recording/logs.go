package recording

import (
	"bufio"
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

var errLongLog = fmt.Errorf("the log has over %d entries, which is the limit: log less often", MaxLogEntries)

// ReadMarks reads failure marks: a table with an index or a time column, a bare list of either,
// or JSON messages as a rig publishes them. It returns them in order.
func ReadMarks(path string) ([]wire.Failure, error) {
	marks, _, err := ReadMarksWithReport(path)
	return marks, err
}

// ReadMarksWithReport is [ReadMarks], and also says how the file was read.
func ReadMarksWithReport(path string) ([]wire.Failure, Report, error) {
	report := Report{Info: Info{Kind: KindFailures}}
	marks, err := readLog(path, &report.Info, wire.ParseFailure, markRows)
	if errors.Is(err, errCutOff) {
		return nil, report, fmt.Errorf("%s: the last mark is invalid or cut off: correct it or delete it", path)
	}
	slices.SortStableFunc(marks, func(a, b wire.Failure) int { return cmp.Or(cmp.Compare(a.Index, b.Index), a.Time.Compare(b.Time)) })
	if report.Marks = len(marks); len(marks) > 0 {
		report.First, report.Last = marks[0].Time, marks[len(marks)-1].Time
	}
	return marks, report, err
}

// ReadStress reads a stress log: a table of times and values, or JSON messages as a rig publishes
// them. It returns the samples in order, without those that have no value.
func ReadStress(path string) ([]wire.StressSample, error) {
	samples, _, err := ReadStressWithReport(path)
	return samples, err
}

// ReadStressWithReport is [ReadStress], and also says how the file was read.
func ReadStressWithReport(path string) ([]wire.StressSample, Report, error) {
	report := Report{Info: Info{Kind: KindStress}}
	samples, err := readLog(path, &report.Info, func(data []byte) (wire.StressSample, error) { return wire.ParseStress(data, time.Time{}) }, stressRows)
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

// rowParser looks at a table's columns and returns the function that reads one of its rows.
type rowParser[T any] func(*table) (func(fields []string) (T, error), error)

// readLog returns the entries before any error.
func readLog[T any](path string, info *Info, parseJSON func([]byte) (T, error), rows rowParser[T]) ([]T, error) {
	in, err := openInput(path, nil)
	if err != nil {
		return nil, err
	}
	defer in.close()
	info.Name, info.Format = in.name, "JSON"
	var entries []T
	add := func(entry T, err error) error {
		if err == nil {
			entries = append(entries, entry)
		}
		if len(entries) > MaxLogEntries {
			return errLongLog
		}
		return err
	}
	text := bufio.NewReader(delimited.Decode(in))
	head, _ := text.Peek(64) // an error comes again with the next read
	if isJSON(nil, head) {
		err = readMessages(text, bytes.TrimSpace(head)[0] == '[', func(message []byte) error { return add(parseJSON(message)) })
	} else {
		err = readRows(text, info, rows, add)
	}
	if errors.Is(err, io.EOF) {
		return entries, nil
	}
	return entries, fmt.Errorf("%s: %w", in.name, err)
}

// readRows returns io.EOF at the end of the table, or another error.
func readRows[T any](in io.Reader, info *Info, rows rowParser[T], add func(T, error) error) error {
	text, err := delimited.NewRows(in)
	if err != nil {
		return err
	}
	t, err := openTable(text)
	if err != nil {
		return err
	}
	parse, err := rows(t)
	info.Format, info.Columns = "CSV", t.uses("a "+info.Kind+" has no use for it")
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

func stressRows(t *table) (func([]string) (wire.StressSample, error), error) {
	times, value := t.findTime(), t.Column(append(slices.Clip(stressNames), "value")...)
	if t.Header == nil && t.width == 2 {
		times = t.timeColumn(0, t.firstNumber(0))
	}
	if value < 0 && t.width == 2 && times != nil && !t.isNamed(1-times.column, slices.Concat(otherNames, indexNames, []string{"normal_stress", "displacement"})...) {
		value = 1 - times.column
	}
	if times == nil || value < 0 {
		return nil, errors.New(`the table needs a header that names a column "time" and a column "shear_stress"`)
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
