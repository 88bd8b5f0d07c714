package recording

import (
	"errors"
	"io"
)

// The causes that other [Options] can remedy, or that call for another reader. [errors.Is] finds
// them in the errors of [Open].
var (
	// ErrInvalidRate means that Options.Rate is out of range.
	ErrInvalidRate = errors.New("the sample rate must be from 1 to 1e12")
	// ErrUnknownRate means that the file needs Options.Rate.
	ErrUnknownRate = errors.New("the file gives no likely sample rate")
	// ErrUnknownFormat means that the file can be read only as raw samples, with Options.Format.
	ErrUnknownFormat = errors.New("the file is not text, .npy, WAV or TDMS")
	// ErrChannelChoice means that Options.Channels neither picks nor renames the file's channels.
	ErrChannelChoice = errors.New("the chosen channels do not match the file")
	// ErrNoSamples means that every column has another role. Options.Channels can name one that was
	// left out, and Options.Inputs reads a table of slow measurements.
	ErrNoSamples = errors.New("the file has no column of samples")
	// ErrGroupChoice means that Options.Group names no group of the file.
	ErrGroupChoice = errors.New("the chosen group is not in the file")
	// ErrInputChoice means that Options.Inputs or Options.Extra names no column of the table.
	ErrInputChoice = errors.New("the chosen column is not in the table")
	// ErrStressChoice means that Options.StressColumn names no column, or that a stress log needs it.
	ErrStressChoice = errors.New("the shear stress was not found")
	// ErrDeviation means that a feature table was not made with Options.Deviation.
	ErrDeviation = errors.New("the features were computed with another deviation")
	// ErrOutsideSpan means that nothing in the file lies within Options.Span. [Reader.Next] returns it.
	ErrOutsideSpan = errors.New("nothing lies within the times that were asked for")
	// ErrMessages means that the file is JSON, which only [ReadMarks] and [ReadStress] read.
	ErrMessages = errors.New("the file is JSON, which can hold failure marks or stress, but not samples")
	// ErrCatalog means that the file lists earthquakes. Package catalog/format reads it.
	ErrCatalog = errors.New("the table has a latitude and a magnitude, so it is an earthquake catalogue")
)

// errCutOff is what a format's reader returns when its file ends too early.
var errCutOff = io.ErrUnexpectedEOF
