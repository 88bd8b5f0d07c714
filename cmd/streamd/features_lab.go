package main

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/wire"
)

type featuresLabCmd struct {
	Files []string `arg:"" name:"file" help:"Recordings, or directories of them; - is standard input."`
	Set   string   `default:"all" enum:"paper,core,all" help:"Which features: paper (its 33), core (the contest winners' four and std) or all."`
	Scale float64  `default:"1" help:"Multiplies the samples first. 0 fits one for each channel, as training does."`

	denoiseFlags
	labelFlags
}

func (c *featuresLabCmd) Run(a *app) error {
	names, err := dsp.FeatureSet(c.Set)
	if err != nil {
		return err
	}
	series, err := c.load(a, c.Files, func(config *scan.Config) {
		config.Settings, config.Scale = c.settings(), c.Scale
		config.Features = func([]string) ([]string, error) { return names, nil }
	}, nil)
	if err != nil {
		return err
	}
	table := featureTable{
		dated:    anyWindow(series, func(w scan.Window) bool { return w.Dated }) || !c.Start.IsZero(),
		labelled: anyWindow(series, func(w scan.Window) bool { return !math.IsNaN(w.TTF) }),
	}
	out := bufio.NewWriterSize(a.stdout, 256<<10)
	out.WriteString(table.header(names)) //nolint:errcheck // Flush returns the first error
	var line []byte
	for _, s := range series {
		for i := range s.Windows {
			if w := &s.Windows[i]; w.Result.FitsTable() {
				line = table.appendRow(line[:0], w)
				out.Write(line) //nolint:errcheck // as above
			}
		}
		noteLeftOut(a, s)
	}
	return out.Flush()
}

func anyWindow(series []*scan.Series, test func(scan.Window) bool) bool {
	return slices.ContainsFunc(series, func(s *scan.Series) bool { return slices.ContainsFunc(s.Windows, test) })
}

// noteLeftOut names the windows that have no row, other than those before a run's first whole one.
func noteLeftOut(a *app, s *scan.Series) {
	var first *scan.Window
	count := 0
	for i := range s.Windows {
		if w := &s.Windows[i]; !w.Result.FitsTable() && w.Result.Status != wire.Warming {
			first = cmp.Or(first, w)
			count++
		}
	}
	if count > 0 {
		fmt.Fprintf(a.stderr, "%s: %d windows are left out, the first at sample %d of run %s. %s\n",
			s.Channel, count, first.Index, first.Run, first.Result.Hint)
	}
}

// featureTable writes the columns that a feature table is read back by.
type featureTable struct{ dated, labelled bool }

func (t featureTable) header(names []string) string {
	columns := []string{"channel", "run", "index", "rate", "scale"}
	if t.dated {
		columns = append(columns, "time")
	}
	if t.labelled {
		columns = append(columns, "time_to_failure")
	}
	return strings.Join(append(columns, names...), ",") + "\n"
}

func (t featureTable) appendRow(line []byte, w *scan.Window) []byte {
	line = delimited.AppendText(append(delimited.AppendText(line, w.Channel), ','), w.Run)
	line = strconv.AppendInt(append(line, ','), w.Index, 10)
	line = strconv.AppendFloat(append(line, ','), w.Rate, 'f', -1, 64)
	line = appendNumberCell(line, w.Scale)
	if t.dated {
		line = w.Time.UTC().AppendFormat(append(line, ','), time.RFC3339Nano)
	}
	if t.labelled {
		line = appendNumberCell(line, w.TTF)
	}
	for _, value := range w.Result.Features {
		line = appendNumberCell(line, value)
	}
	return append(line, '\n')
}

// appendNumberCell adds a comma and the value, or nothing after it for NaN.
func appendNumberCell(line []byte, value float64) []byte {
	if line = append(line, ','); math.IsNaN(value) {
		return line
	}
	return strconv.AppendFloat(line, value, 'g', -1, 64)
}
