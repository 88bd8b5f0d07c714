package bus

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
)

func TestRepeatingErrorIsLoggedOnceThenCounted(t *testing.T) {
	var log strings.Builder
	errorLog := NewErrorLog(zerolog.New(&log))
	errorLog.Report("once", errors.New("a warning"))
	for range 1000 {
		errorLog.Report("rig r", errors.New("bad chunk"))
	}
	errorLog.Sweep(time.Now())
	errorLog.Sweep(time.Now().Add(2 * quietPeriod))
	errorLog.Report("rig r", errors.New("again"))

	const want = `{"level":"warn","source":"once","message":"a warning"}
{"level":"warn","source":"rig r","message":"bad chunk"}
{"level":"info","source":"rig r","occurrences":1000,"message":"the error has stopped"}
{"level":"warn","source":"rig r","message":"again"}
`
	if log.String() != want {
		t.Errorf("got\n%swant\n%s", &log, want)
	}
}

func TestManySourcesDoNotFloodTheLog(t *testing.T) {
	var log strings.Builder
	errorLog := NewErrorLog(zerolog.New(&log))
	for i := range 10_000 {
		errorLog.Report(fmt.Sprint("rig ", i), errors.New("bad chunk"))
	}
	if lines := strings.Count(log.String(), "\n"); lines != maxSources+1 {
		t.Errorf("got %d lines, want %d", lines, maxSources+1)
	}
}
