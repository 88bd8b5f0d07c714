// Package etas is the space-time epidemic-type aftershock sequence model (Ogata
// 1998). Earthquakes come from a steady background, and each one triggers others:
//
//	rate(t, x) = Mu u(x) + Σ K 10^(Alpha (M - Mc)) g(age) f(distance)
//	g(age)     = (age + C)^-P exp(-age / Tau)
//	f(r)       = Rho/(π w) (1 + r²/w)^-(1 + Rho)
//	w          = D 10^(Gamma (M - Mc)) + Rupture L(M)²
//
// The sum is over past events, u is the density of the background, and L is the
// length of a rupture. Times are in days and distances in km. Without an [Area]
// the same model runs over time alone.
//
// [Fit] or [Generic] gives a [Model], and [NewProcess] prepares it for an area. A
// [History] follows a catalogue: it learns each sequence's productivity from its
// own aftershocks, allows for the events that the network misses, and treats a hole
// in the catalogue as unknown time. Its [Outlook] gives counts, maps and simulated
// catalogues.
package etas

import (
	"errors"
	"fmt"
	"math"
)

// Errors that callers may test for with [errors.Is].
var (
	// ErrTooFewEvents means that there is too little to fit a model to.
	ErrTooFewEvents = errors.New("too few events")
	// ErrNoPlaces means that a map was asked of a model over time alone.
	ErrNoPlaces = errors.New("the model has no area, so it cannot say where events will be")
	// ErrTooManyEvents means that a simulated catalogue outgrew [MaxSimulatedEvents].
	ErrTooManyEvents = fmt.Errorf("a simulated catalogue would hold over %d events", MaxSimulatedEvents)
)

// Event is an earthquake of the model's Mc or more.
type Event struct {
	Day, Mag            float64
	Latitude, Longitude float64 // degrees; not read without an area
	// Outside marks an event near the area. It triggers others but is not counted.
	Outside bool
}

// Parameters are those of the formulas in the package's description.
type Parameters struct {
	Mu      float64 `json:"mu"` // background events a day in the whole area
	K       float64 `json:"k"`
	Alpha   float64 `json:"alpha"`
	C       float64 `json:"c"` // days
	P       float64 `json:"p"`
	Tau     float64 `json:"tau"` // days
	D       float64 `json:"d"`   // km²
	Gamma   float64 `json:"gamma"`
	Rho     float64 `json:"rho"`
	Rupture float64 `json:"rupture"`
}

// Model is everything that is known of a region before its events are followed.
type Model struct {
	// Mc is the smallest magnitude that the model counts.
	Mc float64 `json:"mc"`
	Parameters
	Magnitudes Magnitudes `json:"magnitudes"`
	// Retained is the share of an average event's aftershocks that fall in the area.
	Retained float64 `json:"retained"`
	// Typical is the usual ratio of the triggered rate to the background's. It
	// stands for the events of unknown time.
	Typical  float64  `json:"typical"`
	Activity Activity `json:"activity,omitzero"`
	// Learning is nil for the plain model, which takes the catalogue to be
	// complete and its parameters to be certain.
	Learning *Learning `json:"learning,omitempty"`
	// Calibration is nil for none.
	Calibration *Calibration `json:"calibration,omitempty"`
	// Background gives u. Without it the background is uniform over the area.
	Background []Source `json:"-"`
	// Uniform is the share of the background that is spread evenly all the same, for events
	// where none has been. It is taken to be at least 2%.
	Uniform float64 `json:"uniform,omitempty"`
}

// Learning says how a [History] adapts a model to the events that it follows.
type Learning struct {
	// Recovery sets the completeness t days after an event of magnitude M, which is
	// M - Recovery - 0.75 log10(t) (Helmstetter, Kagan and Jackson 2006).
	Recovery float64 `json:"recovery"`
	// Evidence is how many background events Mu is worth against those that follow.
	Evidence float64 `json:"evidence"`
	// Familiar is the magnitude up to which the parameters are trusted to give an
	// event's productivity. One unit above it, the generic sequence sets a floor.
	Familiar float64 `json:"familiar"`
	// Waits multiply the rate of detected events in the first second after any event,
	// the next, the next two, and so on, at each level of activity. A network is blind for moments, and the Omori
	// law fits the minutes that follow poorly. Only [Process.Score] is that exact.
	Waits []float64 `json:"waits,omitempty"`
}

// The limits of [Learning.Familiar].
const leastFamiliar, mostFamiliar = 4.5, 6

// Generic returns the model of a region of which nothing is known. Its background
// rate is only a first guess, which a [History] soon replaces.
func Generic(mc float64) *Model {
	return &Model{
		Mc: mc,
		Parameters: Parameters{
			Mu: 0.02, K: 0.008, Alpha: 0.9, C: 0.005, P: 1.05, Tau: 1000,
			D: 20 * pow10(0.75*(mc-5)), Gamma: 0.45, Rho: 0.7, Rupture: 0.04,
		},
		Magnitudes: Magnitudes{B: 1, Max: max(9.5, mc+1), Step: 0.1},
		Retained:   0.95, Typical: 0.5,
		Learning: &Learning{Recovery: 4.5, Evidence: 0.2, Familiar: leastFamiliar},
	}
}

type limit struct {
	name             string
	value, low, high float64
}

// Check reports a model that does not describe a positive, finite rate.
func (m *Model) Check() error {
	limits := []limit{
		{"mc", m.Mc, -10, 10}, {"mu", m.Mu, 1e-9, 1e9}, {"k", m.K, 0, 100}, {"alpha", m.Alpha, 0, 3},
		{"c", m.C, 1e-6, 100}, {"p", m.P, 0.3, 5}, {"tau", m.Tau, 1, 1e12},
		{"d", m.D, 1e-12, 1e8}, {"gamma", m.Gamma, 0, 2}, {"rho", m.Rho, 0.05, 10}, {"rupture", m.Rupture, 0, 100},
		{"retained", m.Retained, 0, 1}, {"typical", m.Typical, 0, 1e3}, {"uniform", m.Uniform, 0, 1},
		{"b", m.Magnitudes.B, minB, maxB}, {"max", m.Magnitudes.Max, m.Mc + 0.01, 11}, {"step", m.Magnitudes.Step, 0, coarsestStep},
	}
	for _, b := range m.Magnitudes.Slopes {
		limits = append(limits, limit{"slope", b, minB, maxB})
	}
	if l := m.Learning; l != nil {
		limits = append(limits, limit{"recovery", l.Recovery, 0, 20}, limit{"evidence", l.Evidence, 1e-3, 1e9}, limit{"familiar", l.Familiar, 0, mostFamiliar})
		for _, w := range l.Waits {
			limits = append(limits, limit{"wait", w, 1e-3, 1e3})
		}
	}
	limits = append(limits, m.Activity.limits()...)
	if c := m.Calibration; c != nil {
		limits = append(limits, limit{"background", c.Background, 1e-6, 1e6}, limit{"triggered", c.Triggered, 1e-6, 1e6}, limit{"response", c.Response, 0, 1}, limit{"excess", c.Excess, 0, 20})
	}
	for _, l := range limits {
		if !(l.value >= l.low && l.value <= l.high) {
			return fmt.Errorf("the ETAS parameter %s is %g: it must be from %g to %g", l.name, l.value, l.low, l.high)
		}
	}
	for i, s := range m.Background {
		if !(math.Abs(s.Latitude) <= 90 && math.Abs(s.Longitude) <= 360 && s.Km >= 1e-6 && s.Km <= 1e5 && s.Weight > 0 && s.Weight <= 1e9) {
			return fmt.Errorf("source %d of the ETAS background is out of range: %+v", i+1, s)
		}
	}
	return nil
}

// productivity returns K 10^(Alpha (mag - Mc)).
func (m *Model) productivity(mag float64) float64 { return m.K * pow10(m.Alpha*(mag-m.Mc)) }

// width returns w, in km².
func (m *Model) width(mag float64) float64 {
	length := RuptureKm(mag)
	return m.D*pow10(m.Gamma*(mag-m.Mc)) + m.Rupture*length*length
}

// RuptureKm returns the usual length of a rupture below the surface (Wells and
// Coppersmith 1994).
func RuptureKm(mag float64) float64 { return pow10(0.59*mag - 2.44) }

// What is costly to compute for each event is tabled for classes of magnitude.
const (
	classWidth = 0.1
	classes    = 160
	// tolerance is the distance within which two magnitudes are equal.
	tolerance = 1e-6
)

func (m *Model) class(mag float64) int {
	return min(max(int((mag-m.Mc)/classWidth+0.5), 0), classes-1)
}

func (m *Model) classMag(class int) float64 { return m.Mc + float64(class)*classWidth }

func pow10(x float64) float64 { return math.Exp(math.Ln10 * x) }

func clamp(x, low, high float64) float64 { return min(max(x, low), high) }
