package etas

import (
	"math"
	"slices"
)

// Activity stands for the events that a model was fitted to, for a history that starts
// among or after them.
type Activity struct {
	// Months holds the productivity in the area of the events of each 30 days from the day Start.
	Start  float64   `json:"start"`
	Months []float64 `json:"months"`
	// Lessons are in time order: at most one a year, and one at the end.
	Lessons []Lesson `json:"lessons,omitempty"`
}

const monthDays, mostMonths = 30, 1200

// Lesson is what a [History] had learned from the events up to a day.
type Lesson struct {
	Day float64 `json:"day"`
	// Background and Triggered hold the events that came from that part of the rate, and
	// those that were expected, as far as they are remembered.
	Background [2]float64 `json:"background"`
	Triggered  [2]float64 `json:"triggered"`
	// Slopes holds, for each range of magnitude, the events that ended in it and the
	// magnitude that all events covered in it.
	Slopes [ranges][2]float64 `json:"slopes"`
	// Incomplete is how far above Mc the catalogue's completeness lay.
	Incomplete float64 `json:"incomplete"`
}

func (s *state) lesson() Lesson {
	l := Lesson{
		Day: s.day, Incomplete: math.Round(s.drift.level*10) / 10,
		Background: [2]float64{roundUp(s.background.came), roundUp(s.background.expected)},
		Triggered:  [2]float64{roundUp(s.triggered.came), roundUp(s.triggered.expected)},
	}
	for j, r := range s.slopes {
		l.Slopes[j] = [2]float64{roundUp(r.events), roundUp(r.covered)}
	}
	return l
}

func (s *state) recall(l *Lesson) {
	s.background, s.triggered = factor{came: l.Background[0], expected: l.Background[1]}, factor{came: l.Triggered[0], expected: l.Triggered[1]}
	for j, r := range l.Slopes {
		s.slopes[j].slope = slope{r[0], r[1]}
	}
	s.drift = newDrift(int(math.Round(l.Incomplete / classWidth)))
}

func (a *Activity) limits() []limit {
	limits := []limit{{"start", a.Start, -1e7, 1e7}, {"months", float64(len(a.Months)), 0, mostMonths}}
	for _, productivity := range a.Months {
		limits = append(limits, limit{"activity", productivity, 0, 1e30})
	}
	for _, l := range a.Lessons {
		limits = append(limits, limit{"incomplete", l.Incomplete, 0, (driftLevels-1)*classWidth + tolerance})
		for i := range 2 {
			limits = append(limits, limit{"background lesson", l.Background[i], 1e-3, 1e30}, limit{"triggered lesson", l.Triggered[i], 1e-3, 1e30})
			for _, r := range l.Slopes {
				limits = append(limits, limit{"slope lesson", r[i], 0, 1e9})
			}
		}
	}
	return limits
}

// newState returns the state at the start of a catalogue, from what the model knows of
// the time before it. Only whole months before that day count, so no event counts twice.
func (p *Process) newState(day float64) state {
	s := state{day: day, background: newFactor(certain), triggered: newFactor(certain), drift: newDrift(0)}
	if l := p.model.Learning; l != nil {
		s.background, s.triggered = newFactor(l.Evidence), newFactor(triggeredEvidence)
		for _, lesson := range slices.Backward(p.model.Activity.Lessons) {
			if lesson.Day < day {
				s.recall(&lesson)
				break
			}
		}
	}
	p.flow(&s, math.Inf(1), p.typicalFlow(&s))
	from := p.model.Activity.Start
	for _, productivity := range p.model.Activity.Months {
		if from+monthDays > day {
			break
		}
		p.flow(&s, monthDays, productivity/monthDays)
		from += monthDays
	}
	p.flow(&s, max(day-from, 0), p.typicalFlow(&s))
	return s
}

// activity sums up the records by month, back from the day end. The months of a hole
// have the typical activity.
func (h *History) activity(end float64) Activity {
	months := min(int((end-h.records[0].Day)/monthDays), mostMonths)
	a := Activity{Start: end - float64(months*monthDays), Months: make([]float64, months), Lessons: h.lessons()}
	for _, q := range h.state.sequences[:h.state.active] {
		h.records[q.index].learned = q.mean()
	}
	for i := range h.records {
		r := &h.records[i]
		if month := int((r.Day - a.Start) / monthDays); r.Day >= a.Start && month < months {
			a.Months[month] += r.learned * r.productivity * r.inArea
		}
	}
	holes := h.Holes(end)
	for i, sum := range a.Months {
		if from := a.Start + float64(i*monthDays); sum == 0 && (Period{from, from + monthDays}).Meets(holes) {
			sum = monthDays * h.process.typicalFlow(&h.state)
		}
		a.Months[i] = math.Round(sum*1e6) / 1e6
	}
	return a
}

// lessons returns those of blocks that end a year or more apart, and last that of the present.
func (h *History) lessons() (all []Lesson) {
	const yearDays, most = 365, mostMonths / 12
	next := math.Inf(-1)
	for _, b := range h.blocks {
		if b.after.day >= next {
			all, next = append(all, b.after.lesson()), b.after.day+yearDays
		}
	}
	return append(all[max(len(all)-most, 0):], h.state.lesson())
}
