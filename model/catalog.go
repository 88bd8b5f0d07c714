package model

import (
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/rate"
	"github.com/labquake/streamd/model/stack"
)

// The files of a catalogue bundle.
const (
	CatalogTreesFile      = "trees.txt"
	CatalogBackgroundFile = "background.json"
)

// CatalogManifest describes the forecast model of a region. It answers one
// question: will an event of Magnitude or more come within HorizonDays?
type CatalogManifest struct {
	Region      catalog.Region `json:"region"`
	Magnitude   float64        `json:"magnitude"`
	HorizonDays float64        `json:"horizon_days"`

	// Window is the number of events that the features describe, and Features
	// are the trees' inputs, in order.
	Window   int      `json:"window"`
	Features []string `json:"features"`

	Rate rate.Model `json:"rate"`
	// Stack gives the forecast from the log of the ETAS count, the log of the
	// Omori score and the trees' margin. RateStack uses the first two alone.
	Stack     stack.Logistic `json:"stack"`
	RateStack stack.Logistic `json:"rate_stack"`
	// X6 is a baseline for scores: a forecast from that one feature.
	X6      stack.Logistic `json:"x6"`
	Scaling CatalogScaling `json:"scaling"`

	Training CatalogTraining `json:"training"`
	// HeldOut scores the same recipe fitted without the test period. An
	// imported model has none.
	HeldOut *CatalogScores `json:"held_out,omitempty"`
}

// CatalogScaling carries a forecast to other magnitudes and horizons. Its
// hazard, -log(1 - p), falls by 10^-B for each unit of magnitude, and follows
// the ETAS count of the horizon to the power Exponent.
type CatalogScaling struct {
	B        float64 `json:"b"`
	Exponent float64 `json:"exponent"`
}

// CatalogTraining says what a model was fitted to, and how.
type CatalogTraining struct {
	Source string    `json:"source"`
	Events int       `json:"events"`
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	// Trees is nil if the trees were imported.
	Trees *CatalogTrees `json:"trees,omitempty"`
}

// CatalogTrees are the settings that the search chose, under XGBoost's names.
type CatalogTrees struct {
	Set            string  `json:"set"`
	Rounds         int     `json:"n_estimators"`
	MaxDepth       int     `json:"max_depth"`
	LearningRate   float64 `json:"learning_rate"`
	Subsample      float64 `json:"subsample"`
	MinChildWeight float64 `json:"min_child_weight"`
	Gamma          float64 `json:"gamma"`
	Seed           uint64  `json:"seed"`
}
