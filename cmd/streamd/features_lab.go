package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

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
		dated:     anyWindow(series, func(w scan.Window) bool { return w.Dated }) || !c.Start.IsZero(),
		labelled:  anyWindow(series, func(w scan.Window) bool { return !math.IsNaN(w.TTF) }),
		clipped:   anyWindow(series, isClipped),
		deviation: c.Deviation,
	}
	out := delimited.NewWriter(a.stdout, table.header(names)...)
	for _, s := range series {
		for i := range s.Windows {
			if w := &s.Windows[i]; w.Result.FitsTable() {
				table.writeRow(out, w)
			}
		}
		noteLeftOut(a, s)
	}
	return out.Flush()
}

func isClipped(w scan.Window) bool { return w.Result.Status == wire.Clipped && w.Result.FitsTable() }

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

// featureTable writes the columns that package recording reads back as a feature table.
type featureTable struct {
	dated, labelled, clipped bool // whether any window is
	deviation                string
}

func (t featureTable) header(names []string) []string {
	columns := []string{"channel", "run", "index", "rate", "scale", "deviation", "clipped"}
	if t.clipped {
		columns = append(columns, "unclipped_std")
	}
	if t.dated {
		columns = append(columns, "time")
	}
	if t.labelled {
		columns = append(columns, "time_to_failure")
	}
	return append(columns, names...)
}

func (t featureTable) writeRow(out *delimited.Writer, w *scan.Window) {
	out.Text(w.Channel, w.Run).Int(w.Index).Formatted(w.Rate, 'f', -1, 64).Float(w.Scale).Text(t.deviation)
	switch {
	case isClipped(*w):
		out.Int(1).Float(w.Result.Amplitude)
	case t.clipped:
		out.Int(0).Float(math.NaN())
	default:
		out.Int(0)
	}
	if t.dated {
		out.Time(w.Time)
	}
	if t.labelled {
		out.Float(w.TTF)
	}
	out.Float(w.Result.Features...).EndRow()
}
