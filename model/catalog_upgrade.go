package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/stack"
)

// upgrade completes a manifest that was read from format 1. That format's rate model
// knows no places and cannot answer a large event, so generic ETAS takes its place,
// set to the bundle's own base rate and b-value. The trees keep their weight.
func (m *CatalogManifest) upgrade(manifest []byte) error {
	var old struct {
		Catalog struct {
			Stack   stack.Logistic
			Scaling struct{ B float64 }
		}
	}
	if err := json.Unmarshal(manifest, &old); err != nil {
		return fmt.Errorf("%s: %w", manifestFile, err)
	}
	const treesTerm = 2
	logistic := old.Catalog.Stack
	if len(logistic.Terms) <= treesTerm {
		return errors.New(manifestFile + " has no ETAS model, and no stack of format 1")
	}
	m.Upgraded, m.BaseRate, m.TreesTerm = true, logistic.BaseRate, logistic.Terms[treesTerm]

	e := etas.Generic(m.Region.Mc)
	e.Magnitudes.B = min(max(old.Catalog.Scaling.B, 0.8), 1.3)
	targetsADay := -math.Log1p(-m.BaseRate) / m.HorizonDays
	e.Mu = min(max(targetsADay/e.Share(m.Magnitude)/(1+e.Typical), 1e-9), 1e9)
	// The history may correct Mu, which rests on the b-value, but the forecast keeps to the base rate.
	e.Learning.Evidence, e.Calibration = 1, &etas.Calibration{Background: 1, Triggered: 1, Excess: max(m.Magnitude-e.Mc, 0)}
	m.ETAS = e
	return nil
}
