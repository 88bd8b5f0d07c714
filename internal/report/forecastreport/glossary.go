package forecastreport

import "github.com/labquake/streamd/internal/report"

var glossary = []report.Term{
	{Word: "served", Meaning: "the forecast that streamd publishes as probability."},
	{Word: "base rate", Meaning: "the share of training days that a target event followed within the horizon."},
	{Word: "trees", Meaning: "the paper's model, decision trees that read features of the recent events."},
	{Word: "rate model", Meaning: "ETAS, in which each earthquake triggers others. It is the served forecast before the trees adjust it."},
	{Word: "x6 alone", Meaning: "a forecast from one feature, the largest magnitude of the last week."},
	{Word: "AUC", Meaning: "the chance that a forecast followed by an event is higher than one that is not. Guessing gives 0.5."},
	{Word: "Brier skill", Meaning: "the share of the base rate's squared error that is removed. 0 is no better, and less is worse."},
	{Word: "log-likelihood gain", Meaning: "the mean natural log of how much likelier the outcome was under the forecast than under the base rate."},
	{Word: "accuracy", Meaning: "the share that is right, taking a probability of 0.5 or more as yes."},
	{Word: "happened", Meaning: "the share of days that such an event followed. A good mean forecast is close to it."},
}
