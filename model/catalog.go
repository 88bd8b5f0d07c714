package model

import (
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/stack"
)

// The files of a catalogue bundle.
const (
	CatalogTreesFile      = "trees.txt"
	CatalogBackgroundFile = "background.json"
)

// CatalogManifest describes the forecast model of a region. Its first question is
// whether an event of Magnitude or more will come within HorizonDays.
type CatalogManifest struct {
	Region      catalog.Region `json:"region"`
	Magnitude   float64        `json:"magnitude"`
	HorizonDays float64        `json:"horizon_days"`

	// ETAS gives every number of a forecast. Its background is in [CatalogBackgroundFile].
	ETAS *etas.Model `json:"etas"`

	// Window is the number of events that the features describe, and Features are the
	// trees' inputs, in order. A model without trees has no Features.
	Window   int      `json:"window"`
	Features []string `json:"features"`
	// TreesTerm turns the trees' margin into the log of a multiplier of the ETAS rate.
	TreesTerm stack.Term `json:"trees_term"`

	// BaseRate is the share of training days that a target event followed, and
	// TableBaseRates the same for the other questions. They are 0 if unknown.
	BaseRate       float64       `json:"base_rate"`
	TableBaseRates QuestionTable `json:"table_base_rates"`
	// X6 is a baseline for scores: a forecast from that one feature. It may have no term.
	X6 stack.Logistic `json:"x6,omitzero"`

	Training CatalogTraining `json:"training"`
	// HeldOut scores the same recipe fitted without the test period. An
	// imported model has none.
	HeldOut *CatalogScores `json:"held_out,omitempty"`
	// Upgraded marks a model that was read from format 1. HeldOut then describes the
	// forecasts that it gave as it was trained, and not those that it gives now.
	Upgraded bool `json:"upgraded,omitempty"`
}

// The other questions that every forecast answers.
var (
	TableMagnitudes = [...]float64{5, 6}
	TableDays       = [...]float64{1, 7, 15, 30}
)

// QuestionTable holds a number for each of [TableMagnitudes] and [TableDays].
type QuestionTable [len(TableMagnitudes)][len(TableDays)]float64

// CatalogTraining says what a model was fitted to, and how.
type CatalogTraining struct {
	Source string    `json:"source"`
	Events int       `json:"events"`
	From   time.Time `json:"from,omitzero"`
	To     time.Time `json:"to,omitzero"`
	// Trees is nil if the trees were imported, or there are none.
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
