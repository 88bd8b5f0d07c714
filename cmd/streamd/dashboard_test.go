//go:build unix

package main

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func TestDashboardShowsTheDemoAndSurvivesARestart(t *testing.T) {
	b, address := openBrowser(t), freeAddress(t)
	demo := demoProcess(t, t.TempDir(), address, "--channels=2")
	b.visit(demo.httpURL)
	b.awaitDrawn(".tile", 4)
	b.awaitText(".rig .tag", "simulated")
	b.awaitText(".rig .reading", `^\d+\.\ds$`)

	b.click(".regions .tile")
	b.awaitDrawn(".region", 4)
	b.awaitText(".caveat", "not a public warning")
	b.awaitText(".summary", `Held-out skill[+−]0\.\d+`)
	b.awaitText(".horizons td", `\d%`)
	b.awaitText(".drivers li", `\w`)

	b.click("#trail a")
	b.click(".rig .tile")
	b.awaitDrawn(".channel", 4)
	b.awaitText(".summary", `Truth\d+\.\d s`)
	b.click("#theme")
	b.awaitDrawn(".channel", 4)

	b.outage.Store(true)
	demo.kill()
	b.awaitText("#link", "reconnecting")
	b.awaitText(".summary .reading", "^—")
	restarted := demoProcess(t, t.TempDir(), address, "--channels=2")
	status := natstest.Collect[wire.LabStatus](t, natstest.Connect(t, restarted.natsURL), "streamd.status.lab.>").Count(1)[0]
	b.awaitText(".summary", "Instance"+status.Instance)
	b.awaitText("#link", "live")
	b.outage.Store(false)
	b.awaitDrawn(".channel", 4)

	check(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(360, 740)))
	b.await("the page to fit a phone", "innerWidth === 360 && document.documentElement.scrollWidth <= 360")
	b.visit("about:blank")
}

func TestDashboardShowsNoWaveformForInputs(t *testing.T) {
	b := openBrowser(t)
	daemon, conn := serveEmbedded(t, t.TempDir())
	natstest.Ask[wire.Ack](t, conn, "streamd.inputs.r.c", []byte(`[{"time":1,"a":2},{"time":2,"a":3}]`))
	b.visit(daemon.httpURL + "/#stream=lab.r.c")
	b.await("only the charts of predictions to show",
		`[".main", ".models", ".waveform", ".mel"].map((name) => document.querySelector(name)?.checkVisibility()).join() === "true,true,false,false"`)
	b.visit("about:blank")
}

func TestDashboardShowsEmptinessFaultsAndOddNamesAsText(t *testing.T) {
	b := openBrowser(t)
	daemon, conn := serveEmbedded(t, t.TempDir())
	b.visit(daemon.httpURL)
	b.awaitText(".empty", "streamd replay lab")
	b.click(".regions .tile")
	b.awaitText(".empty", "streamd replay catalog events.csv --feed chile")
	b.click("#trail a")

	const rig, channel = `<b/id="rig"`, `a/b?c#d%&'<i`
	subject, samples := wire.DefaultPrefix.Samples(rig, channel), simulatedSamples(t, 40)
	send := func(window, index int, headers ...string) {
		chunk := samples[2*window*dsp.WindowSize:][:2*dsp.WindowSize]
		natstest.Ask[wire.Ack](t, conn, subject, chunk, append(headers, "Streamd-Index", fmt.Sprint(index*dsp.WindowSize),
			"Streamd-Ordered", "true", "Streamd-Time", fmt.Sprintf("2020-01-01T00:00:%07.4fZ", 0.0375*float64(index)))...)
	}
	for window := range 39 {
		send(window, window)
	}
	send(39, 42)
	send(0, 43, "Streamd-Format", "<u>odd</u>")

	b.awaitText(".rig h2", "^"+rig+"$")
	b.click(".rig .tile")
	b.awaitDrawn(".channel .main", 1) // from the history alone
	b.awaitText(".notes", "450,000 samples never came")
	b.awaitText(".notes", "1 rejected: .*<u>odd</u>")
	b.awaitText(".summary .badge", "stale")
	b.awaitText(".summary .reading", "^—")
	b.await("names to stay text", fmt.Sprintf(
		`document.querySelector("h1").textContent === %q && !document.querySelector("b, i, u, #rig")`, channel))
	b.visit("about:blank")
}
