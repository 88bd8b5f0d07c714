package daemon_test

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func write(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

// selfSigned writes cert.pem and key.pem for 127.0.0.1, good for a server and for a client.
func selfSigned(t *testing.T, dir string) *tls.Config {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	certificate, err := x509.CreateCertificate(nil, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	secure, err := config.TLS{
		Cert: write(t, dir, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		Key:  write(t, dir, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}.Load()
	must(t, err)
	secure.RootCAs = x509.NewCertPool()
	secure.RootCAs.AddCert(secure.Certificates[0].Leaf)
	secure.ClientCAs, secure.ClientAuth = secure.RootCAs, tls.RequireAndVerifyClientCert
	return secure
}

func newKey(t *testing.T, kind nkeys.PrefixByte) (pair nkeys.KeyPair, public string, seed []byte) {
	t.Helper()
	pair, err := nkeys.CreatePair(kind)
	must(t, err)
	public, _ = pair.PublicKey()
	seed, _ = pair.Seed()
	return pair, public, seed
}

// trustOperator makes the server take only users' JWTs, and writes one to user.creds.
func trustOperator(t *testing.T, dir string, o *server.Options) {
	t.Helper()
	operator, operatorID, _ := newKey(t, nkeys.PrefixByteOperator)
	account, accountID, _ := newKey(t, nkeys.PrefixByteAccount)
	_, systemID, _ := newKey(t, nkeys.PrefixByteAccount)
	_, userID, seed := newKey(t, nkeys.PrefixByteUser)
	o.TrustedKeys, o.SystemAccount, o.AccountResolver = []string{operatorID}, systemID, &server.MemAccResolver{}
	withStorage := jwt.NewAccountClaims(accountID)
	withStorage.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	for _, claims := range []*jwt.AccountClaims{withStorage, jwt.NewAccountClaims(systemID)} {
		token, err := claims.Encode(operator)
		must(t, err)
		must(t, o.AccountResolver.Store(claims.Subject, token))
	}
	token, err := jwt.NewUserClaims(userID).Encode(account)
	must(t, err)
	creds, err := jwt.FormatUserConfig(token, seed)
	must(t, err)
	write(t, dir, "user.creds", creds)
}

func TestEveryKindOfLoginToAnOutsideServer(t *testing.T) {
	t.Parallel()
	for login, require := range map[string]func(*testing.T, string, *server.Options){
		"token: hush-hush":             func(_ *testing.T, _ string, o *server.Options) { o.Authorization = "hush-hush" },
		"user: u, password: hush-hush": func(_ *testing.T, _ string, o *server.Options) { o.Username, o.Password = "u", "hush-hush" },
		"creds: user.creds":            trustOperator,
		"nkey: user.nk": func(t *testing.T, dir string, o *server.Options) {
			_, public, seed := newKey(t, nkeys.PrefixByteUser)
			o.Nkeys = []*server.NkeyUser{{Nkey: public}}
			write(t, dir, "user.nk", seed)
		},
		"tls_ca: cert.pem, tls_cert: cert.pem, tls_key: key.pem": func(t *testing.T, dir string, o *server.Options) {
			o.TLSConfig, o.TLSVerify, o.TLSTimeout = selfSigned(t, dir), true, 30
		},
	} {
		name, _, _ := strings.Cut(login, ":")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			url := natstest.Start(t, func(o *server.Options) { require(t, dir, o) }).ClientURL()
			_, err := launch(t, settings(t, dir, fmt.Sprintf("%snats: {url: %q}", labOnly, strings.Replace(url, "://", "://u:wrong-hush@", 1))))
			if err == nil || strings.Contains(err.Error(), "hush") {
				t.Errorf("with a wrong login: got %v, want an error without the password", err)
			}
			d := startIn(t, dir, fmt.Sprintf("%snats: {url: %q, %s}", labOnly, url, login))
			if strings.Contains(d.log.String()+d.metrics(), "hush") {
				t.Error("a secret has leaked into the log or the metrics")
			}
		})
	}
}

func TestEmbeddedListenersUseTheCertificate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	secure := selfSigned(t, dir)
	d := startIn(t, dir, labOnly+"tls: {cert: cert.pem, key: key.pem}")
	send(t, d.connect(nats.Secure(secure)), "streamd.samples.r.c", windows(t, 1))
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: secure}}).Get(d.HTTPURL() + "/readyz")
	must(t, err)
	defer response.Body.Close()
	if response.TLS == nil || response.StatusCode != http.StatusOK {
		t.Errorf("got %s, TLS %v", response.Status, response.TLS != nil)
	}
}

func TestServerWithoutJetStreamIsNamed(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, func(o *server.Options) { o.JetStream = false }).ClientURL()
	_, err := launch(t, settings(t, t.TempDir(), fmt.Sprintf("nats: {url: %q}", url)))
	wantError(t, err, "no JetStream", "-js")
}

func TestServerWithoutRoomIsNamed(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, func(o *server.Options) { o.JetStreamMaxMemory, o.JetStreamMaxStore = 1<<30, 1<<20 }).ClientURL()
	_, err := launch(t, settings(t, t.TempDir(), fmt.Sprintf("nats: {url: %q}", url)))
	wantError(t, err, "no room", "JetStream limits")
}

func TestServerMayStartLaterAndRestart(t *testing.T) {
	t.Parallel()
	storage := t.TempDir()
	port := natstest.FreePort(t)
	url := fmt.Sprint("nats://127.0.0.1:", port)
	boot := func() *server.Server {
		return natstest.Start(t, func(o *server.Options) { o.Port, o.StoreDir = port, storage })
	}
	started, log := make(chan *instance), &logBuffer{}
	c := settings(t, t.TempDir(), fmt.Sprintf("nats: {url: %q}", url))
	go func() {
		d, err := launchWithLog(t, c, log)
		if err != nil {
			t.Error(err)
		}
		started <- d
	}()
	natstest.Eventually(t, "the daemon to wait", func() bool { return strings.Contains(log.String(), "waiting for the NATS server") })
	broker := boot()
	d := <-started
	conn := d.connect()
	window := windows(t, 1)
	send(t, conn, "streamd.samples.r.c", window[:windowBytes/2])
	events := history(t, 10)
	sendEvents(t, conn, events...)

	broker.Shutdown()
	natstest.Eventually(t, "not to be ready", func() bool {
		code, _ := d.get("/readyz")
		return code == http.StatusServiceUnavailable
	})
	broker = boot()
	natstest.Eventually(t, "readiness", func() bool { return d.Ready() == nil })
	conn = d.connect()
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	send(t, conn, "streamd.samples.r.c", append(window[windowBytes/2:], window...))
	if got := predictions.Count(2); got[0].Status != wire.Gap || got[1].Status != wire.OK {
		t.Errorf("after the break: got %v, want a gap and then a prediction", countdowns(got))
	}
	sendEvents(t, conn, quake("after", time.Hour, 5))
	if p := forecasts.Find("a forecast", isAbout("after")); p.Events < 50 {
		t.Errorf("the region has only %d events", p.Events)
	}

	broker.Shutdown()
	storage = t.TempDir()
	boot()
	natstest.Eventually(t, "the loss to be logged", func() bool { return strings.Contains(d.log.String(), "has lost this region's data") })
	conn = d.connect()
	forecasts = natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	sendEvents(t, conn, append(events, quake("again", time.Minute, 5))...)
	if p := forecasts.Find("a forecast", isAbout("again")); p.Events < 50 {
		t.Errorf("sent again to an emptied server, the region has only %d events", p.Events)
	}
}

func TestTwoInstancesNeitherDoubleNorSplitAStream(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t).ClientURL()
	join := func(name, more string) *instance {
		return start(t, fmt.Sprintf("instance: %s\nnats: {url: %q}\n%s", name, url, more))
	}
	instances := map[string]*instance{"a": join("a", "storage: {events_mib: 2000}"), "b": join("b", "")}
	join("elsewhere", labOnly+"take_rigs: [other]")
	conn := natstest.Connect(t, url)
	if size := natstest.Ask[server.StreamInfo](t, conn, "$JS.API.STREAM.INFO.streamd_events", nil).Config.MaxBytes; size != 2000<<20 {
		t.Errorf("joining instances left the events %d bytes", size)
	}
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r.c")
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	send(t, conn, "streamd.samples.r.c", windows(t, 3))
	for i := range 10 {
		sendEvents(t, conn, quake(fmt.Sprint(i), time.Duration(20-i)*time.Hour, 5))
	}
	forecasts.Count(10)
	owner := statuses.Find("a status", func(s wire.LabStatus) bool { return s.Windows == 3 }).Instance
	if len(predictions.Count(3)) != 3 || len(forecasts.All()) != 10 {
		t.Fatalf("got %d predictions and %d forecasts, want 3 and 10", len(predictions.All()), len(forecasts.All()))
	}

	must(t, instances[owner].Close())
	window := windows(t, 1)
	natstest.Eventually(t, "the standby to take the rig", func() bool {
		must(t, conn.Publish("streamd.samples.r.c", window))
		return len(predictions.All()) > 3
	})
	if owner != "a" { // which started first, and so has the region
		must(t, instances["a"].Close())
		join("c", "")
	}
	sendEvents(t, conn, quake("after", time.Hour, 5))
	if p := forecasts.Find("the standby's forecast", isAbout("after")); p.Events != 11 || len(forecasts.All()) != 11 {
		t.Errorf("after the handover: %d events and %d forecasts, want 11 of each", p.Events, len(forecasts.All()))
	}
}
