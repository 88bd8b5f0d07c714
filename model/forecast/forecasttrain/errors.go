package forecasttrain

import (
	"errors"

	"github.com/labquake/streamd/model/etas"
)

// The reasons why data cannot be fitted or scored. Errors wrap them, with the figures.
var (
	// ErrTooFewEvents means that the region has too few events at or above its Mc.
	ErrTooFewEvents = etas.ErrTooFewEvents
	// ErrTooShort means that the catalogue covers too little time for the horizon.
	ErrTooShort = errors.New("the catalogue is too short for the horizon")
	// ErrNeverHappens means that no event of the target magnitude follows any forecast.
	ErrNeverHappens = errors.New("the target never happens")
	// ErrAlwaysHappens means that an event of the target magnitude follows every forecast.
	ErrAlwaysHappens = errors.New("the target always happens")
	// ErrNothingToScore means that no forecast has a whole horizon of catalogue after it.
	ErrNothingToScore = errors.New("nothing to score")
	// ErrUnnamedFeatures means that imported trees do not say which features they take.
	ErrUnnamedFeatures = errors.New("the trees' features have no names")
)
