package config

import (
	"crypto/rand"
	"errors"
	"io"
	"net"
	"regexp"
	"strings"
	"text/template"
)

// LabNetwork is a first config for a daemon that other machines reach.
type LabNetwork struct {
	Path, NATS, HTTP string
	Rigs             []Login
	Dashboard, Admin Login
}

// NewLabNetwork gives each rig, the dashboard and an admin a login with a random password.
func NewLabNetwork(path, host string, rigs []string) (*LabNetwork, error) {
	login := func(user string, role Role) Login {
		return Login{User: user, Role: role, Password: Secret(rand.Text())}
	}
	n := &LabNetwork{
		Path: path, NATS: "nats://" + net.JoinHostPort(host, "4222"), HTTP: "http://" + net.JoinHostPort(host, "8080"),
		Dashboard: login("dashboard", RoleDashboard), Admin: login("admin", RoleAdmin),
	}
	for _, rig := range rigs {
		n.Rigs = append(n.Rigs, login(rig, RoleRig))
	}
	var p problems
	(&Config{Logins: n.Logins()}).checkLogins(&p)
	return n, errors.Join(p...)
}

// Logins returns them all.
func (n *LabNetwork) Logins() []Login { return append([]Login{n.Dashboard, n.Admin}, n.Rigs...) }

// WriteConfig writes the YAML file, passwords included.
func (n *LabNetwork) WriteConfig(w io.Writer) error {
	return labNetworkText.ExecuteTemplate(w, "config", n)
}

// WriteSteps says what to run on each machine.
func (n *LabNetwork) WriteSteps(w io.Writer) error {
	return labNetworkText.ExecuteTemplate(w, "steps", n)
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

var labNetworkText = template.Must(template.New("").Funcs(template.FuncMap{
	"reveal": func(s Secret) string { return string(s) },
	"word":   shellWord,
}).Parse(`{{define "config" -}}
# streamd on a lab's network. "streamd config print" lists the other settings.
listen: 0.0.0.0:4222
http: 0.0.0.0:8080

# Without a certificate, passwords and data cross the network unencrypted.
# tls: {cert: server.crt, key: server.key}

# A rig's login can publish only that rig. The dashboard's can only read and ask.
logins:
{{- range .Logins}}
  - user: {{printf "%q" .User}}
    password: "{{reveal .Password}}"
    role: {{.Role}}
{{- end}}

# The model, and what stands in for the headers that a rig leaves out.
rigs:
{{- range .Rigs}}
  {{printf "%q" .User}}:
    # model: lanl
    # format: int16le
{{- end}}
{{end}}

{{- define "steps" -}}
Wrote {{.Path}}. It holds passwords, so only you can read it.

Start the daemon here:
  streamd serve --config {{word .Path}}
{{range .Rigs}}
Send a recording from the rig {{.User}} (its own program logs in the same way):
  streamd replay lab FILE --rig={{word .User}} --nats={{word $.NATS}} --user={{word .User}} --password={{reveal .Password}}
{{end}}
Open {{.HTTP}} and log in as "dashboard", with the password in the file.
"streamd status" takes that login too. Recording a rig and replaying catalogues need "admin".
{{end}}`))
