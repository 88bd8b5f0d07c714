package learn

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/model/internal/num"
)

const (
	// RollingCycles is how many cycles the rolling clock averages.
	RollingCycles = 5
	// UnusualLength is the least ratio to the typical length at which a cycle may be taken for a pause or a wrong mark.
	UnusualLength = 1.7
	// lengthMemory is the weight of a cycle's length beside the next one's.
	lengthMemory = 0.92
)

// clock predicts from the lengths of past cycles alone. It takes the logarithm
// of a length to have a logistic distribution. The zero value knows nothing.
type clock struct {
	typical float64 // the median length, in seconds
	scatter float64 // the standard deviation of the logarithm of a length
	rolling float64 // the mean length of the last RollingCycles, in seconds
	delay   float64 // how late a mark usually comes, in seconds
	// changedAt counts the cycles of the regime that probably came before a change of the typical length.
	changedAt int
}

// newClock fits the cycles of one regime, of which there must be at least one.
func newClock(cycles []*cycle, regime int) clock {
	recent := cycles[max(len(cycles)-RollingCycles, 0):]
	c := clock{
		scatter: lengthScatter(cycles, regime),
		rolling: stat.Mean(each(recent, (*cycle).length), nil),
		delay:   num.Quantile(each(recent, func(c *cycle) float64 { return c.Delay }), 0.5),
	}
	lengths := each(inRegime(cycles, regime), logLength)
	weights := make([]float64, len(lengths))
	for i := range weights {
		weights[i] = math.Pow(lengthMemory, float64(len(lengths)-1-i))
	}
	var level, sum float64
	for i, p := range changeChances(lengths, c.scatter) {
		level += p * stat.Mean(lengths[i:], weights[i:])
		if sum += p; sum < 0.5 {
			c.changedAt = i + 1
		}
	}
	c.typical = math.Exp(level)
	return c
}

func (c *clock) known() bool { return c.typical > 0 }

// remaining returns the median time to failure of a cycle that has lasted
// elapsed seconds. With z the standardised logarithm of that time, the share of
// cycles that last so long is 1/(1+e^z), and half of them reach ln(1+2e^z).
func (c *clock) remaining(elapsed float64) float64 {
	scale := c.scatter * math.Sqrt(3) / math.Pi
	z := math.Log(elapsed/c.typical) / scale
	halfway := max(z, 0) + math.Log(math.Exp(-max(z, 0))+2*math.Exp(min(z, 0)))
	return c.typical*math.Exp(scale*halfway) - elapsed
}

// isFarFrom reports whether a length is as unusual as a missed or false mark would make it.
func (c *clock) isFarFrom(length float64) bool {
	return math.Abs(math.Log(length/c.typical)) > max(math.Log(UnusualLength), 3.5*c.scatter)
}

// lengthScatter estimates the standard deviation of the logarithm of a cycle's
// length. It begins at that of an irregular rig, since a few cycles can be alike by chance.
func lengthScatter(cycles []*cycle, regime int) float64 {
	const irregular, least, recent = 0.25, 0.005, 12
	change := func(cycles []*cycle) float64 {
		return usualChange(each(cycles[max(len(cycles)-recent, 0):], logLength))
	}
	doubt := math.Pow(0.5, float64(len(cycles)-1))
	return max(doubt*irregular+(1-doubt)*change(cycles), change(inRegime(cycles, regime)), least)
}

// changeChances returns, for each value of a series with normal noise, the
// probability that the present level began there. The first stands for no change.
func changeChances(series []float64, noise float64) []float64 {
	const (
		hazard = 0.02 // the chance of a change at any one cycle
		jump   = 0.3  // the standard deviation of a change
	)
	logOdds := make([]float64, len(series))
	for i := 1; i < len(series); i++ {
		step := stat.Mean(series[i:], nil) - stat.Mean(series[:i], nil)
		steady := noise * noise * (1/float64(i) + 1/float64(len(series)-i))
		changed := steady + jump*jump
		logOdds[i] = math.Log(hazard) + (math.Log(steady/changed)+step*step*(1/steady-1/changed))/2
	}
	total := floats.LogSumExp(logOdds)
	for i := range logOdds {
		logOdds[i] = math.Exp(logOdds[i] - total)
	}
	return logOdds
}
