package labtrain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/wire"
)

// Page returns the scores and plots as a self-contained page.
func (r *Result) Page() *report.Page {
	manifest := r.Bundle.Lab
	page := report.NewPage("Time to failure: "+r.Bundle.Name, "Trained on: "+manifest.Data)
	for _, c := range r.Channels {
		section := func(heading string) {
			if len(r.Channels) > 1 {
				heading = c.Channel + ": " + heading
			}
			page.Section(heading)
		}
		section("Scores")
		if c.Agreement != nil {
			page.Note(fmt.Sprintf("Model-labelled by %s, from which it differs by %.3f s on held-out windows.", c.Agreement.Teacher, c.Agreement.MAE))
		} else {
			c.addScores(page)
			section("Predictions")
			page.Charts(c.timeline())
			page.Charts(c.errorByTruth(), c.errorByCycle())
		}
		section("Model")
		c.addModel(page)
		section("Signal")
		c.addSignal(page, dsp.Settings{Deviation: manifest.Deviation}, manifest.Rate)
	}
	return page
}

func (c *ChannelResult) addScores(page *report.Page) {
	var facts []report.Fact
	table := report.Table{
		Title: "Mean absolute error, seconds", Header: []string{"predictor", "all", "last 2 s"}, Highlight: trackedName,
		Caption: fmt.Sprintf("%d windows of %d cycles: %s. In brackets, 95%% intervals from resampling whole cycles.", c.Windows, c.Cycles, c.Protocol),
	}
	for _, s := range c.Predictors {
		table.Add(s.Predictor, scoreCell(s.MAE, s.Low, s.High), scoreCell(s.LateMAE, s.LateLow, s.LateHigh))
		if label, ok := map[string]string{constantName: "Constant", stackName: "One window", trackedName: "Tracked"}[s.Predictor]; ok {
			facts = append(facts, report.Fact{Label: label, Value: report.Number(s.MAE, 2) + " s"})
		}
	}
	if c.Coverage != nil {
		facts = append(facts, report.Fact{Label: "Inside the 80% interval", Value: report.Number(100**c.Coverage, 1) + "%"})
	}
	page.Facts(facts...)
	page.Table(table)
	if caveat := c.Caveat(); caveat != "" {
		page.Note(caveat)
	}
	if c.Protocol == paperProtocol {
		page.Table(*paperTable(c.LabScores))
	}
}

// scoreCell shows a dash for an error, and nothing for an interval, that was not measured.
func scoreCell(mae, low, high float64) string {
	return report.Interval(cmp.Or(mae, math.NaN()), low, cmp.Or(high, math.NaN()), 2)
}

func (c *ChannelResult) column(value func(*outcome) float64) []float64 {
	values := make([]float64, len(c.outcomes))
	for i := range c.outcomes {
		values[i] = value(&c.outcomes[i])
	}
	return values
}

func (c *ChannelResult) timeline() *report.Chart {
	var elapsed float64
	previous := -1
	// Runs are laid end to end.
	seconds := c.column(func(o *outcome) float64 {
		if o.window == previous+1 && !c.data.Windows[o.window].NewRun {
			elapsed += c.data.seconds(o.window) - c.data.seconds(previous)
		}
		previous = o.window
		return elapsed
	})
	chart := report.NewChart("Predicted against true", report.Axis{Label: "time, s"}, report.Axis{Label: "time to failure, s"})
	chart.Scatter("one window", seconds, c.column(func(o *outcome) float64 { return wire.Value(o.message.WindowTTF) }))
	if c.Coverage != nil {
		chart.Band("80% interval", seconds,
			c.column(func(o *outcome) float64 { return wire.Value(o.message.TTFLow) }),
			c.column(func(o *outcome) float64 { return wire.Value(o.message.TTFHigh) }))
		chart.Line("tracked", seconds, c.column(func(o *outcome) float64 { return wire.Value(o.message.TTF) }))
	}
	return chart.Guide("true", seconds, c.column(func(o *outcome) float64 { return o.truth }))
}

// plotted returns the predictors worth a line, the first two in the timeline's colours.
func (c *ChannelResult) plotted() (names []string) {
	for _, name := range []string{stackName, trackedName, clockName, constantName} {
		if _, ok := c.Find(name); ok {
			names = append(names, name)
		}
	}
	return names
}

func (c *ChannelResult) errorByTruth() *report.Chart {
	const bins = 20
	width := slices.Max(c.column(func(o *outcome) float64 { return o.truth })) / bins
	chart := report.NewChart("Error by time to failure", report.Axis{Label: "true time to failure, s"}, report.Axis{Label: "mean absolute error, s"})
	for _, name := range c.plotted() {
		var sums [bins]errorSum
		for _, o := range c.outcomes {
			if value, ok := o.values[name]; ok && width > 0 {
				sums[min(int(o.truth/width), bins-1)].add(errorSum{math.Abs(value - o.truth), 1})
			}
		}
		x, y := make([]float64, bins), make([]float64, bins)
		for i, s := range sums {
			x[i], y[i] = (float64(i)+0.5)*width, s.sum/s.count
		}
		chart.Line(name, x, y)
	}
	return chart
}

func (c *ChannelResult) errorByCycle() *report.Chart {
	chart := report.NewChart("Error by cycle", report.Axis{Label: "scored cycle"}, report.Axis{Label: "mean absolute error, s"})
	for _, name := range c.plotted() {
		var y []float64
		for _, s := range byCycle(c.outcomes, name, math.Inf(1)) {
			y = append(y, s.sum/s.count)
		}
		chart.Line(name, nil, y)
	}
	return chart
}

func (c *ChannelResult) addModel(page *report.Page) {
	if len(c.members) > 0 {
		loss := report.Axis{Label: "mean absolute error, s"}
		forest := report.NewChart("Learning curve: trees", report.Axis{Label: "trees"}, loss)
		net := report.NewChart("Learning curve: NN-2D", report.Axis{Label: "epoch"}, loss)
		for k, m := range c.members {
			name, trainName := fmt.Sprintf("validation, member %d", k+1), ""
			if k == len(c.members)-1 {
				trainName = "training"
			}
			forest.Line(name, nil, m.treeCurve.Valid).Guide(trainName, nil, m.treeCurve.Train)
			net.Line(name, nil, m.networkCurve.Valid).Guide(trainName, nil, m.networkCurve.Train)
		}
		page.Charts(forest, net)
	}
	forest := c.predictor.Trees
	page.Charts(report.NewBars("Feature importance in the trees", "total gain", forest.Names(), forest.Importance()))
}

func (c *ChannelResult) addSignal(page *report.Page, settings dsp.Settings, rate float64) {
	window := c.data.Example
	if window == nil {
		page.Text("A feature table holds no samples. With a recording, this section shows a window before and after denoising, and its mel spectrogram.")
		return
	}
	workspace := dsp.NewWorkspace()
	denoised, mel := make([]float32, dsp.WindowSize), make([]float32, dsp.Frames*dsp.MelBands)
	workspace.Denoise(denoised, window, settings)
	workspace.MelSpectrogram(mel, window)

	mean := dsp.Inspect(window).Mean
	milliseconds, raw, clean := make([]float64, len(window)), make([]float64, len(window)), make([]float64, len(window))
	for i, x := range window {
		milliseconds[i], raw[i], clean[i] = 1e3*float64(i)/rate, float64(x)-mean, float64(denoised[i])
	}
	bands := make([][]float64, dsp.MelBands)
	for i, decibels := range mel {
		bands[i%dsp.MelBands] = append(bands[i%dsp.MelBands], float64(decibels))
	}
	timeAxis := report.Axis{Label: "time, ms", Max: 1e3 * dsp.WindowSize / rate}
	page.Charts(
		report.NewChart("One window, raw and denoised", timeAxis, report.Axis{Label: "scaled counts"}).
			Line("raw", milliseconds, raw).Line("denoised", milliseconds, clean),
		report.NewHeatMap("Its mel spectrogram", timeAxis, report.Axis{Label: "mel band"}, "dB", bands),
	)
}
