package broker

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/labquake/streamd/internal/config"
)

// anyone stands for a client of a server that has no logins.
var anyone = config.Login{User: "$anyone", Role: config.RoleAdmin}

// authenticator admits clients. It takes the place of the server's own list of users, since
// reloading that list renews every link between accounts, and drops the messages that arrive meanwhile.
type authenticator struct {
	server *server.Server
	log    *serverLog
	daemon config.Login

	mu       sync.Mutex
	accounts *accounts
	logins   config.Logins
	clients  map[uint64]config.Login // by the server's id
}

func newAuthenticator(s *server.Server, logins config.Logins, log *serverLog) *authenticator {
	return &authenticator{
		server: s, log: log, logins: logins, clients: map[uint64]config.Login{},
		daemon: config.Login{User: "$streamd", Password: config.Secret(rand.Text()), Role: config.RoleAdmin},
	}
}

// startServer starts the server, and keeps clients waiting until the accounts exist. They cannot be
// made earlier: a server gives the global account JetStream only if it starts with no other account.
func (a *authenticator) startServer(c *config.Config) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.server.Start()
	a.accounts, err = newAccounts(a.server, c)
	return err
}

// Check implements server.Authentication.
func (a *authenticator) Check(client server.ClientAuthentication) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	given := client.GetOpts()
	login, ok := append(config.Logins{a.daemon}, a.logins...).Find(given.Username, given.Password)
	if !ok {
		login = anyone
	}
	if !a.admits(login) {
		return false
	}
	user, err := a.accounts.user(login)
	if err != nil {
		a.log.Warnf("the login %q cannot be given an account: %v", login.User, err)
		return false
	}
	client.RegisterUser(user)
	maps.DeleteFunc(a.clients, func(id uint64, _ config.Login) bool { return a.server.GetClient(id) == nil })
	a.clients[client.GetID()] = login
	return true
}

func (a *authenticator) admits(login config.Login) bool {
	return login == a.daemon || slices.Contains(a.logins, login) || login == anyone && len(a.logins) == 0
}

// setLogins replaces the logins, and disconnects each client whose login is gone or has changed.
func (a *authenticator) setLogins(logins config.Logins) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.logins = logins
	for id, login := range a.clients {
		if !a.admits(login) {
			_ = a.server.DisconnectClientByID(id) // fails only if the client has already left
		}
	}
}
