//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/internal/testenv/natstest"
)

// browser is a window of headless Chromium. Anything in its console fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
	// outage excuses Chromium's own notes of failed connections, once a test has stopped the server.
	outage atomic.Bool
	// meanwhile, if set, runs between two looks at the page. It keeps up a state that would soon pass.
	meanwhile func()
}

// startChromium runs a browser until the test ends, for its subtests to open windows in.
func startChromium(t *testing.T) context.Context {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped: starts a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WSURLReadTimeout(natstest.Patience), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("process-per-site", true),        // starting a process for each window is most of a test's time
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium will not start as root with its sandbox
	)
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	chromium, closeFirst := chromedp.NewContext(allocator)
	t.Cleanup(closeFirst)
	check(t, chromedp.Do(chromium, chromedp.Navigate("about:blank")))
	return chromium
}

func openWindow(chromium context.Context, t *testing.T, url string) *browser {
	t.Helper()
	ctx, closeWindow := chromedp.NewContext(chromium, chromedp.WithNewWindow(true))
	b := &browser{t: t, ctx: ctx}

	var reading sync.WaitGroup
	console := chromedp.Console(ctx)
	reading.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			if message.Source != "network" || !b.outage.Load() {
				t.Errorf("console: %v", message)
			}
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string](`document.body.innerText + "\n" + (globalThis.swept ?? "")`))
			t.Logf("the page reads:\n%s", text)
		}
		b.outage.Store(true)
		closeWindow()
		reading.Wait()
	})
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url))
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, actions...))
}

// await runs a JavaScript expression until it is true.
func (b *browser) await(what, expression string) {
	b.t.Helper()
	natstest.Eventually(b.t, what, func() bool {
		if b.meanwhile != nil {
			b.meanwhile()
		}
		done, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		check(b.t, err)
		if !done {
			time.Sleep(100 * time.Millisecond) // the page changes no faster
		}
		return done
	})
}

// shows is an expression: whether a visible element that the selector finds has text that matches a pattern.
func shows(selector, pattern string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && new RegExp(%q).test(e.textContent.replaceAll(/\\s/g, ' ')))", selector, pattern)
}

func (b *browser) awaitText(selector, pattern string) {
	b.t.Helper()
	b.await(selector+" to show "+pattern, shows(selector, pattern))
}

func (b *browser) awaitNoText(selector, pattern string) {
	b.t.Helper()
	b.await(selector+" not to show "+pattern, "!"+shows(selector, pattern))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.await(selector, fmt.Sprintf("((e) => e && (e.click(), true))(document.querySelector(%q))", selector))
}

// choose picks from a menu by the words that it shows.
func (b *browser) choose(menu, words string) {
	b.t.Helper()
	b.await(menu+" to offer "+words, fmt.Sprintf(`((option) => option && (option.selected = true, option.parentNode.dispatchEvent(new Event("change"))))(
		[...document.querySelectorAll(%q)].find((option) => option.text === %q))`, menu+" option", words))
}

// awaitValues moves a pointer across the middle of a chart, until what it reads there matches a pattern.
// Each reading is a line, and a line that repeats the one before is left out.
func (b *browser) awaitValues(chart, pattern string) {
	b.t.Helper()
	b.await(chart+" to read "+pattern, fmt.Sprintf(`((chart) => {
		if (!chart) return false;
		chart.scrollIntoView({block: "center"});
		const {left, right, top, bottom} = chart.getBoundingClientRect(), box = document.querySelector(".values"), lines = [];
		for (let clientX = left + 1; clientX < right; clientX += 4) {
			dispatchEvent(new PointerEvent("pointermove", {clientX, clientY: (top + bottom) / 2}));
			const line = box.hidden ? "nothing" : box.innerText.replaceAll(/\s+/g, " ");
			if (line !== lines.at(-1)) lines.push(line);
		}
		return new RegExp(%q, "s").test(globalThis.swept = lines.join("\n"));
	})(document.querySelector(%q))`, pattern, chart+" .readable"))
}

// awaitPhoneFit makes the window a phone's, and waits until nothing sticks out of it.
func (b *browser) awaitPhoneFit() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(390, 740, chromedp.EmulateTouch))
	b.await("the page to fit a phone", "innerWidth === 390 && document.documentElement.scrollWidth <= 390")
}

// awaitDrawn waits until there are so many canvases, each with data drawn in several columns of pixels.
// Axes, grids and labels are grey, so only data has a strong colour.
func (b *browser) awaitDrawn(selector string, canvases int) {
	b.t.Helper()
	b.await(fmt.Sprintf("%d charts in %s to fill", canvases, selector), fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((canvas) => {
		if (!canvas.checkVisibility() || canvas.width * canvas.height === 0) return false;
		const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", {willReadFrequently: true});
		copy.drawImage(canvas, 0, 0);
		const {data} = copy.getImageData(0, 0, canvas.width, canvas.height), columns = new Set();
		for (let i = 0; i < data.length; i += 4) {
			const [r, g, b] = [data[i], data[i+1], data[i+2]];
			if (data[i+3] > 200 && Math.max(r, g, b) - Math.min(r, g, b) > 90) columns.add(i / 4 %% canvas.width);
		}
		return columns.size >= 8;
	}).length === %d`, selector+" canvas", canvases))
}

// setHidden tells the page what the browser would if its tab were covered or uncovered.
func (b *browser) setHidden(hidden bool) {
	b.t.Helper()
	b.await("the page to be told", fmt.Sprintf(
		`Object.defineProperty(document, "hidden", {value: %t, configurable: true}).dispatchEvent(new Event("visibilitychange"))`, hidden))
}

// tap touches the middle of an element with a real finger's events.
func (b *browser) tap(selector string) {
	b.t.Helper()
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`((e) => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector)))
	check(b.t, err)
	b.do(chromedp.TapXY(at[0], at[1]))
}
