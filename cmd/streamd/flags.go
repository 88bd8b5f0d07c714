package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"golang.org/x/term"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/connect"
	"github.com/labquake/streamd/internal/daemon"
	"github.com/labquake/streamd/internal/daemon/broker"
	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/wire"
)

// natsFlags is embedded in every command that talks to a running daemon.
type natsFlags struct {
	config.Connection `group:"Connection"`

	Prefix wire.Subjects `group:"Connection" env:"STREAMD_PREFIX" default:"streamd" help:"Subject prefix."`
}

// dial connects. The server drops a forbidden message without answering it, so a command would wait
// in vain: it is stopped instead. The connection's other errors are slow reading, which record counts.
func (f *natsFlags) dial(a *app, command string) (*nats.Conn, error) {
	if err := config.CheckPrefix(string(f.Prefix)); err != nil {
		return nil, err
	}
	conn, err := connect.Dial(f.Connection, "streamd "+command, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if errors.Is(err, nats.ErrPermissionViolation) {
			a.abort(fmt.Errorf("%w: %s needs %s", err, command, loginFor(command)))
		}
	}))
	return conn, withDaemonAdvice(err)
}

// withDaemonAdvice adds the flags that would cure an error from starting or reaching a daemon.
func withDaemonAdvice(err error) error {
	for cause, advice := range map[error]string{
		nats.ErrAuthorization:  "the login is missing or wrong; give --user and --password, or another kind of login that --help lists",
		connect.ErrUnreachable: "start `streamd serve`, or give --nats",
		config.ErrNoLogins:     "add logins (`streamd config init` writes them), or give --open-to-anyone",
		config.ErrUnusedLogin:  "give --nats too, or leave out --user, STREAMD_PASSWORD and the like. `streamd config init` writes logins for the embedded server",
		broker.ErrListen:       "choose another address with --listen, or join the server there with --nats",
		broker.ErrDataInUse:    "stop it, join it with --nats, or give --data",
		daemon.ErrHTTPListen:   "choose another address with --http",
	} {
		if errors.Is(err, cause) {
			return fmt.Errorf("%w: %s", err, advice)
		}
	}
	return err
}

// loginFor names the logins of the embedded server that may run a client command.
func loginFor(command string) string {
	switch command {
	case "record", "reload":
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
