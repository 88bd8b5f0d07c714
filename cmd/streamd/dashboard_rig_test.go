//go:build unix

package main

import (
	"encoding/binary"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

const windowBytes = 2 * dsp.WindowSize

// sender is a channel that sends whole windows, dated from the start of 2020.
type sender struct {
	t       *testing.T
	site    *site
	subject string
	next    int // the number of the next window; adding to it loses some
}

func (c *sender) send(window []byte, headers ...string) {
	c.t.Helper()
	at := dayOf(2020, time.January, 1).Add(time.Duration(c.next) * 37500 * time.Microsecond)
	natstest.Ask[wire.Ack](c.t, c.site.conn, c.subject, window, append(headers,
		"Streamd-Index", fmt.Sprint(c.next*dsp.WindowSize), "Streamd-Ordered", "true", "Streamd-Time", at.Format(time.RFC3339Nano))...)
	c.next++
}

func (c *sender) sendAll(samples []byte) {
	c.t.Helper()
	for ; len(samples) > 0; samples = samples[windowBytes:] {
		c.send(samples[:windowBytes])
	}
}

func (s *site) showsARigOfInputsLearning(t *testing.T) {
	mustRun(t, append([]string{"replay", "lab", "--rig=inputs", "--channel=c", "--speed=0", "--nats", s.daemon.natsURL}, simulatedInputs(t, 1, 60)...)...)
	b := s.open(t, "lab.inputs.c")
	b.awaitText(".grounds", `learned from \d+ cycles of this rig\. Its recent error is [\d.]+ s, .* a clock`)
	b.awaitValues(".errors", `Cycle \d+, to [\d.]+ s countdown's error [\d.]+ s clock's error [\d.]+ s`)
	b.awaitValues(".stress", `from the signal [\d.]+ measured [\d.]+`)
	b.awaitValues(".panel.inputs", `level [\d.]+`)
	b.awaitNoText(".waveform, .mel", "")

	b.choose(".stress select", "10 s")
	b.awaitValues(".main", `^(49|50)\.\d\d s predicted.*\n59\.9\d s`)
	b.choose(".main select", "all")
	b.awaitValues(".main", `^0\.\d\d s [^\n]*learning.*failure.*\n59\.9\d s`)

	b.awaitPhoneFit()
	b.do(chromedp.Reload()) // which forgets the pointer
	b.awaitDrawn(".main", 1)
	b.meanwhile = func() { b.tap(".main .chart") }
	b.awaitText(".values", `^2\d\.\d\d spredicted`)
}

func (s *site) tellsARigOfVoltsWhatToSend(t *testing.T) {
	counts, volts := make([]int16, dsp.WindowSize), make([]float32, dsp.WindowSize)
	_, err := binary.Decode(simulatedSamples(t, 1), binary.LittleEndian, counts)
	check(t, err)
	for i, count := range counts {
		volts[i] = float32(count) / 1000
	}
	data, _ := ingest.Encode(volts)
	rig := sender{t: t, site: s, subject: "streamd.samples.volts.c"}
	b := s.open(t, "lab.volts.c")
	b.meanwhile = func() { rig.send(data, "Streamd-Format", "float32le") }
	b.awaitText(".teaching", `unlike any that the model knows.*streamd\.failures\.volts.*streamd\.stress\.volts`)
	b.awaitValues(".waveform", `raw, centred −0\.0\d+ to 0\.0\d+`)
	b.await("the waveform to fill its axis", `((canvas) => {
		const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", {willReadFrequently: true});
		copy.drawImage(canvas, 0, 0);
		const rows = Array.from({length: canvas.height}, (_, y) => copy.getImageData(80, y, canvas.width - 120, 1).data);
		return rows.filter((row) => row.some((value, i) => i % 4 === 0 && row[i+3] > 200 && value < 190)).length > canvas.height / 4;
	})(document.querySelector(".waveform canvas"))`)
	b.choose(".waveform select", "loudest 10%")
	b.awaitValues(".waveform", `^(?!0 ms.*37\.5 ms)[\d.]+ ms`)
	b.awaitValues(".mel", `peak at \d+ kHz −\d[\d.]* dB`)

	unlabelled := sender{t: t, site: s, subject: "streamd.samples.unlabelled.c"}
	b = s.open(t, "lab.unlabelled.c")
	b.meanwhile = func() { unlabelled.send(data[:windowBytes]) }
	b.awaitText(".teaching h2", "look like floats.*Streamd-Format")
}

func (s *site) showsAFastReplay(t *testing.T) {
	file := simulatedLabFile(t, "run.srec", "--cycles=2", "--cycle-length=1.5")
	mustRun(t, "replay", "lab", file, "--rig=fast", "--channel=c", "--speed=4", "--nats", s.daemon.natsURL)
	b := s.open(t, "lab.fast.c")
	b.awaitValues(".main", `failure.*truth [\d.]+ s.*failure`)
	b.awaitText("#last-alert", `^Last alert: fast / c, \d+ (s|min) ago`)

	// The daemon draws only some of the windows that come this fast.
	rig, window := sender{t: t, site: s, subject: "streamd.samples.faster.c"}, simulatedSamples(t, 1)
	b = s.open(t, "lab.faster.c&windows=100")
	b.meanwhile = func() {
		for range 40 {
			rig.send(window)
		}
	}
	const unstriped = `^(?!.*nothing)(?:[^\n]* dB\n){50}`
	b.awaitValues(".mel", unstriped)
	b.meanwhile = nil
	b.click("#theme")
	b.do(chromedp.Reload())
	b.awaitValues(".mel", `(?:[^\n]* dB\n){50}`)
}

func (s *site) showsFaultsAndOddNamesAsText(t *testing.T) {
	const rig, channel = `<b/id="rig"`, `a/b?c#d%&'<i`
	c, window := sender{t: t, site: s, subject: wire.DefaultPrefix.Samples(rig, channel)}, simulatedSamples(t, 1)
	b := s.open(t, "")
	b.meanwhile = func() { c.send(window) }
	b.awaitText(".rig h2", "^"+rig+"$")
	b.click(fmt.Sprintf(`.tile[href*=%q]`, url.QueryEscape(rig)))
	b.awaitText(".waveform:not(.old)", "Newest window")

	// Half of each window is lost.
	b.meanwhile = func() { c.send(window[:windowBytes/2]) }
	b.await("an old waveform to say so", shows(".summary .badge", "gap")+" && "+shows(".waveform.old", "Last whole window, .* ago"))
	b.meanwhile = nil
	c.send(window, "Streamd-Format", "<u>odd</u>")
	b.awaitText(".notes", "never came")
	b.awaitText(".notes", "<u>odd</u>")
	b.awaitText(".stopped .summary", "○ stale.*—s")
	b.await("names to stay text", fmt.Sprintf(`document.querySelector("h1").textContent === %q && !document.querySelector("b, i, u, #rig")`, channel))
}

func (s *site) remembersThroughAnOutage(t *testing.T) {
	rig, samples := sender{t: t, site: s, subject: "streamd.samples.outage.c"}, simulatedSamples(t, 30)
	rig.sendAll(samples)
	natstest.Ask[wire.Ack](t, s.conn, "streamd.failures.outage", fmt.Appendf(nil, `{"index":%d}`, 25*dsp.WindowSize))
	rig.sendAll(make([]byte, 20*windowBytes))
	const before = `predicted [\d.]+ s.*failure.*flat`

	b := s.open(t, "lab.outage.c&seconds=10")
	b.awaitValues(".main", before)
	b.click("#trail a")
	b.awaitText(".alerts li", `Raised: outage / c, [\d.]+ s to go \(data's time: 2020-01-01 00:00:00`)
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.awaitText(".notes", "stuck")

	// The daemon saves about once a second, one record after another. So by the third, all of the above is on its disk.
	saved, err := s.conn.SubscribeSync("streamd.store.charts.lab.outage.c")
	check(t, err)
	for range 3 {
		rig.send(make([]byte, windowBytes))
		_, err := saved.NextMsg(natstest.Patience)
		check(t, err)
	}
	b.outage.Store(true)
	s.daemon.kill()
	b.awaitText("#link", "reconnecting")
	b.awaitText(".offline .summary .reading", "^—")
	s.start()
	b.awaitText("#link", "● connected")
	b.awaitValues(".either .main", before) // though the new daemon has not heard of the channel
	rig.next += 100
	rig.sendAll(samples)
	b.awaitValues(".main", before+`.*daemon down.*predicted`)
	b.awaitText(".notes", "stuck")
	b.click("#trail a")
	b.awaitText(".alerts li", "Raised: outage / c")
}
