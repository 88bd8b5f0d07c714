package labtrain

import (
	"fmt"
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/trees"
)

// Features returns the features to train on: those of a set ("paper" or
// "core"), or with no set the paper's, unless a table's columns lack them.
func Features(set string, columns []string) ([]string, error) {
	paper, core := featureSet("paper"), featureSet("core")
	switch {
	case set == "paper" || set == "" && (columns == nil || containsAll(columns, paper)):
		return paper, nil
	case set == "core" || set == "" && containsAll(columns, core):
		return core, nil
	case set == "":
		return nil, fmt.Errorf("the table has neither the paper's 33 features nor the core ones, %v; make it with `streamd features lab`", core)
	}
	return nil, fmt.Errorf("the feature set is %q; it must be paper or core", set)
}

// featureSet leaves out the amplitude, which only the tracker reads.
func featureSet(name string) []string {
	names, _ := dsp.FeatureSet(name) // the callers' names exist
	return without(names, []string{sensor.AmplitudeFeature})
}

func containsAll(names, wanted []string) bool { return len(without(wanted, names)) == 0 }

func without[T comparable](items, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(unwanted, item) })
}

// recipe says which features each model reads.
type recipe struct {
	trees, network []string
	// suffix follows the names of the recipe's predictors in the scores.
	suffix string
}

// WithoutMel follows the name of a predictor that was fitted without the mel features.
const WithoutMel = " without mel"

// recipes returns the one to serve, then any to compare it with.
func recipes(names []string) []recipe {
	mel := dsp.MelFeatures()
	if !containsAll(names, mel) {
		return []recipe{{trees: names, network: names}}
	}
	return []recipe{
		{trees: dsp.TreeFeatures(), network: dsp.NetworkFeatures()},
		{trees: without(dsp.TreeFeatures(), mel), network: without(dsp.NetworkFeatures(), mel), suffix: WithoutMel},
	}
}

// treeParams are the contest winners'. The fair loss turns linear at 1 s on
// their rig, whose mean time to failure is 5.7 s, and in proportion on others.
func treeParams(meanTTF float64, seed uint64) trees.Params {
	p := trees.LightGBMDefaults()
	p.Loss, p.FairC, p.Metric = trees.Fair, meanTTF/5.7, trees.L1
	p.MaxLeaves, p.MinRowsInLeaf, p.MaxBins = 4, 5, 500
	p.LearningRate, p.FeatureFraction, p.Subsample = 0.01, 0.9, 0.5
	p.Rounds, p.EarlyStopping = 2000, 200
	p.Seed, p.Threads = seed, 1
	return p
}
