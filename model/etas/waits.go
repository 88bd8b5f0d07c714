package etas

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// [Learning.Waits] has a row for each level of activity, each four times the last. The
// bins of a row cover half an hour.
const waitLevels, waitBins = 5, 12

// silence is the time from the last event to a later day.
type silence struct {
	level   int
	hazards [waitBins]float64 // in each bin
	bin     int               // that the day is in, or waitBins if it is past them all
}

func (h *History) silence(day float64) (q silence) {
	const second, settled = 1.0 / 86400, 600.0 / 86400
	if len(h.records) == 0 {
		return silence{bin: waitBins}
	}
	p, s := h.process, h.state
	// The activity is the rate over the background's, once the last event has settled.
	later := s
	p.wait(&later, settled, 0)
	later.day += settled
	q.level = int(clamp(math.Log2(p.rates(&later).total/p.model.Mu)/2, 0, waitLevels-1))
	for ; q.bin < waitBins; q.bin++ {
		end := h.state.day + math.Ldexp(second, q.bin)
		if q.hazards[q.bin], _ = p.advance(&s, min(end, day), nil); day < end {
			break
		}
	}
	return q
}

// correctWait returns what [Learning.Waits] add to the log of the rate on a day, and to
// the hazard of the silence until then.
func (h *History) correctWait(day float64) (logRate, hazard float64) {
	l := h.process.model.Learning
	if l == nil || len(l.Waits) != waitLevels*waitBins {
		return 0, 0
	}
	q := h.silence(day)
	row := l.Waits[q.level*waitBins:][:waitBins]
	for i, w := range row {
		hazard += (w - 1) * q.hazards[i]
	}
	if q.bin < waitBins {
		logRate = math.Log(row[q.bin])
	}
	return logRate, hazard
}

// fitWaits appends all the events. It compares those that came in each bin with those
// expected, over the silences that end at the given positions and at the outside events
// just before them.
func (h *History) fitWaits(events []Event, positions []int) []float64 {
	const evidence, least, most = 20, 0.01, 5
	var came, expected [waitLevels][waitBins + 1]float64
	for _, position := range positions {
		first := position
		for first > h.Len() && events[first-1].Outside {
			first--
		}
		for h.Len() < first {
			h.Append(events[h.Len()])
		}
		for _, e := range events[first : position+1] {
			q := h.silence(e.Day)
			floats.Add(expected[q.level][:waitBins], q.hazards[:])
			if h.Append(e); !e.Outside {
				came[q.level][q.bin]++
			}
		}
	}
	for _, e := range events[h.Len():] {
		h.Append(e)
	}
	// Each level is drawn towards all of them together, and that towards 1.
	waits := make([]float64, waitLevels*waitBins)
	for bin := range waitBins {
		allCame, allExpected := float64(evidence), float64(evidence)
		for level := range waitLevels {
			allCame, allExpected = allCame+came[level][bin], allExpected+expected[level][bin]
		}
		for level := range waitLevels {
			ratio := (came[level][bin] + evidence*allCame/allExpected) / (expected[level][bin] + evidence)
			waits[level*waitBins+bin] = roundUp(clamp(ratio, least, most))
		}
	}
	return waits
}
