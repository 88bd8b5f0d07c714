// Package temporal follows the temporal ETAS model and the Omori score along a series of
// events. Forecasting and training share it.
package temporal

import (
	"math"
	"slices"
	"sort"

	"github.com/labquake/streamd/model/rate"
)

// The places of the stack's inputs. The rate stack takes those before InputTrees.
const (
	InputETAS = iota
	InputOmori
	InputTrees
	InputCount
)

// omoriFloor keeps the score's logarithm finite through years of silence.
const omoriFloor = 1e-3

// Rates follows the rate models along one series. It sums the events in blocks, so
// that a change far back costs its own block and not every event since. The blocks
// depend only on the series, so the state does not depend on how that arrived.
type Rates struct {
	model      rate.Model
	horizon    *rate.Horizon
	background *Background

	origin rate.State // at the first event
	blocks []*block
	open   rate.State // of the events after the last block, alone
	added  int
	spare  map[float64]*block // blocks that followed a change, by their last time
}

type block struct {
	times, mags []float64
	end         int        // in the series
	own, total  rate.State // of its events alone, and of everything up to its end
}

// NewRates returns rates for forecasts of the given days.
func NewRates(m rate.Model, horizonDays float64, background *Background) *Rates {
	return &Rates{model: m, horizon: m.Horizon(horizonDays), background: background, spare: map[float64]*block{}}
}

// Invalidate says that the series has changed from position on.
func (r *Rates) Invalidate(position int) {
	if position >= r.added {
		return
	}
	kept := sort.Search(len(r.blocks), func(i int) bool { return r.blocks[i].end > position })
	for _, b := range r.blocks[kept:] {
		r.spare[b.times[len(b.times)-1]] = b
	}
	r.blocks, r.open = r.blocks[:kept], rate.State{}
	r.added, _ = r.closed()
}

// closed returns the number of events in the blocks, and the state after them.
func (r *Rates) closed() (int, *rate.State) {
	if len(r.blocks) == 0 {
		return 0, &r.origin
	}
	last := r.blocks[len(r.blocks)-1]
	return last.end, &last.total
}

// At returns the state on the given day, after all the events given. There must
// be at least one, and no fewer than at the last call.
func (r *Rates) At(times, mags []float64, day float64) rate.State {
	if r.added == 0 {
		r.origin = r.background.stateAt(times[0])
	}
	for r.added < len(times) {
		r.extend(times, mags)
	}
	clear(r.spare)
	start, before := r.closed()
	state := *before
	if start < r.added {
		state.Join(&r.open)
	}
	if day > times[len(times)-1] {
		state.Advance(day)
	}
	return state
}

// extend adds events up to the end of a block, or of the series.
func (r *Rates) extend(times, mags []float64) {
	const shortest = 128
	start, before := r.closed()
	from := min(max(r.added, start+shortest), len(times))
	last := slices.IndexFunc(times[from:], endsBlock)
	if last < 0 {
		r.add(times, mags)
		return
	}
	end := from + last + 1
	b := r.spare[times[end-1]]
	if b == nil || !slices.Equal(b.times, times[start:end]) || !slices.Equal(b.mags, mags[start:end]) {
		r.add(times[:end], mags)
		b = &block{times: slices.Clone(times[start:end]), mags: slices.Clone(mags[start:end]), own: r.open}
	}
	delete(r.spare, times[end-1])
	b.end, b.total = end, *before
	b.total.Join(&b.own)
	r.blocks, r.open, r.added = append(r.blocks, b), rate.State{}, end
}

func (r *Rates) add(times, mags []float64) {
	for ; r.added < len(times); r.added++ {
		r.open.Add(times[r.added], r.model.Productivity(mags[r.added]))
	}
}

// endsBlock picks one time in 256 by its hash. An event that joins or leaves the series
// then moves no boundary but those beside it.
func endsBlock(day float64) bool { return math.Float64bits(day)*0x9e3779b97f4a7c15>>56 == 0 }

// Inputs returns the stack's inputs for a state, with the trees' left at zero.
func (r *Rates) Inputs(s *rate.State) [InputCount]float64 {
	return [InputCount]float64{
		InputETAS:  math.Log(r.horizon.Count(s)),
		InputOmori: math.Log(r.horizon.Omori(s) + omoriFloor),
	}
}

// CarriedShare returns how much of the Omori score of s, the state on the given
// day, comes from the background and not from the series, which starts at first.
func (r *Rates) CarriedShare(s *rate.State, first, day float64) float64 {
	carried := r.background.stateAt(first)
	carried.Advance(day)
	return r.horizon.Omori(&carried) / (r.horizon.Omori(s) + omoriFloor)
}
