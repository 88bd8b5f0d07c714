package format

import (
	"errors"
	"fmt"

	"github.com/labquake/streamd/internal/delimited"
)

// Causes of errors, which [errors.Is] finds.
var (
	ErrTooLarge   = delimited.ErrTooLarge // over the limit on unpacked bytes or on events
	ErrTooDeep    = fmt.Errorf("the text is nested more than %d levels deep", MaxNesting)
	ErrNotCatalog = errors.New("the text is not a catalogue")

	// ErrAmbiguousDate and ErrMixedDates are about dates such as 01/02/2024. [Options.DateOrder] settles both.
	ErrAmbiguousDate = delimited.ErrAmbiguousDate
	ErrMixedDates    = delimited.ErrMixedDates
	// ErrUnknownZone is the cause when a heading names a zone that is not UTC. [Options.Zone] settles it.
	ErrUnknownZone = errors.New("the times are not in UTC")
)

// ColumnError says that a field's column is missing or in doubt. [Options.Columns] settles it.
type ColumnError struct {
	Field   string // a key for [Options.Columns]
	Problem string
}

func (e *ColumnError) Error() string { return e.Problem }

func columnError(f field, problem string, args ...any) error {
	return &ColumnError{f.String(), fmt.Sprintf(problem, args...)}
}
