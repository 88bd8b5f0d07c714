package lab

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

// A row that is late by at most lateRows is refused. One from further back begins a new run.
const lateRows = 100

var (
	// ErrRowOrder means that a row is not later than the one before it.
	ErrRowOrder = errors.New("the rows of a run must be in time order")
	// ErrRowColumns means that a row has a column that the first row of its run did not have.
	ErrRowColumns = errors.New("the columns of a run cannot change")
)

// Row is one set of a channel's inputs: the lab's own measurements, at any steady cadence.
type Row struct {
	Run  string
	Time time.Time
	// Names and Values are the inputs, in any order. One that is NaN or left out is missing.
	Names  []string
	Values []float64
	// Targets are the true values of [Config.Targets], if they are known.
	Targets []float64

	// If Index is not 0, the inputs are the features of the window of samples that ends there.
	// Rate is then the samples a second, and Scale what they were multiplied by.
	Index       int64
	Rate, Scale float64
	// Clipped says that those samples were clipped, and UnclippedStd is then their standard
	// deviation as it would be without that, or 0 if it is unknown.
	Clipped      bool
	UnclippedStd float64
}

// rowStream numbers a channel's rows from 1 in each run, and puts their values in one order.
type rowStream struct {
	sentRun  string
	restarts int
	first    time.Time
	last     ingest.Window
	columns  []string // sorted
	values   []float64
}

func (s *rowStream) place(row *Row) (ingest.Window, error) {
	w := ingest.Window{Index: s.last.Index + 1, Run: s.last.Run, Time: row.Time, Rate: 1}
	back := s.last.Time.Sub(row.Time).Seconds()
	switch {
	case row.Index > 0:
		w.Index, w.Rate, w.Run = row.Index, row.Rate, row.Run
		w.NewRun = s.last.Index == 0 || row.Run != s.last.Run || row.Index <= s.last.Index
	case s.last.Index == 0 || row.Run != "" && row.Run != s.sentRun:
		s.sentRun, s.restarts = row.Run, 0
		w.NewRun, w.Run, w.Index = true, row.Run, 1
	case back < 0:
		w.Rate = float64(s.last.Index) / row.Time.Sub(s.first).Seconds()
	case back == 0 || row.Time.After(s.first) && back*s.last.Rate <= lateRows:
		return w, fmt.Errorf("%w: one is %g s before the newest", ErrRowOrder, back)
	default:
		s.restarts++
		w.NewRun, w.Index = true, 1
		w.Run = strings.TrimPrefix(s.sentRun+".restart-"+strconv.Itoa(s.restarts), ".")
	}
	if w.NewRun {
		s.first, s.columns = row.Time, slices.Sorted(slices.Values(row.Names))
	}
	err := s.arrange(row)
	if err == nil {
		s.last = w
	}
	return w, err
}

func (s *rowStream) arrange(row *Row) error {
	s.values = s.values[:0]
	for range s.columns {
		s.values = append(s.values, math.NaN())
	}
	for i, name := range row.Names {
		column, known := slices.BinarySearch(s.columns, name)
		if !known {
			return fmt.Errorf("%w: %q is not among %q. Begin a new run for other columns", ErrRowColumns, name, s.columns)
		}
		s.values[column] = row.Values[i]
	}
	return nil
}

// PushRow takes the next row of inputs, and gives one prediction. The row's
// time places it, and the prediction's index is its number in the run, from 1.
func (c *Channel) PushRow(w *Worker, row Row) error {
	c.settings = c.rig.settings.Load()
	window, err := c.rows.place(&row)
	if err != nil {
		c.Reject(err)
		return err
	}
	c.begin(window)
	at := position{window.Run, window.Index, window.Time, row.Time.Sub(c.rows.first).Seconds(), window.Rate, 1 / window.Rate, 2 / window.Rate}
	inputs := source{Names: c.rows.columns, Rows: true}
	if row.Index > 0 {
		at = c.windowPosition(window)
		if features := c.windowSource(); containsAll(c.rows.columns, features.Names) {
			inputs = features
			inputs.Scale = row.Scale
		}
	}
	c.arrive(at, inputs)
	c.learning.measureTargets(at.seconds, row.Targets)

	if hint := c.rowMismatch(&row); hint != "" {
		w.window.Refuse(wire.Mismatch, hint)
	} else {
		p := c.model.Predictor(c.name)
		_ = p.ReadRow(&w.window, c.rows.columns, c.rows.values) // rowMismatch has found every column
		if row.Clipped {
			w.window.MarkClipped(row.UnclippedStd)
		}
		p.Estimate(&w.window, w.Worker)
	}
	own := c.learningRow(&w.own, row.Index > 0)
	if own != nil && row.Clipped {
		own.MarkClipped(row.UnclippedStd)
	}
	c.finish(&w.window, own, nil)
	return nil
}

// rowMismatch says why the model cannot read a row, or returns "".
func (c *Channel) rowMismatch(row *Row) string {
	p := c.model.Predictor(c.name)
	switch {
	case p == nil:
		return c.model.Mismatch(c.name, c.model.Rate)
	case !containsAll(c.rows.columns, p.Names()):
		return fmt.Sprintf("Model %s reads the features of samples, and not these inputs.", c.model.Name)
	case row.Index == 0:
		return ""
	case math.Abs(row.Scale/p.Scale()-1) > 1e-6:
		return fmt.Sprintf("The features were made at scale %g and the model reads scale %g.", row.Scale, p.Scale())
	}
	return c.model.Mismatch(c.name, row.Rate)
}

// learningRow fills r with the newest row as the learner takes it, and returns nil if there is no learner.
func (c *Channel) learningRow(r *WindowResult, ofWindow bool) *WindowResult {
	if c.learning.learner == nil {
		return nil
	}
	columns, err := sensor.Columns(c.rows.columns, c.learning.source.Names)
	if err != nil {
		r.Refuse(wire.Mismatch, fmt.Sprintf("The model was learned from the inputs %q.", c.learning.source.Names))
		return r
	}
	r.Reset()
	r.Features = num.Pick(r.Features, c.rows.values, columns)
	if i := slices.Index(c.rows.columns, sensor.AmplitudeFeature); i >= 0 && ofWindow {
		r.Amplitude = c.rows.values[i]
	}
	if !slices.ContainsFunc(r.Features, num.Finite) {
		r.Refuse(wire.Gap, "Every input is missing from this row.")
	}
	return r
}

func containsAll(names, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) })
}

// windowPosition places a window of samples.
func (c *Channel) windowPosition(w ingest.Window) position {
	return position{w.Run, w.Index, w.Time, c.seconds(w), w.Rate, float64(c.hop()) / w.Rate, 2 * dsp.WindowSize / w.Rate}
}
