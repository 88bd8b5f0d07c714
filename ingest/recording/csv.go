package recording

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/ingest"
)

// csvSource reads the rows of a text table as batches of columns.
type csvSource struct {
	scanner
	table *table
	dates *timeColumn // the column of times if they are not plain numbers, or nil
	base  time.Time   // the first of dates, from which their values count seconds
}

func (r *Reader) newCSVSource(t *table) (*csvSource, error) {
	if t.width == 0 {
		return nil, errNoRows
	}
	rows := min(batchRows, batchValues/t.width)
	if r.wantsRows() {
		rows = 1 // a logger may be writing them to a pipe
	} else if t.width > maxColumns {
		return nil, fmt.Errorf("the table has %d columns: a recording has a row for each sample and a column for each of up to %d channels", t.width, ingest.MaxChannels)
	}
	s := &csvSource{table: t, scanner: newScanner(t.Delimiter, t.DecimalComma, t.width, rows)}
	if times := t.findTime(); times != nil && times.text {
		s.dates = times
	}
	return s, nil
}

func (r *Reader) startCSV(t *table) error {
	s, err := r.newCSVSource(t)
	if err != nil {
		return err
	}
	return r.startTable(t, s)
}

func (s *csvSource) batch() [][]float64 { return slices.Collect(slices.Chunk(s.Values, s.Capacity)) }

func (s *csvSource) skip(column int) { s.columns[column] = nil }

func (s *csvSource) origin() time.Time { return cmp.Or(s.base, Epoch) }

func (s *csvSource) read() (rows int, err error) {
	for s.Row = 0; s.Row < s.Capacity && err == nil; {
		if s.table.first == nil && s.dates == nil {
			before := s.Row
			if size := s.scan(s.table.Buffered()); size > 0 {
				s.table.Advance(size, s.Row-before)
				continue
			}
		}
		err = s.table.readRow(s.parseRow)
	}
	return s.Row, err
}

// parseRow takes a row that the fast scanner could not read.
func (s *csvSource) parseRow(fields []string) (err error) {
	for column, values := range s.columns {
		switch {
		case values == nil:
		case s.dates != nil && column == s.dates.column:
			values[s.Row], err = s.secondsAt(fields)
		default:
			values[s.Row], err = s.table.number(fields, column)
		}
		if err != nil {
			return err
		}
	}
	s.Row++
	return nil
}

func (s *csvSource) secondsAt(fields []string) (float64, error) {
	t, err := s.dates.read(fields)
	if t.IsZero() {
		return math.NaN(), err
	}
	if s.base.IsZero() {
		s.base = t
	}
	return t.Sub(s.base).Seconds(), nil
}
