//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/internal/testenv/natstest"
)

// The test binary becomes another program when this variable names one.
const programVariable = "TEST_PROGRAM"

func TestMain(m *testing.M) {
	switch os.Getenv(programVariable) {
	case "streamd":
		main()
	case "nats-server":
		options, err := server.ProcessConfigFile(os.Args[1])
		if err != nil {
			server.PrintAndDie(err.Error())
		}
		s, err := server.NewServer(options)
		if err != nil {
			server.PrintAndDie(err.Error())
		}
		s.ConfigureLogger()
		s.Start()
		s.WaitForShutdown()
	default:
		m.Run()
	}
}

// process is a real program, killed when the test ends.
type process struct {
	t       *testing.T
	command *exec.Cmd
	logPath string
	exited  chan struct{}

	natsURL, httpURL string
}

func spawn(t *testing.T, program string, env []string, args ...string) *process {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped: starts real processes")
	}
	self, err := os.Executable()
	check(t, err)
	p := &process{t: t, command: exec.Command(self, args...), logPath: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.logPath)
	check(t, err)
	defer log.Close()
	p.command.Env = append(append(os.Environ(), programVariable+"="+program), env...)
	p.command.Stdout, p.command.Stderr = log, log
	check(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // its state holds the outcome
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("%s %v:\n%s", program, args, p.log())
		}
	})
	return p
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

func (p *process) signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

// awaitLog returns the first line of the log that holds text.
func (p *process) awaitLog(text string) (found string) {
	p.t.Helper()
	natstest.Eventually(p.t, fmt.Sprintf("%q in the log", text), func() bool {
		gone := false
		select {
		case <-p.exited:
			gone = true
		default:
		}
		for found = range strings.Lines(p.log()) {
			if strings.Contains(found, text) && strings.HasSuffix(found, "\n") {
				return true
			}
		}
		if gone {
			p.t.Fatalf("the process ended before it logged %q", text)
		}
		return false
	})
	return found
}

// serveProcess starts a daemon on free ports and waits until it takes input.
func serveProcess(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	p := spawn(t, "streamd", append([]string{"STREAMD_HTTP=127.0.0.1:0"}, env...), append([]string{"serve"}, args...)...)
	var addresses struct{ NATS, HTTP string }
	check(t, json.Unmarshal([]byte(p.awaitLog(`"serving"`)), &addresses))
	p.natsURL, p.httpURL = addresses.NATS, addresses.HTTP
	return p
}

func serveEmbedded(t *testing.T, data string, args ...string) (*process, *nats.Conn) {
	t.Helper()
	p := serveProcess(t, nil, append([]string{"--listen=127.0.0.1:0", "--data", data}, args...)...)
	return p, natstest.Connect(t, p.natsURL, nats.NoReconnect())
}

func (p *process) page(path string) string {
	p.t.Helper()
	response, err := http.Get(p.httpURL + path)
	check(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(p.t, err)
	return string(text)
}

func (p *process) awaitReady() {
	p.t.Helper()
	natstest.Eventually(p.t, "readiness", func() bool { return p.page("/readyz") == "ok\n" })
}

const composeToken = "loopback-only"

// natsNode is a server run from the files that docker-compose.yml mounts.
type natsNode struct {
	*process
	address, file string
	env           []string
}

func newNATSNode(t *testing.T, file string, env ...string) *natsNode {
	t.Helper()
	address := freeAddress(t)
	return &natsNode{address: address, file: filepath.Join(testenv.Root(), "configs", "nats", file), env: append(env,
		fmt.Sprintf("NATS_LISTEN=%q", address), fmt.Sprintf("NATS_STORE=%q", t.TempDir()), "NATS_TOKEN="+composeToken,
	)}
}

func (n *natsNode) start(t *testing.T) {
	t.Helper()
	n.process = spawn(t, "nats-server", n.env, n.file)
	n.awaitLog("Server is ready")
}

// serveAsInCompose joins the servers at urls with the settings of docker-compose.yml.
func serveAsInCompose(t *testing.T, urls, instance string) *process {
	t.Helper()
	return serveProcess(t, []string{"STREAMD_NATS=" + urls, "STREAMD_TOKEN=" + composeToken, "STREAMD_INSTANCE=" + instance},
		"--config", filepath.Join(testenv.Root(), "configs", "compose", "streamd.yaml"))
}

func freeAddress(t *testing.T) string { return fmt.Sprint("127.0.0.1:", natstest.FreePort(t)) }
