package format

import (
	"errors"
	"fmt"

	"github.com/labquake/streamd/internal/delimited"
)

// Causes of errors, which [errors.Is] finds.
var (
	ErrTooLarge     = delimited.ErrTooLarge // over the limit on unpacked bytes or on events
	ErrTooDeep      = fmt.Errorf("the text is nested more than %d levels deep", MaxNesting)
	ErrNotCatalog   = errors.New("the text is not a catalogue")
	ErrHeaderMisfit = errors.New("the header does not fit the rows")

	// ErrAmbiguousDate and ErrMixedDates are about dates such as 01/02/2024. [Options.DateOrder] settles the first.
	ErrAmbiguousDate = delimited.ErrAmbiguousDate
	ErrMixedDates    = delimited.ErrMixedDates
	// ErrUnknownZone is the cause when a heading or a time names a zone that is not UTC. [Options.Zone] settles it.
	ErrUnknownZone = delimited.ErrUnknownZone
)

// ColumnError says that a column is missing or in doubt. [Options.Columns] settles it.
type ColumnError struct {
	Problem string
	// Choice is the entries of [Options.Columns] that would settle it, as in "date=Fecha,time=Hora".
	// Where only the user can know the column, it has NAME or NUMBER.
	Choice string
}

func (e *ColumnError) Error() string { return e.Problem }

func columnError(choice, problem string, args ...any) error {
	return &ColumnError{fmt.Sprintf(problem, args...), choice}
}
