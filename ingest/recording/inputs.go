package recording

import (
	"errors"
	"fmt"
	"slices"
)

// startInputs prepares to stream a table of the user's own measurements, a row to a block.
func (r *Reader) startInputs(t *table) error {
	inputs, err := t.namedColumns(r.options.Inputs, "input")
	if err != nil {
		return err
	}
	extra, err := t.namedColumns(r.options.Extra, "target")
	if err != nil {
		return err
	}
	times, label, stress := t.findTime(), t.Column(labelNames...), t.Column(stressNames...)
	if times == nil {
		return fmt.Errorf(`a table of inputs needs a column "time", but the columns are %s`, listNames(t.Header))
	}
	t.assignAll(times, map[string]int{roleLabel: label, roleStress: stress})
	r.info.Kind, r.info.Columns, r.info.Features = KindInputs, t.uses("it is not among the inputs"), r.options.Inputs
	r.info.HasLabels, r.info.HasStress = label >= 0, stress >= 0

	labelUnit, _ := t.seconds(label)
	columns := slices.Concat([]int{label, stress}, inputs, extra)
	var rows int64
	r.fill = func(b *Block) (err error) {
		parse := func(fields []string) error {
			at, err := times.read(fields)
			if err == nil && at.IsZero() {
				err = errors.New("the row has no time")
			}
			values := make([]float64, len(columns))
			for i := 0; i < len(columns) && err == nil; i++ {
				values[i], err = t.number(fields, columns[i])
			}
			if err != nil {
				return err
			}
			rows++
			split := 2 + len(inputs)
			b.Rows = []Row{{
				Channel: numberedChannel(0), Run: r.run, Index: rows, Time: at,
				Label: values[0] * labelUnit, Stress: values[1], Values: values[2:split:split], Extra: values[split:],
			}}
			return nil
		}
		for err == nil && b.Rows == nil {
			err = t.readRow(parse)
		}
		return err
	}
	return nil
}
