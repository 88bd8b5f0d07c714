package etas

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
)

func TestTheMixtureFollowsTheOmoriLaw(t *testing.T) {
	for _, p := range []Parameters{{C: 1e-5, P: 0.6, Tau: 1000}, {C: 0.01, P: 1, Tau: 3000}, {C: 0.3, P: 1.8, Tau: 1e5}} {
		law := newOmori(&p)
		for _, age := range []float64{1e-4, 0.01, 1, 100, 3000} {
			left := law.left(age)
			near(t, "the mixture", left.dot(&law.weights), math.Pow(age+p.C, -p.P)*math.Exp(-age/p.Tau), 1e-3)
			near(t, "the envelope", law.envelope(age, age/1000), quad.Fixed(law.at, age, age*1.001, 20, nil, 0), 2e-3)
			near(t, "the wait", law.envelope(age, law.wait(age, 15, 0.3)), 0.3*law.envelope(age, 15), 1e-6)
		}
	}
}

func TestALargeEventIsAnsweredHoweverQuietTheRegion(t *testing.T) {
	poisson := truth(0.05)
	poisson.K, poisson.Magnitudes = 0, Magnitudes{B: 1.5, Max: 4.5}
	for _, area := range []*Area{nil, testArea, box(32, 32.5, 179, 179.5)} {
		events := simulate(t, poisson, area, 10_000, 1)
		for _, m := range []*Model{fit(t, events, area, 10_000), Generic(3)} {
			m.Calibration = &Calibration{Background: 0.1, Triggered: 0.1}
			h := follow(newProcess(t, m, area), events)
			if _, found := h.Outlook(10_000).Mainshock(); found {
				t.Error("a quiet region has a mainshock")
			}
			for mag, least := range map[float64]float64{6: 0.15, 7: 0.6, 8: 0.93} {
				e := Event{Day: 10_000, Mag: mag, Latitude: 32.2, Longitude: 179.2}
				o := follow(h.process, append(slices.Clip(events), e)).Outlook(e.Day)
				if mag >= 7 {
					o.Adjust(0.01)
				}
				if mainshock, _ := o.Mainshock(); o.Probability(5, 15) < least || mainshock != e {
					t.Errorf("after an M%g the chance of an M5 is %.2f and the mainshock %v", mag, o.Probability(5, 15), mainshock)
				}
			}
		}
	}
}

func TestASequenceLearnsItsProductivity(t *testing.T) {
	mainshock := Event{Mag: 6, Latitude: 32, Longitude: 180}
	for _, scale := range []float64{0.1, 8} {
		m := Generic(2)
		m.Learning.Recovery = 10
		h := follow(newProcess(t, m, nil), []Event{mainshock})
		plain := *m
		plain.Learning = nil
		world := follow(newProcess(t, &plain, nil), []Event{{Mag: mainshock.Mag + math.Log10(scale)/m.Alpha}})
		for _, e := range drawCatalogue(t, world.Outlook(0), 2, 1) {
			h.Append(e)
			world.Append(e)
		}
		near(t, "the expected count after two days", h.Outlook(2).Expected(3, 7), world.Outlook(2).Expected(3, 7), 0.45)
	}
}

// The formula has this network blind under M6 six hours after the mainshock, yet it misses nothing.
func TestAGreatEarthquakeThatHidesLittleIsNotOverrated(t *testing.T) {
	const days = 0.25
	m := Generic(3)
	m.Learning.Recovery = 3
	plain := *m
	plain.Learning = nil
	mainshock := []Event{{Mag: 8.5}}
	h, world := follow(newProcess(t, m, nil), mainshock), follow(newProcess(t, &plain, nil), mainshock)
	for _, e := range drawCatalogue(t, world.Outlook(0), days, 1) {
		h.Append(e)
		world.Append(e)
	}
	if ratio := h.Outlook(days).Expected(6, 7) / world.Outlook(days).Expected(6, 7); ratio < 0.5 || ratio > 2 {
		t.Errorf("the count of M6s is %.3g times that of the model that drew the events", ratio)
	}
}

func TestMissedEventsAreNotTakenForCalm(t *testing.T) {
	skipIfShort(t)
	const days = 6000
	all := simulate(t, truth(1), testArea, days, 5)
	seen := slices.DeleteFunc(slices.Clone(all), func(e Event) bool { return e.Day > days/2 && e.Mag < 3.85 })
	p := newProcess(t, fit(t, seen, testArea, days), testArea)
	near(t, "mu", p.model.Mu, 1, 0.2)
	o := follow(p, seen).Outlook(days)
	near(t, "the completeness", o.Completeness(), 4, 0.06)
	near(t, "the forecast", o.Expected(5, 15), follow(p, all).Outlook(days).Expected(5, 15), 0.35)
}

func TestAHoleIsUnknownTime(t *testing.T) {
	skipIfShort(t)
	const days = 5000
	events := slices.DeleteFunc(simulate(t, truth(0.5), testArea, days, 6), func(e Event) bool { return e.Day > 1000 && e.Day < 3500 })
	p := newProcess(t, fit(t, events, testArea, days), testArea)
	near(t, "mu", p.model.Mu, 0.5, 0.12)
	h := follow(p, events)
	if holes := h.Holes(days + 2000); len(holes) != 2 || math.Abs(holes[0].From-1000) > 20 || math.Abs(holes[0].To-3500) > 20 {
		t.Errorf("the holes are %v", holes)
	}
	near(t, "the forecast after years of silence", h.Outlook(days+2000).Expected(4, 15), p.NewHistory().Outlook(-1).Expected(4, 15), 0.3)
}

func TestTheGenericModelLearnsTheBackground(t *testing.T) {
	for _, mu := range []float64{0.003, 5} {
		days := 600 / mu
		events := simulate(t, truth(mu), testArea, days, 7)
		h := follow(newProcess(t, Generic(3), testArea), events)
		near(t, "the forecast", h.Outlook(days).Expected(3, 15), follow(newProcess(t, truth(mu), testArea), events).Outlook(days).Expected(3, 15), 0.35)
	}
}

func TestEventsNearTheAreaTrigger(t *testing.T) {
	p := newProcess(t, Generic(4), testArea)
	quiet := p.NewHistory().Outlook(0).Expected(5, 15)
	after := func(mag, latitude float64) float64 {
		return follow(p, []Event{{Mag: mag, Latitude: latitude, Longitude: 180, Outside: latitude < 30}}).Outlook(0).Expected(5, 15) - quiet
	}
	// Just outside a straight edge, nearly half of the aftershocks fall inside.
	near(t, "the count from the edge", after(6, 29.999), after(6, 32)/2, 0.25)
	if beside, far := after(7.5, 29.6), after(7.5, 25); beside < 0.5 || far > beside/10 {
		t.Errorf("%g events are expected from 40 km away, and %g from 550 km", beside, far)
	}
}

func TestTheMaskHasTheAreaOfARing(t *testing.T) {
	ring := NewArea(-1, 1, 179, 2, func(latitude, longitude float64) bool {
		degrees := math.Hypot(latitude, 180-math.Abs(longitude))
		return degrees > 0.98 && degrees < 1
	})
	near(t, "the area", ring.km2, math.Pi*(1-0.98*0.98)*kmPerDegree*kmPerDegree, 0.02)
}

func TestErrors(t *testing.T) {
	events := simulate(t, truth(1), nil, 100, 9)
	if _, err := Fit(t.Context(), events[:MinEvents-1], nil, 3, Period{0, 100}); !errors.Is(err, ErrTooFewEvents) {
		t.Errorf("a fit to four events: %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(ended, events, nil, 3, Period{0, 100}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit: %v", err)
	}
	if _, err := newProcess(t, Generic(3), nil).NewHistory().Outlook(0).Map(Grid{Step: 1, Rows: 1, Columns: 1}, 5, 1); !errors.Is(err, ErrNoPlaces) {
		t.Errorf("a map over time alone: %v", err)
	}
	broken := Generic(3)
	broken.C = math.NaN()
	if _, err := NewProcess(broken, nil); err == nil {
		t.Error("a model whose c is NaN was accepted")
	}
}

// With small events ten times as frequent, as if the network had always missed most of them,
// large ones are no likelier.
func TestMoreSmallEventsAreNotTakenForMoreLargeOnes(t *testing.T) {
	const days = 3000
	before, after := truth(0.3), truth(3)
	after.Magnitudes.Slopes = []float64{2.1, 2.1, 1.1}
	before.K, after.K = 0, 0
	m := *before
	m.Learning = &Learning{Recovery: 4.5, Evidence: backgroundEvidence, Familiar: 6}
	o := follow(newProcess(t, &m, nil), simulate(t, after, nil, days, 10)).Outlook(days)
	near(t, "the count from M3", o.Expected(3, 15), 15*after.Mu, 0.35)
	near(t, "the count from M5", o.Expected(5, 15), 15*before.Mu*before.Share(5), 0.5)
	var drawn float64
	if err := o.Simulate(t.Context(), 4, 15, 4000, 1, func(_ int, events []Event) error { drawn += float64(len(events)) / 4000; return nil }); err != nil {
		t.Fatal(err)
	}
	near(t, "the count drawn from M4", drawn, o.Expected(4, 15), 0.05)
}

func TestClearanceChangesNoCoverage(t *testing.T) {
	contains := func(latitude, longitude float64) bool {
		return math.Hypot(latitude-41, longitude-12) > 0.4 && latitude-40 < longitude-9
	}
	area := NewArea(40, 44, 10, 4, contains)
	tested := *area
	tested.clearance = slices.Repeat([]uint8{1}, len(area.mask))
	for _, e := range simulate(t, truth(1), area, 500, 11) {
		if area.coverage(&e, 2) != tested.coverage(&e, 2) {
			t.Fatalf("the rings round %v are covered differently when every one is tested", e)
		}
	}
}
