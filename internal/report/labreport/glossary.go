package labreport

import (
	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/model/lab/labtrain"
)

var glossary = []report.Term{
	{Word: "all", Meaning: "the mean distance between the predicted and the true time to failure, over every window."},
	{Word: "last 2 s", Meaning: "the same, over the last 2 s before each failure."},
	{Word: "R²", Meaning: "the share of the true times' variance that is explained. 1 is perfect, and 0 is no better than their mean."},
	{Word: labtrain.ConstantName, Meaning: "a baseline that always gives the median time to failure of training."},
	{Word: labtrain.ClockName, Meaning: "a baseline that counts down the mean cycle of training from the last failure."},
	{Word: labtrain.RollingClockName, Meaning: "a baseline that counts down the mean of the last five cycles from the last mark. It needs no signal."},
	{Word: labtrain.TreesName, Meaning: "the paper's decision trees, on one window."},
	{Word: labtrain.NN1DName, Meaning: "the paper's first neural network, on one window."},
	{Word: labtrain.NN2DName, Meaning: "the paper's second neural network, on one window."},
	{Word: labtrain.StackName, Meaning: "the trees and nn-2d together, on one window. It is published as window_ttf_s."},
	{Word: labtrain.TrackedName, Meaning: "the stack, followed from window to window. This is the countdown, ttf_s."},
	{Word: labtrain.ForgetfulName, Meaning: "the countdown, with no use of the previous cycle's length."},
	{Word: labtrain.TreesName + labtrain.WithoutMel, Meaning: "this row and those like it were trained without the nine features of the spectrum."},
	{Word: labtrain.LearnedName, Meaning: "the countdown, ttf_s, of a rig that learns as it runs. It uses the signal and the marks."},
	{Word: labtrain.SignalName, Meaning: "the estimate from the signal alone, signal_ttf_s, with no use of the cycle's mark."},
	{Word: labtrain.JointName, Meaning: "the rig's countdown, which is the median of its channels' countdowns."},
}
