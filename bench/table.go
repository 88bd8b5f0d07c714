//go:build linux

package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

const absent = "–"

type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) print(w io.Writer, header ...string) {
	if len(t) == 0 {
		return
	}
	fmt.Fprintf(w, "\n| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, cells := range t {
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
}

func (b *bench) print(w io.Writer) {
	b.versus.print(w, "work", "streamd", "peer", "ratio")
	b.costs.print(w, "cost", "measured")
	b.growth.print(w, "job", "usual size", "time", "at ten times", "growth", "peak memory")
}

// compare adds a row with the two times and their ratio. Times are in seconds; the peer's may be NaN.
func (b *bench) compare(work string, ours float64, peer string, theirs float64) {
	b.versus.add(work, duration(ours), peer+": "+duration(theirs), times(theirs/ours))
}

// figures rounds to three significant figures, or to a whole number.
func figures(x float64) string {
	if math.IsNaN(x) {
		return absent
	}
	decimals := 2 - math.Floor(math.Log10(max(math.Abs(x), 0.1)))
	return strconv.FormatFloat(x, 'f', max(int(decimals), 0), 64)
}

func times(ratio float64) string {
	if math.IsNaN(ratio) {
		return absent
	}
	return figures(ratio) + "×"
}

func duration(seconds float64) string {
	if math.IsNaN(seconds) {
		return absent
	}
	units := []string{"s", "ms", "µs", "ns"}
	for seconds < 1 && len(units) > 1 {
		seconds, units = seconds*1000, units[1:]
	}
	return figures(seconds) + " " + units[0]
}
