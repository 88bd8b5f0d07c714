package main

import (
	"fmt"
	"slices"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/model/lab/labtrain"
	"github.com/labquake/streamd/model/lab/learn"
	"github.com/labquake/streamd/wire"
)

// targetFlag is embedded in the commands that fit or score estimates of other columns.
type targetFlag struct {
	Target []string `group:"Labels" placeholder:"COLUMN" help:"Another column of a table to estimate from the signal, as COLUMN_estimate. The shear stress always is. It may be repeated."`
}

func isStressColumn(name string) bool { return name == learn.Stress || name == "shear_stress" }

// columns returns the targets other than the stress, which has a role of its own.
func (f *targetFlag) columns() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(f.Target), isStressColumn))))
}

func (f *targetFlag) Validate() error {
	if n := len(f.columns()); n >= learn.MaxTargets {
		return fmt.Errorf("--target names %d columns, and the limit is %d", n, learn.MaxTargets-1)
	}
	for _, name := range f.Target {
		if err := wire.CheckName("target", name); err != nil {
			return fmt.Errorf("--target: %w", err)
		}
	}
	return nil
}

// finish adds the default alert's scores to a result, and checks that it has every target that was asked for.
func (f *targetFlag) finish(result *labtrain.Result) error {
	result.ScoreAlert(func(active bool, ttf, cycle float64) bool { return config.Alert{}.ForCycle(cycle).Next(active, ttf) })
	names := f.columns()
	if slices.ContainsFunc(f.Target, isStressColumn) {
		names = append(names, learn.Stress)
	}
	return result.CheckTargets(names)
}
