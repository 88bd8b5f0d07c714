package main

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/connect"
	"github.com/labquake/streamd/internal/daemon"
	"github.com/labquake/streamd/internal/daemon/broker"
	"github.com/labquake/streamd/wire"
)

// connectionFlags has the fields of [config.Connection].
type connectionFlags struct {
	URL      config.URL    `name:"nats" env:"STREAMD_NATS" placeholder:"URL" help:"NATS server, or several with commas."`
	Token    config.Secret `env:"STREAMD_TOKEN" help:"Token to log in with."`
	User     string        `env:"STREAMD_USER" placeholder:"NAME" help:"User to log in as."`
	Password config.Secret `env:"STREAMD_PASSWORD" help:"That user's password."`
	NKey     string        `name:"nkey" env:"STREAMD_NKEY" placeholder:"FILE" help:"File with an nkey seed."`
	Creds    string        `env:"STREAMD_CREDS" placeholder:"FILE" help:"Credentials file."`
	TLSCA    string        `name:"tls-ca" env:"STREAMD_TLS_CA" placeholder:"FILE" help:"Authority that signed the server's certificate."`
	TLSCert  string        `name:"tls-cert" env:"STREAMD_TLS_CERT" placeholder:"FILE" help:"Client certificate."`
	TLSKey   string        `name:"tls-key" env:"STREAMD_TLS_KEY" placeholder:"FILE" help:"Its private key."`
}

func (f connectionFlags) connection() config.Connection { return config.Connection(f) }

// natsFlags is embedded in every command that talks to a running daemon.
type natsFlags struct {
	connectionFlags `group:"Connection"`

	Prefix wire.Subjects `group:"Connection" env:"STREAMD_PREFIX" default:"streamd" help:"Subject prefix."`
}

// dial connects. The server drops a forbidden message without answering it, so a command would wait
// in vain: it is stopped instead. The connection's other errors are slow reading, which record counts.
func (f *natsFlags) dial(a *app, command string) (*nats.Conn, error) {
	if err := config.CheckPrefix(string(f.Prefix)); err != nil {
		return nil, err
	}
	conn, err := connect.Dial(f.connection(), "streamd "+command, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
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
	case "status", "model save":
		return "a dashboard's login, or an admin's"
	default:
		return "the login of that rig or feed, or an admin's"
	}
}
