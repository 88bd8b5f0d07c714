package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"text/template"

	"github.com/labquake/streamd/internal/config"
)

type configInitCmd struct {
	Out  string   `default:"streamd.yaml" placeholder:"FILE" help:"Where to write. An existing file is never replaced."`
	Rig  []string `default:"rig1" placeholder:"RIG" help:"The rigs that get a login (default rig1)."`
	Host string   `placeholder:"NAME" help:"The name or address by which other machines reach this one (default: its host name)."`
}

func (c *configInitCmd) Run(a *app) (err error) {
	if c.Host == "" {
		if c.Host, err = os.Hostname(); err != nil {
			return fmt.Errorf("%w: give --host", err)
		}
	}
	login := func(user string, role config.Role) config.Login {
		return config.Login{User: user, Role: role, Password: config.Secret(rand.Text())}
	}
	settings := config.Default()
	for _, rig := range c.Rig {
		settings.Logins = append(settings.Logins, login(rig, config.RoleRig))
	}
	rigs := settings.Logins
	settings.Logins = append(config.Logins{login("dashboard", config.RoleDashboard), login("admin", config.RoleAdmin)}, rigs...)
	if err := settings.Check(); err != nil {
		return err
	}

	file, err := os.OpenFile(c.Out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) // it holds passwords
	if err != nil {
		return fmt.Errorf("%w: choose another file with --out", err)
	}
	fields := map[string]any{
		"Path": c.Out, "Logins": settings.Logins, "Rigs": rigs,
		"NATS": "nats://" + net.JoinHostPort(c.Host, "4222"), "HTTP": "http://" + net.JoinHostPort(c.Host, "8080"),
	}
	if err := errors.Join(labNetworkText.ExecuteTemplate(file, "config", fields), file.Close()); err != nil {
		return err
	}
	return labNetworkText.ExecuteTemplate(a.stdout, "steps", fields)
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// labNetworkText is the config file, and the steps to take on each machine.
var labNetworkText = template.Must(template.New("").Funcs(template.FuncMap{
	"reveal": func(s config.Secret) string { return string(s) },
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
