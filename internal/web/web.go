// Package web serves the dashboard. It knows the daemon only through NATS, as
// any subscriber does, so it shows every instance of a cluster.
//
// The page is static, and keeps no history. It asks /api/... for the past, and /live
// for the present, which is a stream of server-sent events that a browser's windows share.
package web

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

//go:embed static
var static embed.FS

// contentPolicy lets the page run its own files, talk to its own origin, and nothing else.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// New returns the dashboard's handler, which works for as long as conn is open.
func New(conn *nats.Conn, subjects wire.Subjects) http.Handler {
	files, _ := fs.Sub(static, "static") // fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("GET /live", newHub(conn, subjects))
	mux.Handle("GET /api/scope", newScopes(conn, subjects))
	mux.Handle("GET /api/{request}", newRelay(conn, subjects))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}
