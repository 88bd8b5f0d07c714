// Package connect opens NATS connections, the same way for the daemon and its clients.
package connect

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/config"
)

// ErrUnreachable means that no server is there yet, as opposed to one that refuses the login.
var ErrUnreachable = errors.New("no NATS server answers")

// Dial connects, and reconnects for ever after. With no URL it tries this machine.
func Dial(c config.Connection, name string, extra ...nats.Option) (*nats.Conn, error) {
	options, err := login(c)
	if err != nil {
		return nil, err
	}
	options = append(options,
		nats.Name(name),
		nats.Timeout(5*time.Second),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(500*time.Millisecond),
		nats.IgnoreAuthErrorAbort(),
		// The default takes four minutes to notice a server that has gone silent.
		nats.PingInterval(3*time.Second),
		nats.MaxPingsOutstanding(3),
	)
	servers := cmp.Or(c.URL, nats.DefaultURL)
	conn, err := nats.Connect(string(servers), append(options, extra...)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The parser's message quotes the URL, password and all.
		return nil, fmt.Errorf("%s is not a NATS URL such as %s", servers, nats.DefaultURL)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" || errors.Is(err, nats.ErrNoServers) {
		return nil, fmt.Errorf("%w at %s", ErrUnreachable, servers)
	}
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", servers, err)
	}
	return conn, nil
}

func login(c config.Connection) ([]nats.Option, error) {
	var options []nats.Option
	if c.Token != "" {
		options = append(options, nats.Token(string(c.Token)))
	}
	if c.User != "" {
		options = append(options, nats.UserInfo(c.User, string(c.Password)))
	}
	if c.Creds != "" {
		options = append(options, nats.UserCredentials(c.Creds))
	}
	if c.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(c.NKey)
		if err != nil {
			return nil, fmt.Errorf("nkey file %s: %w", c.NKey, err)
		}
		options = append(options, option)
	}
	if c.TLSCA != "" {
		options = append(options, nats.RootCAs(c.TLSCA))
	}
	if c.TLSCert != "" || c.TLSKey != "" {
		options = append(options, nats.ClientCert(c.TLSCert, c.TLSKey))
	}
	return options, nil
}
