package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/labquake/streamd/internal/delimited"
)

const (
	// topRows is how many of a text file's first rows tell its format.
	topRows = 40
	// maxHeaderRows bounds the rows above an export's data. LeCroy writes one for each segment.
	maxHeaderRows = 100_000
	// maxSettings is how many of those rows are kept, besides the last two.
	maxSettings = 200
)

// rows are the fields of some lines of text.
type rows [][]string

// find returns the position of the first row whose first cell is one of the names, or -1. Case and
// punctuation do not matter.
func (r rows) find(names ...string) int {
	return slices.IndexFunc(r, func(row []string) bool { return cellIs(row, 0, names...) })
}

// row returns the first row whose first cell is one of the names, or nil.
func (r rows) row(names ...string) []string { return r.at(r.find(names...)) }

func (r rows) at(i int) []string {
	if i < 0 || i >= len(r) {
		return nil
	}
	return r[i]
}

func cell(row []string, i int) string {
	if i < 0 || i >= len(row) {
		return ""
	}
	return row[i]
}

func cellIs(row []string, i int, names ...string) bool {
	key := delimited.Key(cell(row, i))
	return key != "" && slices.ContainsFunc(names, func(name string) bool { return delimited.Key(name) == key })
}

// settingNumber matches the number in a setting such as "5e-07", "CH1:0.000002" or "tInc = 4e-10s".
var settingNumber = regexp.MustCompile(`(?:^|[:= ])([-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?)s?(?:$| )`)

// numberIn returns the number in a setting's value, or 0.
func numberIn(value string) float64 {
	match := settingNumber.FindStringSubmatch(value)
	v, _ := strconv.ParseFloat(strings.Replace(cell(match, 1), ",", ".", 1), 64)
	if !delimited.Finite(v) {
		return 0
	}
	return v
}

// startsWithNumber reports whether the first of the fields that is not empty is a number.
func startsWithNumber(fields []string) bool {
	first := cell(fields, slices.IndexFunc(fields, func(field string) bool { return field != "" }))
	v, err := delimited.ParseNumber(strings.Replace(first, ",", ".", 1))
	return err == nil && !math.IsNaN(v)
}

// hasTop makes a format's sniff function from a test of the first rows.
func hasTop(test func(top rows) bool) func(*Reader, []byte) bool {
	return func(r *Reader, _ []byte) bool {
		text, err := r.rows()
		return err == nil && test(text.Top(topRows))
	}
}

// export is the text that an instrument has saved, read up to its first row of data.
type export struct {
	*table
	above    rows   // the rows above the data: at most maxSettings, and the last two
	top      rows   // the first rows of the file
	timeUnit string // as written
}

// instrument is the format of an oscilloscope's text. describe sets the headings and the interval.
func instrument(name string, sniff func(top rows) bool, describe func(e *export)) format {
	return format{name: name, sniff: hasTop(sniff), open: func(r *Reader) error {
		isData := startsWithNumber
		if hasSettingsBeside(r.text.Top(topRows)) {
			isData = func(row []string) bool {
				return startsWithNumber(row[min(len(row), settingColumns):min(len(row), settingColumns+2)])
			}
		}
		e, err := readExport(r.text, isData)
		if err != nil {
			return err
		}
		describe(e)
		if isFrequency(e.timeUnit) {
			return errors.New("the file holds a spectrum, not samples in time: save the channel itself")
		}
		e.width = cmp.Or(e.width, delimited.Width(e.Header), delimited.Width(e.first))
		maps.DeleteFunc(e.roles, func(column int, _ Column) bool { return column >= e.width })
		return r.startCSV(e.table)
	}}
}

func readExport(text *delimited.Table, isData func(row []string) bool) (*export, error) {
	e := &export{table: &table{Table: text}, top: text.Top(topRows)}
	for range maxHeaderRows {
		row, err := text.Next()
		if errors.Is(err, io.EOF) {
			return nil, errNoRows
		}
		if err != nil {
			return nil, err
		}
		if isData(row) {
			e.first = slices.Clone(row)
			text.FindDecimalMark()
			return e, nil
		}
		if len(e.above) == maxSettings+2 {
			e.above = slices.Delete(e.above, maxSettings, maxSettings+1)
		}
		e.above = append(e.above, slices.Clone(row[:min(len(row), 2*maxColumns)]))
	}
	return nil, fmt.Errorf("%w within its first %d lines", errNoRows, maxHeaderRows)
}

// rowAbove returns the n-th row above the data, from 1, or nil.
func (e *export) rowAbove(n int) []string { return e.above.at(len(e.above) - n) }

// stateInterval takes the interval from the first of the named settings that the file has.
func (e *export) stateInterval(names ...string) {
	if row := e.top.row(names...); row != nil {
		e.interval, e.setting = numberIn(cell(row, 1)), strings.TrimSuffix(row[0], ":")
	}
}

// setTime says that a column holds times, in seconds unless its unit says otherwise.
func (e *export) setTime(column int) {
	e.timeUnit = cmp.Or(e.timeUnit, e.Unit(column))
	e.assign(column, roleTime, "")
	if _, stated := e.seconds(column); !stated {
		e.Units = append(e.Units, make([]string, max(0, column+1-len(e.Units)))...)
		e.Units[column] = "s"
	}
}

func isFrequency(unit string) bool {
	unit = strings.ToLower(unit)
	return strings.Contains(unit, "hz") || strings.Contains(unit, "hertz")
}
