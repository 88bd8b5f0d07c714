package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/labquake/streamd/internal/config"
)

// ErrHTTPListen means that the address of the web pages is in use or does not exist.
var ErrHTTPListen = errors.New("the web pages cannot be served")

func (d *Daemon) serveHTTP(c *config.Config) error {
	if c.HTTP == config.Off {
		return nil
	}
	secure, err := c.TLS.Load()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.HTTP)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrHTTPListen, err)
	}
	d.httpURL = "http://" + listener.Addr().String()
	if secure != nil {
		listener, d.httpURL = tls.NewListener(listener, secure), "https://"+listener.Addr().String()
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := d.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /metrics", d.guard(d.metricsHandler()))
	mux.Handle("GET /", d.guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !d.running.Load() {
			http.Error(w, errNotRunning.Error(), http.StatusServiceUnavailable)
			return
		}
		d.dashboard.ServeHTTP(w, r)
	})))

	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: log.New(d.bus.Log.With().Str("source", "HTTP").Logger().Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute}), "", 0),
	}
	go server.Serve(listener) //nolint:errcheck // it ends only when closed
	d.onClose(func(context.Context) error { return server.Close() })
	return nil
}

// startDashboard gives the dashboard a connection of its own, so that it cannot delay any result.
func (d *Daemon) startDashboard(ctx context.Context, c *config.Config) error {
	d.dashboard = http.NotFoundHandler()
	if c.HTTP == config.Off || d.options.Dashboard == nil {
		return nil
	}
	conn, err := d.dial(ctx, c, "dashboard")
	if err == nil {
		d.dashboard = d.options.Dashboard(conn, d.bus.Subjects)
	}
	return err
}

// guard refuses requests from other web sites and, if there are logins, requests without one. It
// cancels a request that stays open, such as /live, once a reload has taken away its access.
func (d *Daemon) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if status, reason := checkAccess(r, d.config.Load()); status != http.StatusOK {
			if status == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", `Basic realm="streamd", charset="UTF-8"`)
			}
			http.Error(w, reason, status)
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		go func() {
			for tick := time.Tick(accessCheckInterval); ctx.Err() == nil; <-tick {
				if status, _ := checkAccess(r, d.config.Load()); status != http.StatusOK {
					cancel()
				}
			}
		}()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// accessCheckInterval is the longest that an open request outlasts its login.
const accessCheckInterval = 100 * time.Millisecond

func checkAccess(r *http.Request, c *config.Config) (status int, reason string) {
	user, password, _ := r.BasicAuth()
	login, _ := c.Logins.Find(user, password)
	switch needsLogin := slices.ContainsFunc(c.Logins, config.Login.CanRead); {
	case isCrossOrigin(r):
		return http.StatusForbidden, "pages of other origins may not read this"
	case needsLogin && !login.CanRead():
		return http.StatusUnauthorized, "log in as a dashboard or an admin"
	case !needsLogin && !isOwnHost(r.Host, c.HTTPHosts):
		return http.StatusForbidden, "the daemon does not know this host name: add it to http_hosts"
	}
	return http.StatusOK, ""
}

func isCrossOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		u, err := url.Parse(origin)
		return err != nil || !strings.EqualFold(u.Host, r.Host)
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "cross-site" || site == "same-site") && !followsLink
}

// isOwnHost stops a page whose own name has been pointed at this machine (DNS rebinding).
func isOwnHost(hostPort string, extra []string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	machine, _ := os.Hostname() // without it, the other names remain
	return slices.ContainsFunc(append([]string{"localhost", machine}, extra...), func(name string) bool {
		return strings.EqualFold(name, host)
	})
}
