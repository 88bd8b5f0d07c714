package config

import "cmp"

// Alert is a threshold with hysteresis. It is raised when a value reaches Raise
// from the side of Clear, and cleared when the value is back at Clear.
type Alert struct {
	Raise float64 `yaml:"raise"`
	Clear float64 `yaml:"clear"`
	Off   bool    `yaml:"off"`
}

// ForCycle fills in the levels of a lab alert that are 0, for a rig's typical time between
// failures. Fixed ones would never clear on a rig whose cycles are shorter than Clear.
func (a Alert) ForCycle(seconds float64) Alert {
	a.Raise = cmp.Or(a.Raise, a.Clear/3, seconds/10)
	a.Clear = cmp.Or(a.Clear, 3*a.Raise)
	return a
}

// ForBaseRate fills in the levels of a region's alert that are 0: five times the odds of the
// base rate, and two. Fixed ones would never clear where the event is usual, or rise where it is rare.
func (a Alert) ForBaseRate(probability float64) Alert {
	a.Raise = cmp.Or(a.Raise, scaleOdds(a.Clear, 2.5), scaleOdds(probability, 5))
	a.Clear = cmp.Or(a.Clear, scaleOdds(a.Raise, 1/2.5))
	return a
}

func scaleOdds(probability, factor float64) float64 {
	return factor * probability / (1 - probability + factor*probability)
}

// Next returns whether the alert is active after value, given whether it was before.
func (a Alert) Next(active bool, value float64) bool {
	// Position runs from 0 at Clear to 1 at Raise, whichever of them is larger.
	position := (value - a.Clear) / (a.Raise - a.Clear)
	switch {
	case a.Off || position <= 0:
		return false
	case position >= 1:
		return true
	}
	return active
}

// Threshold returns the level that an alert which has just changed has crossed.
func (a Alert) Threshold(active bool) float64 {
	if active {
		return a.Raise
	}
	return a.Clear
}
