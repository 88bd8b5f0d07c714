package ingest

import (
	"fmt"

	"github.com/labquake/streamd/wire"
)

// The stable codes of an [Error].
const (
	CodeBadFormat     = "bad_format"     // an unknown sample format
	CodeBadHeader     = "bad_header"     // a header that is unknown, repeated or out of range
	CodePartialSample = "partial_sample" // a payload that ends inside a sample or a frame
	CodeFutureTime    = "future_time"    // a chunk dated more than MaxClockLead after its receipt

	CodeBadRequest = wire.CodeBadRequest // a subject or a channel's name that is not allowed
)

// Error says why a chunk was refused. The stream it was meant for carries on.
type Error struct {
	Code    string
	Message string
}

func (e *Error) Error() string { return e.Message }

func refuse(code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
