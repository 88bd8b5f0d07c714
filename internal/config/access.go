package config

import (
	"cmp"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labquake/streamd/wire"
)

const minPasswordLength = 8

// ErrNoLogins means that a listener is open to other machines, with neither logins nor the setting open.
var ErrNoLogins = errors.New("other machines could connect without a login")

// SplitAddress reads HOST:PORT. An empty host is every interface, and port 0 any free port. The
// error does not quote the address, which may be a URL with a password.
func SplitAddress(address string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	number, numberErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || numberErr != nil {
		return "", 0, errors.New("the address must be HOST:PORT, such as 127.0.0.1:4222, and not a URL")
	}
	return cmp.Or(host, "0.0.0.0"), int(number), nil
}

// isLoopback reports whether only this machine can reach host.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// CanRead reports whether the login may see results.
func (l Login) CanRead() bool { return l.Role == RoleDashboard || l.Role == RoleAdmin }

// Find returns the login that has the given user and password.
func (l Logins) Find(user, password string) (Login, bool) {
	for _, login := range l {
		if login.User == user && subtle.ConstantTimeCompare([]byte(login.Password), []byte(password)) == 1 {
			return login, true
		}
	}
	return Login{}, false
}

// Target returns the rig or feed that the login publishes.
func (l Login) Target() string { return cmp.Or(l.Name, l.User) }

func (c *Config) checkAccess(p *problems) {
	if c.HTTP != Off {
		c.checkListener(p, "http", c.HTTP, slices.ContainsFunc(c.Logins, Login.CanRead))
	}
	p.require((c.TLS.Cert == "") == (c.TLS.Key == ""), "tls.key", c.TLS.Key, "give both tls.cert and tls.key, or neither")
	c.checkLogins(p)
	if !c.Embedded() {
		p.require(c.WebSocket.Listen == Off, "websocket.listen", c.WebSocket.Listen,
			"only the embedded server has this listener, so configure WebSockets on the outside server instead")
		return
	}
	p.require(c.NATS == Connection{}, "nats.url", "", "a login for an outside server needs its URL; the embedded server's users go under logins")
	p.require(c.Data != "", "data", c.Data, "name a directory")
	c.checkListener(p, "listen", c.Listen, len(c.Logins) > 0)
	if c.WebSocket.Listen != Off {
		c.checkListener(p, "websocket.listen", c.WebSocket.Listen, len(c.Logins) > 0)
		p.require(len(c.WebSocket.Origins) > 0, "websocket.origins", "", "list the pages that may connect, such as http://localhost:8000")
	}
	for _, origin := range c.WebSocket.Origins {
		u, err := url.Parse(origin)
		p.require(err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https"),
			"websocket.origins", origin, "an origin is a scheme, a host and a port, such as http://localhost:8000")
	}
}

func (c *Config) checkListener(p *problems, key, address string, hasLogins bool) {
	host, _, err := SplitAddress(address)
	p.add(key, err)
	if err == nil && !isLoopback(host) && !hasLogins && !c.Open {
		p.add(fmt.Sprintf("%s is %q", key, address), ErrNoLogins)
	}
}

func (c *Config) checkLogins(p *problems) {
	seen := map[string]bool{}
	for i, login := range c.Logins {
		key := fmt.Sprintf("logins[%d]", i)
		p.require(login.User != "" && !seen[login.User], key+".user", login.User, "each login needs a user of its own")
		seen[login.User] = true
		p.require(len(login.Password) >= minPasswordLength && login.Password != redacted, key+".password", login.Password,
			fmt.Sprintf("it must have %d characters or more, and not be the placeholder that `config print` shows", minPasswordLength))
		switch login.Role {
		case RoleRig, RoleFeed:
			p.add(key, wire.CheckName(string(login.Role), login.Target()))
		case RoleDashboard, RoleAdmin:
			p.require(login.Name == "", key+".name", login.Name, "only the login of a rig or a feed has a name")
		default:
			p.add(key+".role", errors.New("the role must be rig, feed, dashboard or admin")) // not quoted: it may be a misplaced password
		}
	}
}

// Load returns the listeners' TLS settings, or nil if there is no certificate.
func (t TLS) Load() (*tls.Config, error) {
	if t.Cert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(t.Cert, t.Key)
	if err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}
