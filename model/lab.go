package model

import (
	"github.com/labquake/streamd/model/stack"
	"github.com/labquake/streamd/model/tracker"
)

// LabManifest describes the time-to-failure models of one rig.
type LabManifest struct {
	// Rate is the sample rate of the training data, in samples a second.
	Rate float64 `json:"rate"`
	// Deviation is the denoiser's estimate of the noise: "mean" or "median".
	Deviation string `json:"deviation"`
	// Data says what the models were trained on, and Limits where they do not hold.
	Data   string   `json:"data"`
	Limits []string `json:"limits,omitempty"`
	// Channels has a model for each sensor. A lone one serves a channel of any name.
	Channels []LabChannel `json:"channels,omitempty"`
	// Learned is set in place of Channels in a model that was saved from a rig that learned.
	Learned []LabLearned `json:"learned,omitempty"`
	// Scores are those of the rig's joint countdown, if it has several channels.
	Scores *LabScores `json:"scores,omitempty"`
}

// LabChannel describes one sensor's model. The files of channel i are
// channel-i/trees.txt, channel-i/network-j/ and channel-i/target-j.txt.
type LabChannel struct {
	Name string `json:"name"`
	// Scale multiplies the samples before the dither, whose size is fixed.
	Scale float64 `json:"scale"`
	// Features names the input columns. The trees name those of them that they read.
	Features []string `json:"features"`
	// Targets are what the channel estimates besides the time to failure, which the fields below describe.
	Targets []LabTarget `json:"targets,omitempty"`

	NetworkFeatures []string `json:"network_features,omitempty"`
	// Networks is the number of networks, whose outputs are averaged.
	Networks int `json:"networks"`
	// Stack weighs the trees and, if there are any, the networks.
	Stack stack.Linear `json:"stack"`
	// Tracker is nil for imported trees that came without labelled data.
	Tracker *tracker.Params `json:"tracker,omitempty"`
	Range   LabRange        `json:"range"`

	// The size of the training data, and its median label: the constant to beat.
	Windows   int     `json:"windows"`
	MedianTTF float64 `json:"median_ttf_s"`

	Scores *LabScores `json:"scores,omitempty"`
	// Agreement is set in place of Scores when the labels came from a model.
	Agreement *LabAgreement `json:"agreement,omitempty"`
}

// LabLearned describes what one channel learned. The state of number i is channel-i/learned.gz.
type LabLearned struct {
	Name   string   `json:"name"`
	Cycles int      `json:"cycles"`
	Inputs []string `json:"inputs"`
}

// LabTarget is a quantity that trees of its own estimate from a channel's input columns.
// Messages carry it under the key Name + "_estimate".
type LabTarget struct {
	Name string `json:"name"`
}

// LabRange bounds the windows that a model was trained for.
type LabRange struct {
	Features []LabFeatureRange `json:"features"`
	// Precision is the inverse covariance of the features of ordinary windows,
	// by rows, and Distance the Mahalanobis distance allowed under it. Windows
	// with an amplitude of Loud or more need only be within each feature's bounds.
	Precision []float64 `json:"precision,omitempty"`
	Distance  float64   `json:"distance,omitempty"`
	Loud      float64   `json:"loud,omitempty"`
}

// LabFeatureRange bounds one feature.
type LabFeatureRange struct {
	Name string  `json:"name"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	Mean float64 `json:"mean"`
}
