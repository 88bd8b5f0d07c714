package labtrain

import (
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/model/tracker"
	"github.com/labquake/streamd/wire"
)

// maxPace allows for dead time between blocks of samples, which is 4% on the LANL rig.
const maxPace = 1.15

// dataset is one channel's windows, cut into cycles.
type dataset struct {
	*scan.Series
	names       []string // of the features
	rate, scale float64
	cycles      []cycle
	tsf         []float64 // for each window; NaN where the last failure is unknown
}

// cycle is the labelled windows from one rise of the label to the next.
type cycle struct {
	from, to int
	// A whole cycle was recorded from about its start to its failure.
	whole bool
}

func newDataset(series *scan.Series) (*dataset, error) {
	d := &dataset{Series: series, tsf: make([]float64, len(series.Windows))}
	for i := range d.Windows {
		w := &d.Windows[i]
		if w.TTF < 0 || math.IsInf(w.TTF, 0) {
			return nil, fmt.Errorf("run %s, sample %d: the time to failure is %v; it must be 0 or more", w.Run, w.Index, w.TTF)
		}
		if d.rate == 0 && w.Result.Status == wire.OK {
			d.names, d.rate, d.scale = w.Names, w.Rate, w.Scale
		}
	}
	d.cutCycles()
	return d, d.checkPace()
}

// checkPace refuses labels that do not fall by about a second each second: the
// rate, or their unit, is then not what it is taken to be.
func (d *dataset) checkPace() error {
	var fall, elapsed float64
	for _, c := range d.cycles {
		fall += d.Windows[c.from].TTF - d.Windows[c.to-1].TTF
		elapsed += d.seconds(c.to-1) - d.seconds(c.from)
	}
	if pace := fall / elapsed; pace < 1/maxPace || pace > maxPace {
		rate := d.Windows[d.cycles[0].from].Rate
		return fmt.Errorf("%w: at %.0f samples a second it falls by %.3g a second. If the labels are right, the rate is near %.3g",
			ErrPace, rate, pace, rate/pace)
	}
	return nil
}

// checkUniform refuses windows that one model cannot serve together.
func (d *dataset) checkUniform() error {
	if d.rate == 0 {
		r := &d.Windows[len(d.Windows)-1].Result
		return fmt.Errorf("no window is usable; the last is %s. %s", r.Status, r.Hint)
	}
	for i := range d.Windows {
		switch w := &d.Windows[i]; {
		case w.Result.Status != wire.OK:
		case !ingest.SameRate(w.Rate, d.rate):
			return fmt.Errorf("run %s is at %.0f samples a second and an earlier one at %.0f; a model has one rate", w.Run, w.Rate, d.rate)
		case w.Scale != d.scale:
			return fmt.Errorf("%w: run %s has features at scale %g and an earlier run at %g", ErrScale, w.Run, w.Scale, d.scale)
		}
	}
	return nil
}

// cutCycles finds the cycles, and each window's time since the last failure.
func (d *dataset) cutCycles() {
	var cut []tracker.Cycle
	var lengths []float64
	end := 0
	for run := range d.Runs() {
		var labelled []int
		for _, w := range run {
			if d.tsf[end] = math.NaN(); !math.IsNaN(w.TTF) {
				labelled = append(labelled, end)
			}
			end++
		}
		for _, c := range tracker.Cycles(gather(labelled, d.sample)) {
			from, to := labelled[0], labelled[len(c.Samples)-1]+1
			if labelled = labelled[len(c.Samples):]; c.AfterFailure {
				until := end
				if len(labelled) > 0 {
					until = labelled[0]
				}
				d.countFrom(min(cut[len(cut)-1].Failure(), d.seconds(from)), from, until)
			}
			d.cycles, cut, lengths = append(d.cycles, cycle{from: from, to: to}), append(cut, c), append(lengths, c.Samples[0].TTF)
		}
	}
	if len(cut) == 0 {
		return
	}
	// A run's first cycle counts as whole too, if most of a usual one is there.
	enough := 0.7 * num.Median(lengths)
	for i, c := range cut {
		d.cycles[i].whole = c.ReachesFailure && (c.AfterFailure || lengths[i] >= enough)
	}
}

func (d *dataset) countFrom(failed float64, from, to int) {
	for i := from; i < to; i++ {
		d.tsf[i] = d.seconds(i) - failed
	}
}

// sample returns a window as the tracker takes it, as yet with no estimate.
func (d *dataset) sample(i int) tracker.Sample {
	w := &d.Windows[i]
	return tracker.Sample{Time: d.seconds(i), WindowTTF: math.NaN(), Amplitude: w.Result.Amplitude, TTF: w.TTF}
}

func (d *dataset) seconds(i int) float64 { return float64(d.Windows[i].Index) / d.Windows[i].Rate }

func (d *dataset) allCycles() []int {
	numbers := make([]int, len(d.cycles))
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func (d *dataset) wholeCycles() []int {
	return slices.DeleteFunc(d.allCycles(), func(i int) bool { return !d.cycles[i].whole })
}

// rows returns the windows of some cycles that models can learn from.
func (d *dataset) rows(cycles []int) (rows []int) {
	for _, number := range cycles {
		for i := d.cycles[number].from; i < d.cycles[number].to; i++ {
			if w := &d.Windows[i]; w.Result.Status == wire.OK && !math.IsNaN(w.TTF) {
				rows = append(rows, i)
			}
		}
	}
	return rows
}

func (d *dataset) labels(rows []int) []float64 {
	return gather(rows, func(i int) float64 { return d.Windows[i].TTF })
}

func gather[T any](rows []int, value func(int) T) []T {
	values := make([]T, len(rows))
	for j, i := range rows {
		values[j] = value(i)
	}
	return values
}
