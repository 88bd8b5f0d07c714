package tracker

import (
	"math"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

const (
	// burstReach is how long before a failure, as a share of the typical
	// cycle, its burst is looked for.
	burstReach = 0.15
	// maxBurstErrors is the number of tolerated burst errors, missed or false, per failure.
	maxBurstErrors = 0.2
)

// fitBurst finds the amplitude that best separates the loudest window near
// each failure from the loudest one elsewhere in each cycle, and how long
// before the failure it is first reached. The level is 0 if none does well.
func fitBurst(cycles []Cycle, typical float64) (level, lead float64) {
	var peaks, others []float64
	var near [][]Sample
	for i, c := range cycles {
		from := 0
		if c.AfterFailure {
			from = c.firstFrom(c.Samples[0].Time + burstEcho*typical)
		}
		to := max(from, c.firstFrom(c.Failure()-burstReach*typical))
		others = append(others, loudest(c.Samples[from:to]))
		if c.ReachesFailure {
			windows := around(cycles[i:], to, typical)
			near = append(near, windows)
			peaks = append(peaks, loudest(windows))
		}
	}
	level, mistakes := separate(peaks, others)
	if level == 0 || float64(mistakes) > maxBurstErrors*float64(len(peaks)) {
		return 0, 0
	}
	var leads []float64
	for _, windows := range near {
		if i := slices.IndexFunc(windows, func(s Sample) bool { return s.Amplitude >= level }); i >= 0 {
			leads = append(leads, windows[i].TTF)
		}
	}
	return level, num.Quantile(leads, 0.5)
}

// around returns a cycle's windows from one on, and those just after its
// failure. Their TTF is by the stream's clock, which the countdown runs on, and
// is negative after the failure.
func around(cycles []Cycle, from int, typical float64) []Sample {
	failure := cycles[0].Failure()
	near := slices.Clone(cycles[0].Samples[from:])
	if len(cycles) > 1 && cycles[1].AfterFailure {
		near = append(near, cycles[1].Samples[:cycles[1].firstFrom(failure+burstEcho*typical)]...)
	}
	for i := range near {
		near[i].TTF = failure - near[i].Time
	}
	return near
}

// separate returns the level with the fewest peaks below it and others above
// it. Among equals it takes the geometric middle of the widest gap.
func separate(peaks, others []float64) (level float64, mistakes int) {
	all := slices.Sorted(slices.Values(slices.Concat(peaks, others)))
	mistakes = len(all)
	widest := 0.0
	for i := 1; i < len(all); i++ {
		low, high := all[i-1], all[i]
		if low <= 0 || low == high {
			continue
		}
		wrong := countUpTo(peaks, low) + len(others) - countUpTo(others, low)
		if wrong < mistakes || wrong == mistakes && high/low > widest {
			level, mistakes, widest = math.Sqrt(low*high), wrong, high/low
		}
	}
	return level, mistakes
}

func countUpTo(values []float64, limit float64) (n int) {
	for _, v := range values {
		if v <= limit {
			n++
		}
	}
	return n
}

func loudest(samples []Sample) (amplitude float64) {
	for _, s := range samples {
		if s.Amplitude > amplitude {
			amplitude = s.Amplitude
		}
	}
	return amplitude
}
