package labtrain

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/learn"
	"github.com/labquake/streamd/wire"
)

// warmUpFailures is how many failures pass before a rig that learns is scored.
// The rolling clock then has its five cycles.
const warmUpFailures = learn.RollingCycles + 1

// Played scores a rig by the results that it gives while files are played to it.
// The truth is the failures that the rig itself was told of, or found.
type Played struct {
	// Learns says that the rig learns as it goes.
	Learns bool
	// Targets names the values that [Played.Truth] is given.
	Targets []string

	channels []*playedChannel
	truths   []float64
}

type playedChannel struct {
	name     string
	outcomes []Outcome // of the cycles that have ended
	open     []Outcome // since the last failure
	// failures are this run's, and lengths those of its whole cycles.
	failures, lengths []float64
	run, seen, cycles int // runs, failures in all of them, and cycles kept
	warmedUp          int // the first outcome after the warm-up
	unknown           int // cycles left out
	last              wire.LabPrediction
}

// Truth gives the true values of the targets in the row that is played next.
func (p *Played) Truth(values []float64) { p.truths = append(p.truths[:0], values...) }

// Add takes a channel's next result.
func (p *Played) Add(r *lab.Result) {
	i := slices.IndexFunc(p.channels, func(c *playedChannel) bool { return c.name == r.Prediction.Channel })
	if i < 0 {
		i, p.channels = len(p.channels), append(p.channels, &playedChannel{name: r.Prediction.Channel})
	}
	c := p.channels[i]
	declined := p.Learns && r.Prediction.Cycles == c.last.Cycles
	if c.last = r.Prediction; r.NewRun {
		c.open, c.failures, c.lengths, c.run = nil, nil, nil, c.run+1
	}
	o := Outcome{
		Message: r.Prediction, Values: map[string]float64{}, Targets: truths(r.Stress, p.Targets, p.truths),
		file: c.run, seconds: r.Seconds, usual: r.Cycle, interrupted: p.Learns && len(c.lengths) > 0 && math.IsNaN(r.ClockTTF),
	}
	o.Message.Estimates = slices.Clone(o.Message.Estimates)
	o.set(LearnedName, wire.Value(o.Message.TTF))
	o.set(SignalName, wire.Value(o.Message.SignalTTF))
	for _, failure := range r.Failures {
		c.endCycle(failure, declined)
	}
	if n := len(c.failures); n > 0 {
		o.set(RollingClockName, rollingClock(c.lengths, r.Seconds-c.failures[n-1]))
	}
	c.open = append(c.open, o)
}

// endCycle takes a failure. declined says that the rig did not learn from the cycle.
func (c *playedChannel) endCycle(failure float64, declined bool) {
	end := len(c.open)
	for end > 0 && c.open[end-1].seconds > failure {
		end--
	}
	rows := c.open[:end]
	c.open, c.seen = c.open[end:], c.seen+1
	if n := len(c.failures); n > 0 && len(rows) > 0 {
		length := failure - c.failures[n-1]
		paused := declined && length > learn.UnusualLength*rollingClock(c.lengths, 0)
		if !paused && hasKnownLength(rows, c.failures[n-1], failure) {
			c.lengths = append(c.lengths, length)
			c.keep(rows, failure)
		} else {
			c.unknown++
		}
	}
	if c.failures = append(c.failures, failure); c.seen <= warmUpFailures {
		c.warmedUp = len(c.outcomes)
	}
}

func (c *playedChannel) keep(rows []Outcome, failure float64) {
	for _, o := range rows {
		o.Cycle, o.Truth = c.cycles, failure-o.seconds
		c.outcomes = append(c.outcomes, o)
	}
	c.cycles++
}

// hasKnownLength reports whether a cycle had no long gap, and no hold or unloading that the rig noticed.
func hasKnownLength(rows []Outcome, start, end float64) bool {
	longest, last := max(learn.LongGap, 3/float64(len(rows)))*(end-start), start
	for _, o := range rows {
		if o.seconds-last > longest {
			return false
		}
		last = o.seconds
	}
	return end-last <= longest && !rows[len(rows)-1].interrupted
}

// Result scores what has been played. bundle is the model that was served or made, and gives the result its name.
func (p *Played) Result(bundle *model.Bundle) (*Result, error) {
	result := &Result{Bundle: bundle}
	for _, c := range p.channels {
		outcomes, protocol := c.outcomes, "every whole cycle, which is a fair test only if the model was not trained on them"
		if p.Learns {
			protocol = "played once, with each prediction made from what came before it"
			if c.warmedUp < len(outcomes) {
				outcomes, protocol = outcomes[c.warmedUp:], protocol+", and scored after the sixth failure"
			}
		}
		if c.unknown > 0 {
			protocol += fmt.Sprintf("; cycles left out for a gap, a pause or an unloading: %d", c.unknown)
		}
		if len(outcomes) == 0 {
			return nil, fmt.Errorf("%w: %d were seen", ErrNoCycle, c.seen)
		}
		scores := score(protocol, outcomes)
		if scores.Unanswered == len(outcomes) {
			return nil, fmt.Errorf("no row of a whole cycle got a countdown; the last is %s. %s", c.last.Status, c.last.Hint)
		}
		result.Channels = append(result.Channels, &ChannelResult{Channel: c.name, LabScores: scores, Outcomes: outcomes})
	}
	result.Rig = scoreJoint(result.Channels)
	return result, nil
}

// Train bundles what the rig has learned by the end of the files, with the scores that it earned on the way.
func (p *Played) Train(rig *lab.Rig, c Config) (*Result, error) {
	learned := map[string]*lab.Learned{}
	for _, channel := range p.channels {
		if err := checkCycles(channel.last.Cycles, MinCycles); err != nil {
			return nil, err
		}
		learned[channel.name] = rig.Channel(channel.name).Learned()
	}
	bundle, err := lab.LearnedBundle(c.Name, c.Data, learned)
	if err != nil {
		return nil, err
	}
	result, err := p.Result(bundle)
	if err != nil {
		return nil, err
	}
	bundle.Lab.Limits = append(bundle.Lab.Limits, c.Limits...)
	bundle.Lab.Scores = cmp.Or(result.Rig, result.Channels[0].LabScores)
	return result, nil
}

// ErrNoCycle means that what was played held no whole cycle.
var ErrNoCycle = errors.New("scoring needs a whole cycle between two failures")
