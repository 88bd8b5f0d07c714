package labtrain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

const (
	// One window in agreementShare is held out to measure the agreement.
	agreementShare = 5
	minTaught      = 100
)

// WithTeacher adds the features that a teacher reads to those to train on.
func WithTeacher(names []string, teacher *lab.Model) []string {
	return slices.Concat(names, without(teacher.Features(), names))
}

// imitate trains on a teacher's single-window estimates, and borrows its
// tracker. The windows need no order: they are shuffled, which leaks nothing
// when each label is a function of its own window.
func (f *fitter) imitate(ctx context.Context, c Config) (*ChannelResult, error) {
	if hint := c.Teacher.Mismatch(f.Channel, f.rate); hint != "" {
		return nil, errors.New(hint)
	}
	teacher := c.Teacher.Predictor(f.Channel)
	rows, err := f.labelBy(teacher)
	if err != nil {
		return nil, err
	}
	f.startProgress(c, 2)
	defer f.progress.Done()
	r, groups := recipes(f.names)[0], deal(f.shuffled(rows), agreementShare)

	trial, _, err := f.fitWindows(ctx, r, allBut(groups, 0))
	if err != nil {
		return nil, err
	}
	p, e, err := f.fitWindows(ctx, r, slices.Concat(groups...))
	if err != nil {
		return nil, err
	}
	p.Spec.Tracker, p.Spec.MedianTTF = teacher.Spec.Tracker, teacher.Spec.MedianTTF
	agreement := &model.LabAgreement{Teacher: c.Teacher.Name, MAE: f.windowError(trial, groups[0])}
	return &ChannelResult{Agreement: agreement, predictor: p, Members: e.Members}, nil
}

// labelBy labels the windows that the teacher answers and returns them. It
// then drops the features that only the teacher reads.
func (d *dataset) labelBy(teacher *sensor.Predictor) (rows []int, err error) {
	if teacher.Scale() != d.scale {
		return nil, fmt.Errorf("the features are at scale %g and the teacher reads %g", d.scale, teacher.Scale())
	}
	columns, err := sensor.Columns(d.names, teacher.Names())
	if err != nil {
		return nil, err
	}
	own, err := Features("", d.names)
	if err != nil {
		return nil, err
	}
	ownColumns, _ := sensor.Columns(d.names, own) // Features chose among d.names
	worker := sensor.NewWorker()
	for i := range d.Windows {
		w := &d.Windows[i]
		if w.Result.Status != wire.OK {
			continue
		}
		r := w.Result
		r.Features, w.Result.Features = num.Pick(nil, r.Features, columns), num.Pick(nil, r.Features, ownColumns)
		if teacher.Estimate(&r, worker); r.Status == wire.OK {
			w.TTF, d.tsf[i] = r.Estimates.Stack, r.Estimates.TSF
			rows = append(rows, i)
		}
	}
	d.names = own
	if len(rows) < minTaught {
		return nil, fmt.Errorf("the teacher answers %d windows and at least %d are needed", len(rows), minTaught)
	}
	return rows, nil
}

func (f *fitter) fitWindows(ctx context.Context, r recipe, rows []int) (*sensor.Predictor, *ensemble, error) {
	e, err := f.fit(ctx, r, deal(rows, innerFolds), false)
	if err != nil {
		return nil, nil, err
	}
	p, err := f.predictor(e)
	return p, e, err
}

func (d *dataset) windowError(p *sensor.Predictor, rows []int) float64 {
	var sum errorSum
	worker := sensor.NewWorker()
	for _, i := range rows {
		r := d.Windows[i].Result
		p.Estimate(&r, worker)
		sum.add(errorSum{math.Abs(r.Estimates.Stack - d.Windows[i].TTF), 1})
	}
	return sum.mean()
}
