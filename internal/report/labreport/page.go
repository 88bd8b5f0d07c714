// Package labreport shows the scores of a time-to-failure model, as text and as a page.
package labreport

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab/labtrain"
	"github.com/labquake/streamd/wire"
)

var errorAxis = report.Axis{Label: "mean error, s", HasZero: true}

type channel struct{ *labtrain.ChannelResult }

// Page returns the scores and plots as a self-contained page.
func Page(r *labtrain.Result) *report.Page {
	manifest := r.Bundle.Lab
	page := report.NewPage("Time to failure: "+r.Bundle.Name, "Trained on: "+manifest.Data, glossary...)
	if r.Rig != nil {
		addScores(page, r.Rig)
	}
	for _, result := range r.Channels {
		c := channel{result}
		section := func(heading string) {
			if len(r.Channels) > 1 {
				heading = c.Channel + ": " + heading
			}
			page.Section(heading)
		}
		if len(r.Channels) > 1 {
			section("Scores")
		}
		if c.Agreement != nil {
			page.Note(fmt.Sprintf("Model-labelled by %s, from which it differs by %.3f s on held-out windows.", c.Agreement.Teacher, c.Agreement.MAE))
		} else {
			addScores(page, c.LabScores)
			section("Predictions")
			page.Charts(c.timeline())
			page.Charts(c.errorByTruth(), c.errorByCycle())
		}
		if c.Trees() == nil {
			continue
		}
		section("Model")
		c.addModel(page)
		section("Signal")
		c.addSignal(page, dsp.Settings{Deviation: manifest.Deviation}, manifest.Rate)
	}
	return page
}

// servedName returns the predictor that gives ttf_s.
func servedName(c *model.LabScores) string {
	for _, name := range []string{labtrain.JointName, labtrain.LearnedName} {
		if _, ok := c.Find(name); ok {
			return name
		}
	}
	return labtrain.TrackedName
}

func addScores(page *report.Page, c *model.LabScores) {
	page.Verdict(c.Verdict)
	page.Text("What was scored: " + c.Protocol + ".")
	if caveat := c.Caveat(); caveat != "" {
		page.Note(caveat)
	}
	table := report.Table{
		Title: "Mean error, in seconds", Header: []string{"predictor", "all", "last 2 s", "R²"}, Highlight: servedName(c),
		Caption: "Brackets hold 95% intervals, from resampling whole cycles.",
	}
	for _, s := range c.Predictors {
		table.Add(s.Predictor, scoreCell(s.MAE, s.Low, s.High), scoreCell(s.LateMAE, s.LateLow, s.LateHigh), model.FormatR2(s.R2))
	}
	page.Table(table)
	if c.Coverage != nil {
		page.Text(fmt.Sprintf("Each countdown comes with an 80%% interval, which should hold the true time in four windows of five. It held it in %.1f%%.", 100**c.Coverage))
	}
	for _, finding := range c.Findings() {
		page.Text(finding)
	}
	if c.Protocol == labtrain.PaperProtocol {
		page.Table(*paperTable(c))
	}
}

// scoreCell shows a dash for an error, and nothing for an interval, that was not measured.
func scoreCell(mae, low, high float64) string {
	return report.Interval(cmp.Or(mae, math.NaN()), low, cmp.Or(high, math.NaN()), 2)
}

func (c channel) column(value func(*labtrain.Outcome) float64) []float64 {
	values := make([]float64, len(c.Outcomes))
	for i := range c.Outcomes {
		values[i] = value(&c.Outcomes[i])
	}
	return values
}

func (c channel) timeline() *report.Chart {
	seconds := c.Elapsed()
	chart := report.NewChart("Predicted against true", report.Axis{Label: "time, s"}, report.Axis{Label: "time to failure, s"})
	if c.Trees() != nil {
		chart.Scatter(labtrain.StackName, seconds, c.column(func(o *labtrain.Outcome) float64 { return wire.Value(o.Message.WindowTTF) }))
	} else {
		chart.Scatter(labtrain.SignalName, seconds, c.column(func(o *labtrain.Outcome) float64 { return wire.Value(o.Message.SignalTTF) }))
	}
	if c.Coverage != nil {
		chart.Band("80% interval", seconds,
			c.column(func(o *labtrain.Outcome) float64 { return wire.Value(o.Message.TTFLow) }),
			c.column(func(o *labtrain.Outcome) float64 { return wire.Value(o.Message.TTFHigh) }))
		chart.Line(servedName(c.LabScores), seconds, c.column(func(o *labtrain.Outcome) float64 { return wire.Value(o.Message.TTF) }))
	}
	return chart.Guide("truth", seconds, c.column(func(o *labtrain.Outcome) float64 { return o.Truth }))
}

// plotted returns the predictors worth a line, the first two in the timeline's colours.
func (c channel) plotted() (names []string) {
	for _, name := range []string{labtrain.StackName, labtrain.SignalName, servedName(c.LabScores), labtrain.RollingClockName, labtrain.ClockName, labtrain.ConstantName} {
		if _, ok := c.Find(name); ok {
			names = append(names, name)
		}
	}
	return names
}

func (c channel) errorByTruth() *report.Chart {
	const bins = 20
	width := slices.Max(c.column(func(o *labtrain.Outcome) float64 { return o.Truth })) / bins
	chart := report.NewChart("Error by time to failure", report.Axis{Label: "true time to failure, s"}, errorAxis)
	for _, name := range c.plotted() {
		var sums, counts [bins]float64
		for _, o := range c.Outcomes {
			if value, ok := o.Values[name]; ok && width > 0 {
				bin := min(int(o.Truth/width), bins-1)
				sums[bin] += math.Abs(value - o.Truth)
				counts[bin]++
			}
		}
		x, y := make([]float64, bins), make([]float64, bins)
		for i, sum := range sums {
			x[i], y[i] = (float64(i)+0.5)*width, sum/counts[i]
		}
		chart.Line(name, x, y)
	}
	return chart
}

func (c channel) errorByCycle() *report.Chart {
	chart := report.NewChart("Error by cycle", report.Axis{Label: "scored cycle"}, errorAxis)
	for _, name := range c.plotted() {
		chart.Line(name, nil, c.ErrorByCycle(name))
	}
	return chart
}

func (c channel) addModel(page *report.Page) {
	if len(c.Members) > 0 {
		loss := report.Axis{Label: "mean error, s"}
		forest := report.NewChart("Learning curve: trees", report.Axis{Label: "trees"}, loss)
		net := report.NewChart("Learning curve: nn-2d", report.Axis{Label: "epoch"}, loss)
		for k, m := range c.Members {
			name, trainName := fmt.Sprintf("validation, member %d", k+1), ""
			if k == len(c.Members)-1 {
				trainName = "training"
			}
			forest.Line(name, nil, m.TreeCurve.Valid).Guide(trainName, nil, m.TreeCurve.Train)
			net.Line(name, nil, m.NetworkCurve.Valid).Guide(trainName, nil, m.NetworkCurve.Train)
		}
		forest.Caption = "Each member is fitted to some of the training cycles, and validated on the others. It stops where that error is least."
		page.Charts(forest, net)
	}
	forest := c.Trees()
	importance := report.NewBars("Feature importance in the trees", "total gain", forest.Names(), forest.Importance())
	importance.Caption = "A feature is a number that describes a window. Its gain is how much the trees' splits on it lowered the training error."
	page.Charts(importance)
}

func (c channel) addSignal(page *report.Page, settings dsp.Settings, rate float64) {
	window := c.Example()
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
	spectrogram := report.NewHeatMap("Its mel spectrogram", timeAxis, report.Axis{Label: "mel band"}, "dB", bands)
	spectrogram.Caption = "The power in bands of frequency that widen as they rise."
	page.Charts(
		report.NewChart("One window, raw and denoised", timeAxis, report.Axis{Label: "scaled counts"}).
			Line("raw", milliseconds, raw).Line("denoised", milliseconds, clean),
		spectrogram,
	)
}
