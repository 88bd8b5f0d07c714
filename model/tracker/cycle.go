package tracker

import "sort"

// Cycle is the part of a run between two rises of the label.
type Cycle struct {
	Samples []Sample
	// AfterFailure is false for the first cycle of a run. ReachesFailure is
	// false for the last, unless the run stops within two windows of its failure.
	AfterFailure, ReachesFailure bool
}

// Cycles cuts a run, in time order, wherever its TTF rises. The cycles share its memory.
func Cycles(run []Sample) []Cycle {
	var cycles []Cycle
	start := 0
	for i := 1; i <= len(run); i++ {
		if i < len(run) && run[i].TTF <= run[i-1].TTF {
			continue
		}
		reaches := i < len(run) || i > 1 && run[i-1].TTF <= 2*(run[i-1].Time-run[i-2].Time)
		cycles = append(cycles, Cycle{run[start:i], start > 0, reaches})
		start = i
	}
	return cycles
}

// Failure returns the time at which the cycle ends.
func (c Cycle) Failure() float64 {
	last := c.Samples[len(c.Samples)-1]
	return last.Time + last.TTF
}

func (c Cycle) firstFrom(time float64) int {
	return sort.Search(len(c.Samples), func(i int) bool { return c.Samples[i].Time >= time })
}
