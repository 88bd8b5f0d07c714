//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

const subjects = wire.DefaultPrefix

// daemon is a running `streamd serve`, and a client's connection to it.
type daemon struct {
	process      *exec.Cmd
	url, httpURL string
	conn         *nats.Conn
}

// serve starts a daemon with its embedded broker and no stored events.
func (b *bench) serve(args ...string) *daemon {
	return b.start(append(args, "--listen=127.0.0.1:0", "--data", must(os.MkdirTemp(b.dir, "data")))...)
}

func (b *bench) start(args ...string) *daemon {
	d := &daemon{process: b.command(b.streamd(), append([]string{"serve", "--http=127.0.0.1:0"}, args...)...)}
	log := must(d.process.StderrPipe())
	check(d.process.Start())
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		var entry struct{ Message, NATS, HTTP string }
		if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Message == "serving" {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the daemon
			d.url, d.httpURL, d.conn = entry.NATS, entry.HTTP, must(nats.Connect(entry.NATS, nats.NoReconnect()))
			return d
		}
	}
	panic(failure{fmt.Errorf("serve: %w\n%s", d.process.Wait(), &said)})
}

func (d *daemon) stop() {
	d.conn.Close()
	_ = d.process.Process.Kill() // it may have ended already
	_ = d.process.Wait()         // and this only says that it was killed
}

func (d *daemon) usage() usage {
	return usage{cpuSeconds(d.process.Process.Pid), peakMB(d.process.Process.Pid)}
}
