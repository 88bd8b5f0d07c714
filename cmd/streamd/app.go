package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"

	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/model"
)

// app is what a command's Run method is given. Results go to stdout; logs and progress to stderr.
type app struct {
	ctx    context.Context         // ends on SIGINT or SIGTERM, or at abort
	abort  context.CancelCauseFunc // ends the command, with the cause as its error
	stdout io.Writer
	stderr io.Writer
}

// note tells the user something on stderr.
func (a *app) note(text string) { fmt.Fprintln(a.stderr, text) }

// logger writes to stderr: for people on a terminal, as JSON otherwise.
func (a *app) logger() zerolog.Logger {
	out := a.stderr
	if isTerminal(out) {
		out = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(zerolog.SyncWriter(out)).Level(zerolog.InfoLevel).With().Timestamp().Logger()
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progress shows a stage of a long job on stderr.
func (a *app) progress(label string, steps int) model.Stage {
	return report.NewProgress(a.stderr, label, steps)
}
