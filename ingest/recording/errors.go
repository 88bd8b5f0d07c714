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
	ErrUnknownRate = errors.New("the times give no likely sample rate")
	// ErrUnknownFormat means that the file can be read only as raw samples, with Options.Format.
	ErrUnknownFormat = errors.New("the file is not CSV, .npy or WAV")
	// ErrChannelChoice means that Options.Channels neither picks nor renames the file's channels.
	ErrChannelChoice = errors.New("the chosen channels do not match the file")
	// ErrCatalog means that the file lists earthquakes. Package catalog/format reads it.
	ErrCatalog = errors.New("the table has a latitude and a magnitude, so it is an earthquake catalogue")
)

// errCutOff is what a format's reader returns when its file ends too early.
var errCutOff = io.ErrUnexpectedEOF
