package labtrain

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/model/stack"
	"github.com/labquake/streamd/model/trees"
)

var treesAlone = stack.Linear{Weights: []float64{1}}

// CheckImport reports why trees from elsewhere cannot predict a time to failure.
func CheckImport(forest *trees.Model, settings dsp.Settings) error {
	switch {
	case !forest.HasNames():
		return errors.New("the trees' features have no names; train on a data frame with the columns of `streamd features lab`")
	case forest.Link() == trees.Sigmoid:
		return errors.New("the trees are a classifier; a regression on the time to failure in seconds is needed")
	}
	if _, err := dsp.NewPlan(forest.Names(), settings); err != nil {
		return fmt.Errorf("%w; train on the feature columns of `streamd features lab` only", err)
	}
	return nil
}

// ImportFeatures returns what the trees read, and what the range check can
// use of a table's columns, or of a recording if they are nil.
func ImportFeatures(forest *trees.Model, columns []string) []string {
	if columns == nil {
		columns = featureSet("core")
	}
	return slices.Concat(forest.Names(), without(sensor.RangeFeatures(columns), forest.Names()))
}

// Import bundles trees from elsewhere with a range check and a tracker, both
// fitted on labelled windows that the trees should not have been trained on.
func Import(forest *trees.Model, text []byte, series []*scan.Series, c Config) (*Result, error) {
	return eachChannel(series, c, func(d *dataset) (*ChannelResult, error) {
		if len(d.cycles) == 0 {
			return nil, ErrNoLabels
		}
		if err := checkCycles(len(d.wholeCycles()), 2); err != nil {
			return nil, err
		}
		rows := d.rows(d.allCycles())
		if len(rows) == 0 {
			return nil, ErrNoLabels
		}
		if err := d.checkAlike(rows, statedRanges(forest.Names(), text)); err != nil {
			return nil, err
		}
		spec := d.spec(rows)
		spec.Stack = treesAlone
		p, err := sensor.NewPredictor(spec, c.Settings, forest, nil)
		if err != nil {
			return nil, err
		}
		worker := sensor.NewWorker()
		return &ChannelResult{predictor: p}, d.fitTracker(&p.Spec, d.allCycles(), func(i int) float64 {
			r := d.Windows[i].Result
			p.Estimate(&r, worker)
			return r.Estimates.Stack
		})
	})
}

// checkAlike refuses windows unlike those that the trees were trained on. The
// range check would be fitted to them, and so let the trees' nonsense through.
func (d *dataset) checkAlike(rows []int, trained []model.LabFeatureRange) error {
	for _, f := range trained {
		if typical := num.Median(slices.Concat(d.matrix(rows, []string{f.Name})...)); typical < f.Low || typical > f.High {
			return fmt.Errorf("%w: at scale %g, %s is about %s, and the trees were trained on %s to %s",
				ErrScale, d.scale, f.Name, num.Text(typical, 4), num.Text(f.Low, 4), num.Text(f.High, 4))
		}
	}
	return nil
}

// ImportAlone bundles trees with no data. The model has no tracker, and its
// range check has only the spans of the features that the trees' file states.
func ImportAlone(forest *trees.Model, text []byte, rate, scale float64, c Config) (*model.Bundle, error) {
	spec := model.LabChannel{Scale: scale, Features: forest.Names(), Stack: treesAlone}
	spec.Range.Features = statedRanges(forest.Names(), text)
	p, err := sensor.NewPredictor(spec, c.Settings, forest, nil)
	if err != nil {
		return nil, err
	}
	limits := append([]string{"It was imported without labelled data, so it has no tracker: ttf_s is each window's own estimate, with no interval."}, c.Limits...)
	return sensor.NewBundle(c.Name, model.LabManifest{Rate: rate, Deviation: c.Settings.Deviation, Data: c.Data, Limits: limits}, []*sensor.Predictor{p})
}

// statedRanges reads LightGBM's line "feature_infos=[low:high] [low:high] ...".
func statedRanges(names []string, text []byte) (ranges []model.LabFeatureRange) {
	_, rest, _ := bytes.Cut(text, []byte("\nfeature_infos="))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	for i, span := range strings.Fields(string(line)) {
		var low, high float64
		if _, err := fmt.Sscanf(span, "[%g:%g]", &low, &high); err == nil && i < len(names) && low < high && !math.IsInf(high-low, 0) {
			ranges = append(ranges, sensor.Bounds(names[i], low, high))
		}
	}
	return ranges
}
