package recording

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/labquake/streamd/internal/delimited"
)

// The layouts in this file are those of exports that users have published, and for LeCroy and the
// Infiniium also those of the makers' manuals.

// Rigol has three layouts:
//
//	X,CH1,Start,Increment,        X,CH1,          Time(s),CH1(V),t0 = -5e-07s, tInc = 4e-10s,
//	Sequence,Volt,-0.0035,5e-06,  Second,Volt,    -4.996e-07,0.0134,,
//	0,0.024,                      -6e-06,4.4,
//
// The X may be blank, the row of units absent, and so may the last one's column of times.
var (
	rigolChannel  = regexp.MustCompile(`(?i)^(CH ?\d|MATH)`)
	rigolInterval = regexp.MustCompile(`(?i)^Increment$|^tInc *=`)
	rigolSetting  = regexp.MustCompile(`(?i)^(Start|Increment)$|^(t0|tInc) *=`)
)

func isRigol(top rows) bool {
	for i, row := range top {
		if slices.ContainsFunc(row, rigolChannel.MatchString) {
			return row[0] == "X" || row[0] == "" && cellIs(top.at(i+1), 0, "Second") || slices.ContainsFunc(row, rigolInterval.MatchString)
		}
	}
	return false
}

func readRigol(e *export) {
	names := e.rowAbove(1)
	if !slices.ContainsFunc(names, rigolChannel.MatchString) {
		names, e.Units = e.rowAbove(2), e.rowAbove(1)
	}
	e.Header = names
	for i, name := range slices.Backward(names) {
		if rigolSetting.MatchString(name) {
			e.Header = names[:i]
		}
		if cellIs(names, i, "Increment") {
			e.interval, e.setting = numberIn(cell(e.Units, i)), "Increment"
		} else if strings.HasPrefix(strings.ToLower(name), "tinc") {
			e.interval, e.setting = numberIn(name), "tInc"
		}
	}
	switch {
	case rigolChannel.MatchString(cell(names, 0)):
	case cellIs(e.Units, 0, "Sequence") || e.setting == "Increment":
		e.assign(0, roleIndex, "")
	case e.Units == nil && cell(names, 0) == "X":
		e.assign(0, roleTime, "") // any program may write such a header, so the unit is not known
	default:
		e.setTime(0)
	}
}

// Siglent's settings are optional. They stand above the data, or beside it in older models.
//
//	Record Length,Analog:140000
//	Sample Interval,CH1:0.0000020000000
//	Source,CH1,CH2
//	Second,Volt,Volt
func isSiglent(top rows) bool {
	source := top.find("Source")
	return strings.HasPrefix(cell(top.row("Record Length"), 1), "Analog:") || cellIs(top.row("Record Length"), settingColumns, "Source") ||
		source >= 0 && cellIs(top.at(source+1), 0, "Second")
}

func readSiglent(e *export) {
	time := 0
	if hasSettingsBeside(e.top) {
		time = settingColumns
		e.leaveOutSettings(0)
	}
	e.Units = e.rowAbove(1)
	e.Header = make([]string, max(time+1, delimited.Width(e.first)))
	if names := e.rowAbove(2); cellIs(names, time, "Source") {
		e.Header = slices.Concat(make([]string, time+1), names[time+1:delimited.Width(names)])
	}
	e.width = len(e.Header)
	e.Header[time] = cmp.Or(cell(e.Units, time), "time")
	e.setTime(time)
	e.stateInterval("Sample Interval")
	if rate := numberIn(cell(e.top.row("Sample Rate"), 1)); e.interval == 0 && rate > 0 {
		e.interval, e.setting = 1/rate, "Sample Rate"
	}
}

// Keysight's InfiniiVision numbers its channels. The Infiniium has settings above one column of
// values for each channel, with or without a column of times before it.
//
//	x-axis,1,2          Points:,1000
//	second,Volt,Volt    XInc:,5e-07
var infiniiumInterval = regexp.MustCompile(`^XInc\b`)

func isKeysight(top rows) bool {
	axis := top.find("x-axis")
	return axis >= 0 && (cell(top.at(axis), 1) != "" && len(cell(top.at(axis), 1)) <= 2 || cellIs(top.at(axis+1), 0, "second")) ||
		slices.ContainsFunc(top, func(row []string) bool { return infiniiumInterval.MatchString(cell(row, 0)) })
}

func readKeysight(e *export) {
	if axis := e.above.find("x-axis"); axis >= 0 {
		e.Header, e.Units = e.above.at(axis), e.above.at(axis+1)
		for i, name := range e.Header {
			if _, err := strconv.Atoi(name); err == nil {
				e.Header[i] = "CH" + name
			}
		}
		e.setTime(0)
		return
	}
	for _, row := range e.above {
		if setting := strings.Join(row, " "); infiniiumInterval.MatchString(setting) {
			e.interval, e.setting = numberIn(setting), "XInc"
		}
	}
	if names := e.rowAbove(1); delimited.Width(names) == delimited.Width(e.first) && !strings.Contains(cell(names, 0), ":") && !cellIs(names, 0, "Data") {
		e.Header = names
	}
	e.timeUnit = cell(e.above.row("XUnits"), 1)
}

// Tektronix has settings above the data, or in three columns beside each channel's times and values.
//
//	Model,MSO44              Record Length,2500,,0.000,1.84,
//	Sample Interval,8e-07    Sample Interval,0.004,,0.004,1.52,
//	TIME,CH1,CH2             ,,,0.008,1.32,
const (
	settingColumns = 3
)

func hasSettingsBeside(top rows) bool {
	row := top.row("Record Length", "Points")
	return numberIn(cell(row, 1)) > 0 && (cellIs(row, settingColumns, "Source") || len(row) >= settingColumns+2 &&
		!startsWithNumber(row[2:settingColumns]) && startsWithNumber(row[settingColumns:settingColumns+1]))
}

func (e *export) leaveOutSettings(from int) {
	for column := range settingColumns {
		e.assign(from+column, LeftOut, holdsSettings)
	}
}

func isTektronix(top rows) bool {
	return hasSettingsBeside(top) || top.find("Sample Interval") >= 0 && top.find("Record Length") >= 0 && top.find("Model", "Waveform Type", "Horizontal Units") >= 0
}

func readTektronix(e *export) {
	e.stateInterval("Sample Interval", "Interval")
	e.timeUnit = cell(e.top.row("Horizontal Units"), 1)
	if !hasSettingsBeside(e.top) {
		e.Header = e.rowAbove(1)
		if cellIs(e.Header, 0, "TIME") {
			e.setTime(0)
		}
		for column, name := range e.Header {
			if strings.HasSuffix(name, "Peak Detect") {
				e.assign(column, LeftOut, "it holds extremes, not samples")
			}
		}
		return
	}
	e.Header = make([]string, max(delimited.Width(e.first), settingColumns+2))
	for from := range len(e.Header) - settingColumns - 1 {
		if cell(e.first, from) != e.first[0] {
			continue
		}
		e.leaveOutSettings(from)
		e.Header[from+settingColumns] = "time"
		e.Header[from+settingColumns+1] = cmp.Or(cell(e.top.row("Source"), from+1), numberedChannel(from/(settingColumns+2)))
	}
	e.setTime(settingColumns)
}

// LeCroy lists its segments, each of which starts its times again and so is a run of its own.
//
//	LECROYWP725Zi,50011,Waveform
//	Segments,1,SegmentSize,8002
//	Segment,TrigTime,TimeSinceSegment1
//	#1,07-Mar-2007 07:39:21,0
//	Time,Ampl
func isLeCroy(top rows) bool {
	return cellIs(top.row("Segment"), 1, "TrigTime") || cellIs(top.row("Segments"), 2, "SegmentSize")
}

func readLeCroy(e *export) {
	if e.Header = e.rowAbove(1); cellIs(e.Header, 0, "Time") {
		e.setTime(0)
	}
}

// PicoScope writes in the user's language, and has ∞ for a sample that is out of range.
//
//	Zeit;Kanal A
//	(ms);(V)
var picoScopeChannel = regexp.MustCompile(`\S ?[A-H]$`)

func isPicoScope(top rows) bool {
	for i, units := range top {
		if unit, bracketed := strings.CutPrefix(cell(units, 0), "("); bracketed && strings.HasPrefix(cell(units, 1), "(") {
			return strings.HasSuffix(unit, ")") && picoScopeChannel.MatchString(cell(top.at(i-1), 1)) &&
				(timeUnits[strings.TrimSuffix(unit, ")")] > 0 || isFrequency(unit))
		}
	}
	return false
}

func readPicoScope(e *export) {
	e.Header, e.Units = e.rowAbove(2), e.rowAbove(1)
	e.setTime(0)
}
