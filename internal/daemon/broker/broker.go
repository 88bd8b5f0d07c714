// Package broker runs the embedded NATS server.
package broker

import (
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/wire"
)

var (
	// ErrListen means that the server's address is in use or does not exist.
	ErrListen = errors.New("the embedded NATS server cannot listen")
	// ErrDataInUse means that another daemon has locked the data directory.
	ErrDataInUse = errors.New("another streamd is using the data directory")
)

// Broker is a running server and its data directory.
type Broker struct {
	server   *server.Server
	options  *server.Options
	data     *dataDir
	scratch  string // the server's directory, if the data directory cannot be used
	unusable atomic.Pointer[error]
	log      *serverLog
	auth     *authenticator
}

// Start locks and repairs the data directory, and listens. If the directory cannot be read or
// repaired, the server runs without it and DiskError says why.
func Start(c *config.Config, log zerolog.Logger) (*Broker, error) {
	b := &Broker{log: newServerLog(log)}
	var err error
	if b.options, err = b.serverOptions(c); err != nil {
		return nil, err
	}
	if b.data, err = openDataDir(c.Data); err != nil {
		return nil, err
	}
	if err := b.prepareDisk(c); err != nil {
		return nil, errors.Join(err, b.release())
	}
	if b.server, err = server.NewServer(b.options); err != nil {
		return nil, errors.Join(err, b.release())
	}
	b.auth = newAuthenticator(b.server, c.Logins, b.log)
	// This comes after NewServer, which would otherwise ignore the options' Users.
	b.options.CustomClientAuthentication = b.auth
	b.server.SetLogger(b.log, false, false)
	if err := errors.Join(b.auth.startServer(c), b.await()); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	if err := b.checkStreams(); err != nil {
		b.GiveUpDisk(err)
	}
	return b, nil
}

func (b *Broker) prepareDisk(c *config.Config) error {
	cause := b.data.repair(store.NewLayout(wire.Subjects(c.Prefix), c.Storage))
	if cause == nil || errors.Is(cause, store.ErrNewerFormat) {
		return cause
	}
	// The server must not open files that are not repaired, and it needs a directory even for streams in memory.
	b.GiveUpDisk(cause)
	var err error
	if b.scratch, err = os.MkdirTemp("", "streamd-"); err != nil {
		return errors.Join(cause, err)
	}
	b.options.StoreDir = b.scratch
	return nil
}

func (b *Broker) release() error { return errors.Join(os.RemoveAll(b.scratch), b.data.lock.Unlock()) }

func (b *Broker) await() error {
	for {
		select {
		case err := <-b.log.fatal:
			return err
		default:
			if b.server.ReadyForConnections(10 * time.Millisecond) {
				return nil
			}
		}
	}
}

func (b *Broker) serverOptions(c *config.Config) (*server.Options, error) {
	o := &server.Options{
		NoSigs: true, DisableJetStreamBanner: true,
		JetStream: true, StoreDir: c.Data, SyncAlways: true,
		// Each stream has a size of its own. Left unset, this would be the disk's free space,
		// and a daemon would not start on a small disk although it stores little.
		JetStreamMaxStore:  1 << 60,
		JetStreamMaxMemory: store.MemoryBytes(c.Storage),
		TLSTimeout:         5,
		AuthTimeout:        10,
	}
	// The authenticator decides who gets in. These only tell clients whether to send a login, and
	// whether they may leave out the CONNECT line.
	o.Users = []*server.User{{Username: anyone.User}}
	if len(c.Logins) == 0 {
		o.NoAuthUser = anyone.User
	}
	if slices.ContainsFunc(c.Logins, isRig) {
		o.ServerName = bus.RigAccountsServer
	}
	o.Host, o.Port = listenAt(c.Listen)
	var err error
	if o.TLSConfig, err = c.TLS.Load(); err != nil {
		return nil, err
	}
	if c.WebSocket.Listen != config.Off {
		o.Websocket = server.WebsocketOpts{AllowedOrigins: c.WebSocket.Origins, TLSConfig: o.TLSConfig, NoTLS: o.TLSConfig == nil}
		o.Websocket.Host, o.Websocket.Port = listenAt(c.WebSocket.Listen)
	}
	return o, nil
}

func listenAt(address string) (host string, port int) {
	host, port, _ = config.SplitAddress(address) // the config was checked
	if port == 0 {
		port = server.RANDOM_PORT
	}
	return host, port
}

// URL returns the address for clients.
func (b *Broker) URL() string { return b.server.ClientURL() }

// WebSocketURL returns the address for browsers, or "".
func (b *Broker) WebSocketURL() string {
	if b.options.Websocket.Port == 0 {
		return ""
	}
	return b.server.WebsocketURL()
}

// ClientOptions connect the daemon itself.
func (b *Broker) ClientOptions() []nats.Option {
	return []nats.Option{nats.InProcessServer(b.server), nats.UserInfo(b.auth.daemon.User, string(b.auth.daemon.Password))}
}

// SetLogins replaces the logins. Clients whose login is gone or has changed are disconnected.
func (b *Broker) SetLogins(logins config.Logins) { b.auth.setLogins(logins) }

// Close stops the server and unlocks the data directory.
func (b *Broker) Close() error {
	b.server.Shutdown()
	b.server.WaitForShutdown()
	return b.release()
}
