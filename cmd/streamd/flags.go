package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"golang.org/x/term"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/connect"
	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/wire"
)

// natsFlags is embedded in every command that talks to a running daemon.
type natsFlags struct {
	config.Connection `group:"Connection"`

	Prefix wire.Subjects `group:"Connection" env:"STREAMD_PREFIX" default:"streamd" help:"Subject prefix."`
}

func (f *natsFlags) dial(a *app, command string) (*nats.Conn, error) {
	if err := config.CheckPrefix(string(f.Prefix)); err != nil {
		return nil, err
	}
	// The server drops a forbidden message without answering it, so a command would wait in vain.
	// Other errors here are slow reading, which record counts, and JetStream, which feed can do without.
	stopIfForbidden := func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), `"`+string(f.Prefix)+".") {
			a.abort(fmt.Errorf("%w: %s needs %s", err, command, loginFor(command)))
		}
	}
	conn, err := connect.Dial(f.Connection, "streamd "+command, nats.ErrorHandler(stopIfForbidden))
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, fmt.Errorf("%w: the login is missing or wrong; give --user and --password, or another kind in --help", err)
	}
	return conn, err
}

// loginFor names the logins of the embedded server that may run a client command.
func loginFor(command string) string {
	switch command {
	case "record":
		return "an admin's login"
	case "status":
		return "a dashboard's login, or an admin's"
	default:
		return "the login of that rig or feed, or an admin's"
	}
}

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
