package forecasttrain

import "errors"

// The reasons why data cannot be fitted or scored. Errors wrap them, with the figures.
var (
	// ErrTooFewEvents means that the region has too few events at or above its Mc.
	ErrTooFewEvents = errors.New("too few events")
	// ErrTooShort means that the catalogue covers too little time for the horizon.
	ErrTooShort = errors.New("the catalogue is too short for the horizon")
	// ErrNoMc means that no usable magnitude of completeness could be estimated.
	ErrNoMc = errors.New("no usable Mc was found")
	// ErrNeverHappens means that no event of the target magnitude follows any forecast.
	ErrNeverHappens = errors.New("the target never happens")
	// ErrAlwaysHappens means that an event of the target magnitude follows every forecast.
	ErrAlwaysHappens = errors.New("the target always happens")
	// ErrUnnamedFeatures means that imported trees do not say which features they take.
	ErrUnnamedFeatures = errors.New("the trees' features have no names")
)
