package lab

import (
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// Row is one set of a channel's inputs: the columns that its model reads, measured elsewhere.
type Row struct {
	Run    string
	Time   time.Time
	Names  []string
	Values []float64
}

// rowCounter numbers a channel's rows from 1 in each run.
type rowCounter struct {
	first time.Time
	last  ingest.Window
}

func (n *rowCounter) place(row Row) ingest.Window {
	w := ingest.Window{Index: n.last.Index + 1, Run: row.Run, Time: row.Time, Rate: 1}
	if w.NewRun = n.last.Index == 0 || row.Run != n.last.Run || row.Time.Before(n.last.Time); w.NewRun {
		n.first, w.Index = row.Time, 1
	} else if elapsed := row.Time.Sub(n.first).Seconds(); elapsed > 0 {
		w.Rate = float64(w.Index-1) / elapsed
	}
	n.last = w
	return w
}

// PushRow takes the next row of inputs, and gives one prediction. The row's
// time places it, and the prediction's index is its number in the run, from 1.
func (c *Channel) PushRow(w *Worker, row Row) error {
	c.catchUp()
	window := c.rows.place(row)
	c.begin(window)
	if p := c.model.Predictor(c.name); p == nil {
		w.window.Refuse(wire.Mismatch, c.model.Mismatch(c.name, c.model.Rate))
	} else if err := p.ReadRow(&w.window, row.Names, row.Values); err != nil {
		c.Reject(err)
		return err
	} else {
		p.Estimate(&w.window, w.Worker)
	}
	c.finish(window, row.Time.Sub(c.rows.first).Seconds(), &w.window, nil)
	return nil
}
