package broker

import (
	"github.com/nats-io/nats-server/v2/server"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/wire"
)

const daemonUser = "$streamd"

// users returns nil, which lets anyone in, if there are no logins.
func (b *Broker) users(c *config.Config) []*server.User {
	if len(c.Logins) == 0 {
		return nil
	}
	users := []*server.User{{Username: daemonUser, Password: b.password}}
	for _, login := range c.Logins {
		users = append(users, &server.User{
			Username: login.User, Password: string(login.Password),
			Permissions: permissions(wire.Subjects(c.Prefix), login),
		})
	}
	return users
}

func permissions(s wire.Subjects, login config.Login) *server.Permissions {
	var publish []string
	subscribe := []string{"_INBOX.>"}
	switch name := login.Target(); login.Role {
	case config.RoleAdmin:
		return nil
	case config.RoleRig:
		publish = []string{s.Samples(name), s.Samples(name, "*"), s.Failures(name), s.Stress(name)}
	case config.RoleFeed:
		publish = []string{s.Events(name)}
	case config.RoleDashboard:
		publish = []string{s.API(">")}
		subscribe = append(subscribe, s.Predictions(">"), s.Status(">"), s.Alerts(">"), s.Features(">"), s.Marks("*"), s.Scope(">"))
	}
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: publish},
		Subscribe: &server.SubjectPermission{Allow: subscribe},
	}
}
