package broker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/wire"
)

// accounts gives each login but an admin a NATS account of its own. All clients take their answers
// under _INBOX, so only an account keeps one from reading another's. The daemon, the admins and
// JetStream stay in the global account, whose name is part of the data directory's layout.
type accounts struct {
	server   *server.Server
	subjects wire.Subjects
	byLogin  map[config.Login]*server.Account // without the password
}

// newAccounts must be called before any client is admitted.
func newAccounts(s *server.Server, c *config.Config) (*accounts, error) {
	a := &accounts{s, wire.Subjects(c.Prefix), map[config.Login]*server.Account{}}
	errs := []error{s.GlobalAccount().AddServiceExport(c.Prefix+".>", nil), s.GlobalAccount().AddStreamExport(">", nil)}
	for _, login := range c.Logins {
		if isRig(login) {
			_, err := a.create(login, []string{a.subjects.Samples(login.Target()), a.subjects.Samples(login.Target(), "*")})
			errs = append(errs, err)
		}
	}
	return a, errors.Join(errs...)
}

func isRig(login config.Login) bool { return login.Role == config.RoleRig }

// user returns the account and the permissions of a login.
func (a *accounts) user(login config.Login) (user *server.User, err error) {
	if login.Role == config.RoleAdmin {
		return &server.User{Username: login.User, Account: a.server.GlobalAccount()}, nil
	}
	login.Password = ""
	account := a.byLogin[login]
	if account == nil {
		account, err = a.create(login, nil)
	}
	return &server.User{Username: login.User, Account: account, Permissions: permissions(a.subjects, login)}, err
}

// create links a new account to the global one.
//
// What the login publishes passes as a service request, whose answer the server routes back. The
// server copies each such message, which makes samples cost 10 to 110% more CPU. So the subjects in
// direct pass as a stream, and are answered on bus.RigInboxes. That works only at the start, since a
// new stream does not reach the subscriptions that the global account already has.
func (a *accounts) create(login config.Login, direct []string) (*server.Account, error) {
	global := a.server.GlobalAccount()
	account, _ := a.server.LookupOrRegisterAccount(fmt.Sprint("login-", len(a.byLogin)+1))
	login.Password = ""
	a.byLogin[login] = account
	may := permissions(a.subjects, login)
	var errs []error
	for _, subject := range may.Publish.Allow {
		if slices.Contains(direct, subject) {
			errs = append(errs, account.AddStreamExport(subject, nil), global.AddStreamImport(account, subject, ""))
		} else {
			errs = append(errs, account.AddServiceImport(global, subject, subject))
		}
	}
	for _, subject := range may.Subscribe.Allow {
		if subject != inboxes {
			errs = append(errs, account.AddStreamImport(global, subject, ""))
		} else if direct != nil {
			errs = append(errs, account.AddMappedStreamImport(global, bus.RigInboxes(login.Target())+">", inboxes))
		}
	}
	return account, errors.Join(errs...)
}
