package etas

import (
	"context"
	"math"

	"gonum.org/v1/gonum/optimize"
)

// Calibration corrects an [Outlook] for what the small events, to which a model is
// mostly fitted, get wrong about the large ones that it is asked for. It leaves the
// sequences of large events as they are.
type Calibration struct {
	// Background and Triggered multiply those parts of the rate.
	Background float64 `json:"background"`
	Triggered  float64 `json:"triggered"`
	// Response, from 0 to 1, is the power to which the forecast follows the changes
	// that a [History] sees in the background's rate of events of Mc + Excess or more.
	Response float64 `json:"response"`
	Excess   float64 `json:"excess"`
}

// uncalibrated changes nothing.
var uncalibrated = Calibration{Background: 1, Triggered: 1, Response: 1}

// largeness is 0 for an event whose sequence is calibrated and adjusted like the
// rest of the rate, and 1 for one whose sequence is left alone.
func (m *Model) largeness(mag float64) float64 {
	from := 5.5
	if m.Learning != nil {
		from = min(from, m.Learning.Familiar)
	}
	return clamp(mag-from, 0, 1)
}

// Adjust multiplies the rate, except for the sequences of large events, by what the
// caller knows from elsewhere. It replaces any earlier adjustment.
func (o *Outlook) Adjust(multiplier float64) {
	c, s := uncalibrated, &o.state
	if own := o.Model().Calibration; own != nil {
		c = *own
	}
	w := parts{background: multiplier * c.Background * math.Pow(o.backgroundChange(c.Excess), c.Response-1), triggered: multiplier * c.Triggered}
	for i := range s.active {
		w.sequences[i] = math.Pow(w.triggered, 1-o.Model().largeness(s.sequences[i].mag))
	}
	o.weights = w
}

// backgroundChange returns the background's recent rate of events of Mc + excess or more, over its fitted rate.
func (o *Outlook) backgroundChange(excess float64) float64 {
	const least = 1e-300 // for a magnitude past the largest
	m := o.Model()
	return o.state.background.mean() * max(o.Share(m.Mc+excess), least) / max(m.Share(m.Mc+excess), least)
}

// trial is one day's forecast, as the hazard of each part, and its outcome.
type trial struct {
	background, logFactor, triggered, large float64
	happened                                bool
}

// Calibrate returns the most probable calibration for the question of whether an event
// of the magnitude comes within the days. It follows the events that the process's
// model was fitted to, which must have no calibration yet. It also returns the holes in
// those events, which it leaves out.
func (p *Process) Calibrate(ctx context.Context, events []Event, period Period, mag, days float64) (*Calibration, []Period, error) {
	const trialsPerHorizon, mostTrials = 3, 20_000
	step := max(days/trialsPerHorizon, (period.To-period.From)/mostTrials)
	var targets []float64
	for _, e := range events {
		if !e.Outside && e.Mag >= mag-tolerance {
			targets = append(targets, e.Day)
		}
	}
	h := p.NewHistory()
	var trials []trial
	var issued []float64
	for day := max(period.From, events[0].Day) + step; day+days <= period.To; day += step {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		for h.Len() < len(events) && events[h.Len()].Day <= day {
			h.Append(events[h.Len()])
		}
		for len(targets) > 0 && targets[0] <= day {
			targets = targets[1:]
		}
		t := h.Outlook(day).trial(mag, days)
		t.happened = len(targets) > 0 && targets[0] <= day+days
		trials, issued = append(trials, t), append(issued, day)
	}
	for h.Len() < len(events) {
		h.Append(events[h.Len()])
	}
	holes, known := h.Holes(period.To), trials[:0]
	for i, t := range trials {
		if !(Period{issued[i], issued[i] + days}).Meets(holes) {
			known = append(known, t)
		}
	}
	c, err := fitCalibration(known, min(step/days, 1))
	if err != nil {
		return nil, nil, err
	}
	c.Excess = max(mag-p.model.Mc, 0)
	return c, holes, nil
}

func (o *Outlook) trial(mag, days float64) trial {
	c, s := o.integrals(question{o.Share(mag), days, 1}), &o.state
	change := o.backgroundChange(mag - o.Model().Mc)
	t := trial{background: s.background.mean() * c.background / change, logFactor: math.Log(change), triggered: s.triggered.hazard(c.triggered)}
	for i, sequence := range s.sequences[:s.active] {
		hazard, large := sequence.hazard(c.sequences[i]), o.Model().largeness(sequence.mag)
		t.triggered, t.large = t.triggered+hazard*(1-large), t.large+hazard*large
	}
	return t
}

// fitCalibration takes trials that each count as the given part of an observation,
// since those of one horizon share their outcome.
func fitCalibration(trials []trial, weight float64) (*Calibration, error) {
	// x counts the spreads by which each number is off its prior.
	calibration := func(x []float64) *Calibration {
		return &Calibration{Background: math.Exp(x[0] * 0.45), Triggered: math.Exp(x[1] * 0.3), Response: clamp(0.7+x[2]*0.3, 0, 1)}
	}
	cost := func(x []float64) float64 {
		c, sum := calibration(x), (x[0]*x[0]+x[1]*x[1]+x[2]*x[2])/2
		for _, t := range trials {
			hazard := c.Background*t.background*math.Exp(c.Response*t.logFactor) + c.Triggered*t.triggered + t.large
			if t.happened {
				hazard = -math.Log(max(-math.Expm1(-hazard), 1e-12))
			}
			sum += weight * hazard
		}
		return sum
	}
	settings := &optimize.Settings{Converger: &optimize.FunctionConverge{Absolute: 1e-3, Iterations: 12}}
	result, err := optimize.Minimize(optimize.Problem{Func: cost}, make([]float64, 3), settings, &optimize.NelderMead{SimplexSize: 0.5})
	if err != nil {
		return nil, err
	}
	return calibration(result.X), nil
}
