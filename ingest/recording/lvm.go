package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording/internal/tdms"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/wire"
)

// A .lvm file, as NI's "Specification for the LabVIEW Measurement File" describes it, is a file
// header followed by segments. A segment may have a header of its own, with a value for each
// channel in that channel's column. The first column holds times, or is empty.

const (
	lvmEndHeader = "***End_of_Header***"
	// A special block holds other things than samples.
	lvmStartSpecial = "***Start_Special***"
	lvmEndSpecial   = "***End_Special***"
)

func isLVM(top rows) bool { return top.find("LabVIEW Measurement") >= 0 }

// lvmSource joins the segments, and puts their times on one clock.
type lvmSource struct {
	*csvSource
	names    []string
	channel  int  // the column of the fastest channel
	times    int  // the column of its times
	hasTimes bool // the first column is not empty

	// A slower channel's values fill the first rows of each block, and so come before their time.
	stressInterval float64 // seconds
	stressCount    int64   // so far in the segment
	stress         []wire.StressSample

	segment   lvmSegment // the present one
	rows      int64      // so far in the segment
	offset    float64    // of the segment's first row, in seconds
	firstTime float64    // of the segment, as written
	placed    int        // rows of the batch that have their times
}

// lvmSegment is when a segment starts, by the clock of the day and by its X0.
type lvmSegment struct {
	date, clock string
	x0          float64
}

func (r *Reader) openLVM() error {
	s, special := &lvmSource{}, false
	e, err := readExport(r.text, func(row []string) bool {
		special = row[0] == lvmStartSpecial || special && row[0] != lvmEndSpecial
		return !special && isLVMData(row)
	})
	if err != nil {
		return err
	}
	if err := s.describe(e); err != nil {
		return err
	}
	s.findSlowStress(e, r.options.StressColumn)
	if s.csvSource, err = r.newCSVSource(e.table); err != nil {
		return err
	}
	return r.startTable(e.table, s)
}

// isLVMData tells a row of data, which may end in a comment, from one that starts with a tag.
func isLVMData(row []string) bool { return row[0] == "" || startsWithNumber(row) }

func (s *lvmSource) describe(e *export) error {
	if e.Header = slices.Clone(e.above.row("X_Value")); e.Header == nil {
		e.Header = append([]string{"X_Value"}, make([]string, max(0, delimited.Width(e.first)-1))...)
	}
	s.names = slices.Clone(e.Header)
	e.width = max(delimited.Width(e.Header), len(e.Header)-len(e.above.row("X_Value")))
	if cellIs(e.Header, e.width-1, "Comment") {
		e.width--
	}
	e.Header = e.Header[:e.width]
	e.DecimalComma = e.DecimalComma || e.Delimiter != ',' && cell(e.above.row("Decimal_Separator"), 1) == ","
	e.Units = slices.Clone(e.above.row("Y_Unit_Label"))
	if e.Units != nil {
		e.Units[0] = ""
	}
	s.findFastest(e)
	if dimension := cell(e.above.row("X_Dimension"), s.channel); dimension != "" && !strings.EqualFold(dimension, "Time") {
		return fmt.Errorf("X_Dimension is %q, so the rows are not samples in time", delimited.Excerpt(dimension))
	}
	if s.hasTimes = cell(e.first, s.times) != ""; s.hasTimes || e.interval > 0 {
		e.setTime(s.times)
	} else {
		e.assign(s.times, LeftOut, isEmpty)
	}
	if !s.hasTimes && e.interval > 0 {
		e.assign(s.times, roleTime, "it is empty, so the times come from Delta_X")
	}
	for _, row := range e.above {
		s.segment.read(row, s.channel)
	}
	s.offset = s.segment.x0
	if s.hasTimes {
		s.offset = e.firstNumber(s.times)
	}
	if s.offset > -tdms.Epoch {
		s.offset += tdms.Epoch // absolute times count from 1904
	}
	e.adjustRow = s.adjustRow
	return nil
}

// findFastest takes the interval of the fastest channel, and leaves out those that have another.
func (s *lvmSource) findFastest(e *export) {
	intervals, counts := e.above.row("Delta_X"), e.above.row("Samples")
	s.channel, e.setting = 1, "Delta_X"
	for column := 1; column < e.width; column++ {
		if interval := numberIn(cell(intervals, column)); interval > 0 && cell(counts, column) != "0" && (e.interval == 0 || interval < e.interval) {
			e.interval, s.channel = interval, column
		}
	}
	if cell(e.Header, s.channel-1) == "X_Value" {
		s.times = s.channel - 1
	}
	for column := range e.width {
		switch interval := numberIn(cell(intervals, column)); {
		case column == s.times:
		case e.Header[column] == "X_Value":
			e.assign(column, LeftOut, repeatsTimes)
		case cell(counts, column) == "0":
			e.assign(column, LeftOut, isEmpty)
		case interval > 0 && !ingest.SameRate(interval, e.interval) && cell(counts, column) != cell(counts, s.channel):
			e.assign(column, LeftOut, fmt.Sprintf("it is slower, with a sample every %g s", interval))
		}
	}
}

// findSlowStress reads the shear stress by its own interval, if that has left it out.
func (s *lvmSource) findSlowStress(e *export, name string) {
	column := e.stressByName(name)
	s.stressInterval = numberIn(cell(e.above.row("Delta_X"), column))
	if e.roles[column].Role != LeftOut || e.roles[column].Note == isEmpty || s.stressInterval <= e.interval {
		return
	}
	e.assign(column, roleStress, everyNote(s.stressInterval))
	e.slowStress = &slowStress{column: column, more: func() (readings []wire.StressSample, _ error) {
		readings, s.stress = s.stress, nil
		return readings, nil
	}}
}

// placeStress gives the batch's readings before end their times.
func (s *lvmSource) placeStress(end int) {
	for _, value := range s.columns[s.table.slowStress.column][s.placed:end] {
		if math.IsNaN(value) {
			continue
		}
		if at, err := addSeconds(Epoch, s.offset+float64(s.stressCount)*s.stressInterval); err == nil && len(s.stress) < MaxLogEntries {
			s.stress = append(s.stress, wire.StressSample{Time: at, Value: value})
		}
		s.stressCount++
	}
}

// read takes what a row of a header says of the channel in a column.
func (g *lvmSegment) read(row []string, column int) {
	switch value := cell(row, column); row[0] {
	case "Date":
		g.date = value
	case "Time":
		g.clock = strings.Replace(value, ",", ".", 1)
	case "X0":
		g.x0 = numberIn(value)
	}
}

// adjustRow passes over a later header, and fits a row of data to the table: it may end in a
// comment, or stop before the columns of shorter channels.
func (s *lvmSource) adjustRow(row []string) ([]string, error) {
	t := s.table
	switch {
	case row[0] == "X_Value":
		if !slices.Equal(row[:delimited.Width(row)], s.names[:delimited.Width(s.names)]) {
			return nil, errors.New("this segment has other channels than the first: save each set of channels to a file of its own")
		}
		return nil, nil
	case row[0] == lvmStartSpecial:
		return nil, s.readUntil(lvmEndSpecial, row, func([]string) error { return nil })
	case slices.Contains(lvmFirstTags, row[0]) || strings.HasPrefix(row[0], "UUT_"):
		return nil, s.readHeader(row)
	}
	for len(row) < t.width {
		row = append(row, "")
	}
	return row[:min(len(row), t.width)], nil
}

// lvmFirstTags are those with which a later header may start.
var lvmFirstTags = []string{"LabVIEW Measurement", "Notes", "Channels", "Test_Name", "Test_Numbers", "Test_Series"}

// readUntil visits a row and those after it, up to the one with the tag.
func (s *lvmSource) readUntil(tag string, row []string, visit func([]string) error) (err error) {
	for err == nil && row[0] != tag {
		if err = visit(row); err == nil {
			row, err = s.table.Next()
		}
	}
	if errors.Is(err, io.EOF) {
		return errCutOff
	}
	return err
}

func (s *lvmSource) readHeader(first []string) error {
	next, isSegment := s.segment, first[0] != "LabVIEW Measurement" // or else another file is appended
	err := s.readUntil(lvmEndHeader, first, func(row []string) error {
		next.read(row, s.channel)
		if interval := numberIn(cell(row, s.channel)); row[0] == "Delta_X" && !ingest.SameRate(interval, s.table.interval) {
			return fmt.Errorf("this segment's Delta_X is %g, and the first one's %g: save each rate to a file of its own", interval, s.table.interval)
		}
		return nil
	})
	if err == nil && isSegment {
		s.startSegment(next)
	}
	return err
}

// startSegment places the next segment. LabVIEW may advance its time of day, its X0 or both, so
// it follows on if any of those says so. Otherwise there is a gap, or the times start again.
func (s *lvmSource) startSegment(next lvmSegment) {
	s.place(s.Row)
	const layout = "2006/01/02 15:04:05"
	before, _ := time.Parse(layout, s.segment.date+" "+s.segment.clock) // zero if it is missing
	after, _ := time.Parse(layout, next.date+" "+next.clock)
	byClock, byX0 := after.Sub(before).Seconds(), next.x0-s.segment.x0
	length := float64(s.rows) * s.table.interval
	tolerance := min(length/2, ingest.DefaultJoinGap*s.table.interval)
	switch elapsed := cmp.Or(byX0, byClock); {
	case slices.ContainsFunc([]float64{byX0, byClock, byX0 + byClock}, func(d float64) bool { return math.Abs(d-length) <= tolerance }):
		s.offset += length
	case elapsed > 0:
		s.offset += elapsed
	default:
		s.offset = next.x0
	}
	s.segment, s.rows, s.stressCount = next, 0, 0
}

// place gives the batch's rows before end their times.
func (s *lvmSource) place(end int) {
	if s.placed == end {
		return
	}
	if s.table.slowStress != nil {
		s.placeStress(end)
	}
	times := s.Values[s.times*s.Capacity:][s.placed:end]
	if s.rows == 0 {
		s.firstTime = times[0]
	}
	if shift := s.offset - s.firstTime; s.hasTimes && shift != 0 {
		floats.AddConst(shift, times)
	} else if !s.hasTimes {
		for i := range times {
			times[i] = s.offset + float64(s.rows+int64(i))*s.table.interval
		}
	}
	s.rows, s.placed = s.rows+int64(len(times)), end
}

func (s *lvmSource) read() (rows int, err error) {
	s.placed = 0
	rows, err = s.csvSource.read()
	s.place(rows)
	return rows, err
}
