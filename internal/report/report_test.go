package report

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"html"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gonum.org/v1/plot/plotter"
)

// gallery has every kind of chart, with n simulated points in each series.
func gallery(text string, n int) *Page {
	r := rand.New(rand.NewPCG(1, 2))
	var x, days, truth, guess, low, high, chance []float64
	for i := range n {
		t := 60 * float64(i) / float64(n)
		left := 12 - math.Mod(t, 12)
		g := 0.7*left + 1.5 + math.Sin(t) + 0.3*r.NormFloat64()
		x, days, truth = append(x, t), append(days, 14000+t*60), append(truth, left)
		guess, low, high = append(guess, g), append(low, g-2), append(high, g+2)
		chance = append(chance, 0.002+0.5*math.Exp(left-12))
	}
	spectrum := make([][]float64, 128)
	for band := range spectrum {
		for frame := range 293 {
			spectrum[band] = append(spectrum[band], 40*math.Exp(-math.Hypot(float64(band-30)/25, float64(frame-90)/20))+3*r.NormFloat64())
		}
	}
	p := NewPage(text, text)
	p.Facts(Fact{text, "1.92 s"}, Fact{"Cycles", text})
	p.Section(text)
	p.Text(text)
	p.Note(text)
	p.Table(Table{Title: text, Caption: text, Header: []string{text, "error"}, Highlight: text,
		Rows: [][]string{{"constant", Interval(3.02, 2.5, 3.6, 2)}, {text, "1.92"}, {}}})
	p.Charts(NewChart(text, Axis{Label: text}, Axis{Label: "seconds"}).
		Band("80% interval", x, low, high).Line(text, x, guess).Guide("truth", x, truth))
	p.Charts(NewChart("Over time", Axis{Time: true}, Axis{Label: "probability", Log: true}).
		Line("forecast", days, chance).Events("M5+", 14720, 15440, 16160))
	p.Charts(
		NewChart("Scatter", Axis{Label: "true"}, Axis{Label: "predicted"}).Scatter("windows", truth, guess).Guide("", []float64{0, 12}, []float64{0, 12}),
		NewChart("Curves", Axis{Label: "round"}, Axis{Min: 0, Max: 1}).Line("training", nil, []float64{2, .6, .4, .3}).Scatter("validation", nil, []float64{.9, .7, .6, .65}),
		NewBars("Bars", "gain", []string{text, "std", `change_quantiles__f_agg_"mean"__isabs_False__qh_0.2__ql_0.0`}, []float64{3, 12, 7}),
		NewHeatMap("Heat", Axis{Label: "ms", Max: 37.5}, Axis{Label: "band"}, text, spectrum))
	return p
}

// write returns the page, and the text in each chart after checking that it is sound XML.
func write(t *testing.T, p *Page) (page string, labels [][]string) {
	t.Helper()
	var b strings.Builder
	if err := p.Write(&b); err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`src="data:image/svg[^,]*,([^"]*)"`).FindAllStringSubmatch(b.String(), -1) {
		svg, err := base64.StdEncoding.DecodeString(html.UnescapeString(match[1]))
		if err != nil || regexp.MustCompile(`[ML,"][-+]?(NaN|Inf)`).Match(svg) {
			t.Fatalf("a bad image (%v): %.2000s", err, svg)
		}
		var texts []string
		for d := xml.NewDecoder(bytes.NewReader(svg)); ; {
			token, err := d.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			if text, ok := token.(xml.CharData); ok {
				texts = append(texts, string(text))
			}
		}
		labels = append(labels, texts)
	}
	return b.String(), labels
}

func TestUsersTextStaysText(t *testing.T) {
	const text = `"><b x='1'>&amp;`
	page, labels := write(t, gallery(text+"\x00", 50))
	if strings.Contains(page, "<b ") || strings.Count(html.UnescapeString(page), text) != 16 {
		t.Errorf("the text appears %d times, or as markup", strings.Count(html.UnescapeString(page), text))
	}
	for _, chart := range []int{0, 4, 5} {
		if !slices.Contains(labels[chart], text+" ") {
			t.Errorf("chart %d has the labels %q", chart, labels[chart])
		}
	}
}

func TestPagesStaySmallAndSelfContained(t *testing.T) {
	page, labels := write(t, gallery("Simulated", 100_000))
	if len(page) > 600_000 || len(labels) != 6 || strings.Contains(page, "http:") || strings.Contains(page, "https:") {
		t.Errorf("%d bytes and %d charts, or a link out", len(page), len(labels))
	}
}

func TestTermsAreExplainedOnceWhereTheyFirstStand(t *testing.T) {
	p := NewPage("", "", Term{"AUC", "first meaning"}, Term{"stack", "second meaning"}, Term{"unused", "third meaning"})
	p.Facts(Fact{"Stack", "1"})
	p.Table(Table{Header: []string{"predictor", "AUC"}, Rows: [][]string{{"stack", "0.5"}}})
	page, _ := write(t, p)
	if got := regexp.MustCompile(`<table|\w+ meaning`).FindAllString(page, -1); !slices.Equal(got, []string{"second meaning", "<table", "first meaning"}) {
		t.Errorf("the page has %q", got)
	}
}

func TestOddDataStillDraws(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	p := NewPage("", "")
	odd := [][]float64{nil, {0}, {5, 5}, {nan, nan}, {1, nan, 2, inf, -inf, -3}, {-1e308, 1e308}, {1e-320, 0}, {1e15, 1e15 + 1}, {-9e99, 9e99}}
	for _, v := range odd {
		for _, a := range []Axis{{}, {Log: true}, {Time: true}, {Log: true, Min: -1, Max: 2}, {Min: 1, Max: 2}} {
			p.Charts(NewChart("", a, a).Line("a", v, v).Scatter("b", v, v).Band("c", v, v, v).Events("d", v...).Guide("e", nil, v))
		}
		p.Charts(NewBars("", "", make([]string, len(v)), v), NewHeatMap("", Axis{}, Axis{}, "", [][]float64{v, nil}))
	}
	if _, labels := write(t, p); len(labels) != 7*len(odd) {
		t.Errorf("%d charts were drawn", len(labels))
	}
}

func TestThinningKeepsSpikes(t *testing.T) {
	points := make(plotter.XYs, 10_000)
	for i := range points {
		points[i].X = float64(i) / 100
	}
	points[1234].Y, points[1235].Y = 9, -9
	kept := thin(points, func(at plotter.XY) float64 { return math.Floor(at.X) })
	if at := slices.Index(kept, points[1234]); len(kept) > 200 || at < 0 || kept[at+1] != points[1235] {
		t.Errorf("kept %v", kept)
	}
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		axis   Axis
		lo, hi float64
		want   string
	}{
		{Axis{}, 0, 1, "0|0.2|0.4|0.6|0.8|1"},
		{Axis{}, -0.31, 0.11, "-0.3|-0.2|-0.1|0|0.1"},
		{Axis{}, 1.015, 1.06, "1.02|1.03|1.04|1.05|1.06"},
		{Axis{}, 0, 1e5, "0|20000|40000|60000|80000|100000"},
		{Axis{Log: true}, 0.0009, 20, "0.001|0.01|0.1|1|10"},
		{Axis{Log: true}, 1, 30, "5|10|15|20|25|30"},
		{Axis{Time: true}, 3000, 18000, "1980|1990|2000|2010"},
		{Axis{Time: true}, 0, 20, "1970-01-01|1970-01-06|1970-01-11|1970-01-16|1970-01-21"},
		{Axis{Time: true}, 0.1, 1.9, "1970-01-01 12:00|1970-01-02 00:00|1970-01-02 12:00"},
		{Axis{Time: true}, -135150, -98000, "1600|1620|1640|1660|1680|1700"},
	} {
		var labels []string
		for _, tick := range c.axis.ticker(c.lo, c.hi, maxTicks).Ticks(c.lo, c.hi) {
			if !tick.IsMinor() && tick.Value >= c.lo && tick.Value <= c.hi {
				labels = append(labels, tick.Label)
			}
		}
		if got := strings.Join(labels, "|"); got != c.want {
			t.Errorf("%v to %v: got %s, want %s", c.lo, c.hi, got, c.want)
		}
	}
}

func TestBarsShowTheGreatest(t *testing.T) {
	names, values := strings.Split("abcdefghijklmnopqrstuvwxyz", ""), make([]float64, 26)
	for i := range values {
		values[i] = float64(i)
	}
	c := NewBars("", "", names, values)
	if !slices.Equal(c.rows, names[6:]) || !slices.Equal(c.series[0].x, values[6:]) {
		t.Errorf("rows %v, bars %+v", c.rows, c.series)
	}
}

func TestAPageOfTheFirstReleaseIsRecognised(t *testing.T) {
	const head = "<title>Time to failure: biax</title>\n<style>\n"
	if !IsPage([]byte(head+":root { --ink: #1f2933; --soft: #5b6773; --rule: #dfe4ea; --accent: #0072b2; }\n")) || IsPage([]byte(head)) {
		t.Error("it must be known by its style, and not by its title")
	}
}

func TestSave(t *testing.T) {
	path, err := NewPage("Saved", "").Save(filepath.Join(t.TempDir(), "new"))
	if page, _ := os.ReadFile(path); err != nil || !bytes.Contains(page, []byte("<h1>Saved</h1>")) || !IsPage(page) {
		t.Fatalf("%s holds %q (%v)", path, page, err)
	}
	if _, err := NewPage("", "").Save(path); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("saving under a file gave %v", err)
	}
}

func TestProgressOffATerminalIsAFewLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := NewProgress(&out, "folds\x1b", 30)
		for range 25 {
			time.Sleep(time.Second)
			p.Add(1)
		}
		var running sync.WaitGroup
		for range 9 {
			running.Go(func() { p.Add(1) })
		}
		running.Wait()
		p.Done()
		p.Done()
		if want := "folds : 10 of 30 in 10.0 s\nfolds : 20 of 30 in 20.0 s\nfolds : 30 of 30 in 25.0 s\n"; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func TestProgressBarGivesWayToItsLastLine(t *testing.T) {
	for _, total := range []int{0, 4} {
		var out strings.Builder
		p := NewProgress(&out, "folds", total)
		p.bar = newBar(&out, "folds", total)
		p.Add(2)
		p.Done()
		if !regexp.MustCompile(`folds.*\r +\rfolds: 2.* s\n$`).MatchString(out.String()) {
			t.Errorf("got %q", out.String())
		}
	}
}
