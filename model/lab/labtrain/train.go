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
	"github.com/labquake/streamd/model/lab/scan"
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
}

// ChannelResult is one channel's part of a [Result].
type ChannelResult struct {
	Channel   string              `json:"channel"`
	Agreement *model.LabAgreement `json:"agreement,omitempty"`
	*model.LabScores

	data      *dataset
	predictor *lab.Predictor
	members   []member // for the learning curves; none for a model that was only scored
	outcomes  []outcome
}

// Train fits a model for each channel and bundles them.
func Train(ctx context.Context, series []*scan.Series, c Config) (*Result, error) {
	return eachChannel(series, c, func(d *dataset) (*ChannelResult, error) {
		f := &fitter{dataset: d, settings: c.Settings, seed: c.Seed, cores: make(chan struct{}, runtime.GOMAXPROCS(0))}
		switch {
		case c.Teacher != nil:
			return f.imitate(ctx, c)
		case len(d.cycles) == 0:
			return nil, errNoLabels
		case c.Paper:
			return f.asInPaper(ctx, c)
		}
		return f.crossValidate(ctx, c)
	})
}

var errNoLabels = errors.New("no window has a time to failure: the files need a time_to_failure or stress column, or failure marks, or give --failures or --stress")

func eachChannel(series []*scan.Series, c Config, fit func(*dataset) (*ChannelResult, error)) (*Result, error) {
	var result Result
	var predictors []*lab.Predictor
	for _, s := range series {
		d, err := newDataset(s)
		if err == nil {
			err = d.checkUniform()
		}
		if err == nil && len(result.Channels) > 0 && !ingest.SameRate(d.rate, result.Channels[0].data.rate) {
			err = errors.New("its rate differs from the first channel's; a model has one rate")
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
	manifest := model.LabManifest{
		Rate: result.Channels[0].data.rate, Deviation: c.Settings.Deviation, Data: c.Data,
		Limits: append([]string{"It holds only for the sensor, gain, rate, material and loading that it was trained on."}, c.Limits...),
	}
	var err error
	result.Bundle, err = lab.NewBundle(c.Name, manifest, predictors)
	return &result, err
}

func channelError(all []*scan.Series, s *scan.Series, err error) error {
	if len(all) == 1 {
		return err
	}
	return fmt.Errorf("channel %s (--channels picks others): %w", s.Channel, err)
}

func (f *fitter) startProgress(c Config, ensembles int) {
	f.progress = c.Progress.Start("Training "+f.Channel, ensembles*innerFolds)
}

func (d *dataset) checkCycles(need int) error {
	if whole := len(d.wholeCycles()); whole < need {
		return fmt.Errorf("the data has %d whole cycles and at least %d are needed (15 or more give useful scores); record for longer", whole, need)
	}
	return nil
}
