package broker

import (
	"github.com/nats-io/nats-server/v2/server"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/wire"
)

// inboxes is where clients take their answers.
const inboxes = "_INBOX.>"

// permissions says what a login other than an admin may do.
func permissions(s wire.Subjects, login config.Login) *server.Permissions {
	var publish []string
	subscribe := []string{inboxes}
	switch name := login.Target(); login.Role {
	case config.RoleRig:
		publish = []string{s.Samples(name), s.Samples(name, "*"), s.Failures(name), s.Stress(name), s.Inputs(name, "*")}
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
