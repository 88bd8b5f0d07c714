// Package labtrain fits and scores time-to-failure models.
//
// Scores come from cycles that nothing in the model has seen: for each fold,
// the trees, the networks, the stack, the range check, the tracker and its
// interval are all fitted again without it. The fold is then predicted by the
// code that serves.
package labtrain

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/model/network"
	"github.com/labquake/streamd/model/trees"
)

// MinCycles is the fewest whole cycles that can be trained on: one to hold
// out, and one for each member of the ensemble to stop early on.
const MinCycles = innerFolds + 1

// Config says how to train.
type Config struct {
	// Name, Data and Limits go into the bundle.
	Name, Data string
	Limits     []string

	Settings dsp.Settings
	Seed     uint64
	// Folds is the most groups of cycles that are held out in turn.
	Folds int
	// Quick leaves out what is only compared: NN-1D, and the models without mel features.
	Quick bool
	// Paper scores by the paper's protocol instead.
	Paper bool
	// Teacher, if set, labels the windows with its single-window estimates.
	Teacher *lab.Model

	// Progress, if not nil, shows how far the run has come.
	Progress model.Progress
}

// Result is a model's scores on each channel, with the predictions behind them.
type Result struct {
	Bundle   *model.Bundle
	Channels []*ChannelResult
	// Rig scores the rig's joint countdown. It is nil if there is only one channel.
	Rig *model.LabScores
}

// ChannelResult is one channel's part of a [Result].
type ChannelResult struct {
	Channel   string              `json:"channel"`
	Agreement *model.LabAgreement `json:"agreement,omitempty"`
	*model.LabScores

	// Outcomes are the scored predictions, cycle by cycle.
	Outcomes []Outcome `json:"-"`
	// Members hold the learning curves. A model that was only scored has none.
	Members []Member `json:"-"`

	data      *dataset
	predictor *sensor.Predictor
}

// Trees returns the trees that estimate the time to failure, or nil for a rig that was played to.
func (c *ChannelResult) Trees() *trees.Model {
	if c.predictor == nil {
		return nil
	}
	return c.predictor.Trees
}

// Example returns the samples of one healthy window, or nil if the data was a table.
// It needs a result that has trees.
func (c *ChannelResult) Example() []float32 { return c.data.Example }

// Elapsed returns the time of each outcome in seconds, with the runs laid end to end.
func (c *ChannelResult) Elapsed() []float64 {
	seconds := make([]float64, len(c.Outcomes))
	for i := 1; i < len(seconds); i++ {
		seconds[i] = seconds[i-1]
		if o, last := &c.Outcomes[i], &c.Outcomes[i-1]; o.file == last.file && o.Message.Run == last.Message.Run {
			seconds[i] += max(o.seconds-last.seconds, 0)
		}
	}
	return seconds
}

// Train fits a model for each channel and bundles them.
func Train(ctx context.Context, series []*scan.Series, c Config) (*Result, error) {
	return eachChannel(series, c, func(d *dataset) (*ChannelResult, error) {
		f := &fitter{dataset: d, settings: c.Settings, seed: c.Seed, networks: network.DefaultConfig, cores: make(chan struct{}, runtime.GOMAXPROCS(0))}
		switch {
		case c.Teacher != nil:
			return f.imitate(ctx, c)
		case len(d.cycles) == 0:
			return nil, ErrNoLabels
		case c.Paper:
			return f.asInPaper(ctx, c)
		}
		return f.crossValidate(ctx, c)
	})
}

// The errors that a program may want to add its own advice to.
var (
	// ErrNoLabels means that the data does not say when the failures were.
	ErrNoLabels = errors.New("no window has a time to failure: the files have no time_to_failure or stress column, and no failure marks")
	// ErrChannel precedes the error of one channel among several.
	ErrChannel = errors.New("channel")
	// ErrPace means that the labels do not fall by a second each second, as when the rate is wrong.
	ErrPace = errors.New("the time to failure must be in seconds, with the rows in time order")
	// ErrScale means that features were computed at another scale than is needed.
	ErrScale = errors.New("the scales differ")
)

func eachChannel(series []*scan.Series, c Config, fit func(*dataset) (*ChannelResult, error)) (*Result, error) {
	var result Result
	var predictors []*sensor.Predictor
	for _, s := range series {
		d, err := newDataset(s)
		if err == nil {
			err = d.checkUniform()
		}
		if err == nil && len(result.Channels) > 0 && !ingest.SameRate(d.rate, result.Channels[0].data.rate) {
			err = errors.New("the sample rate differs from the first channel's, and a model has one rate")
		}
		var channel *ChannelResult
		if err == nil {
			channel, err = fit(d)
		}
		if err != nil {
			return nil, channelError(series, s, err)
		}
		channel.Channel, channel.data = s.Channel, d
		channel.predictor.Spec.Scores, channel.predictor.Spec.Agreement = channel.LabScores, channel.Agreement
		result.Channels, predictors = append(result.Channels, channel), append(predictors, channel.predictor)
	}
	result.Rig = scoreJoint(result.Channels)
	manifest := model.LabManifest{
		Scores: result.Rig,
		Rate:   result.Channels[0].data.rate, Deviation: c.Settings.Deviation, Data: c.Data,
		Limits: append([]string{"It holds only for the sensor, gain, rate, material and loading that it was trained on."}, c.Limits...),
	}
	var err error
	result.Bundle, err = sensor.NewBundle(c.Name, manifest, predictors)
	return &result, err
}

func channelError(all []*scan.Series, s *scan.Series, err error) error {
	if len(all) == 1 {
		return err
	}
	return fmt.Errorf("%w %s: %w", ErrChannel, s.Channel, err)
}

func (f *fitter) startProgress(c Config, ensembles int) {
	f.progress = c.Progress.Start("Training "+f.Channel, ensembles*innerFolds)
}

func checkCycles(whole, need int) error {
	if whole < need {
		return fmt.Errorf("the data has %d whole cycles and at least %d are needed (15 or more give useful scores); record for longer", whole, need)
	}
	return nil
}
