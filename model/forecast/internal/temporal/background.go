package temporal

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/rate"
)

const (
	monthDays     = 30
	monthsCarried = 1200
	// typicalYears is how much of the newest history sets the typical activity.
	typicalYears = 10
)

// Background sums up the training catalogue, so that a region which is given
// only recent events forecasts nearly as one that has them all. A region uses
// just the part that precedes its own first event, so nothing is counted twice
// and no forecast sees its future.
type Background struct {
	// Tallies are for the features z and beta.
	Tallies catalog.Background `json:"tallies"`
	// Months holds the productivity a day in each 30 days from the day Start.
	Start  float64             `json:"start"`
	Months []rate.Productivity `json:"months"`
	// Typical stands for the days between the last month and a region's first event.
	Typical rate.Productivity `json:"typical"`
}

// NewBackground sums up a series of at least one event, observed until the day end.
func NewBackground(m rate.Model, times, mags []float64, end float64) *Background {
	months := min(int((end-times[0])/monthDays), monthsCarried)
	b := &Background{
		Tallies: catalog.NewBackground(times),
		Start:   end - float64(months*monthDays),
		Months:  make([]rate.Productivity, months),
	}
	for i, day := range times {
		if month := int((day - b.Start) / monthDays); day >= b.Start && month < months {
			p := m.Productivity(mags[i])
			b.Months[month].Omori += p.Omori / monthDays
			b.Months[month].ETAS += p.ETAS / monthDays
		}
	}
	b.Typical = typical(b.Months)
	return b
}

// typical returns the median year's productivity a day. One great earthquake
// would set the mean.
func typical(months []rate.Productivity) rate.Productivity {
	if len(months) == 0 {
		return rate.Productivity{}
	}
	var omori, etas []float64
	for end := len(months); end > 0 && len(omori) < typicalYears; end -= 12 {
		year := months[max(end-12, 0):end]
		var mean rate.Productivity
		for _, p := range year {
			mean.Omori += p.Omori / float64(len(year))
			mean.ETAS += p.ETAS / float64(len(year))
		}
		omori, etas = append(omori, mean.Omori), append(etas, mean.ETAS)
	}
	slices.Sort(omori)
	slices.Sort(etas)
	return rate.Productivity{Omori: omori[len(omori)/2], ETAS: etas[len(etas)/2]}
}

// ParseBackground reads and checks a background in JSON.
func ParseBackground(data []byte) (*Background, error) {
	b := &Background{}
	if err := json.Unmarshal(data, b); err != nil {
		return nil, err
	}
	// Far past any catalogue, yet small enough that no sum overflows.
	const mostProductive, furthestDay = 1e60, 1e7
	impossible := func(p rate.Productivity) bool {
		return min(p.Omori, p.ETAS) < 0 || max(p.Omori, p.ETAS) > mostProductive
	}
	if impossible(b.Typical) || slices.ContainsFunc(b.Months, impossible) {
		return nil, errors.New("a productivity is negative or too large")
	}
	if math.Abs(b.Start) > furthestDay || len(b.Months) > monthsCarried {
		return nil, fmt.Errorf("invalid background: %d months from day %g", len(b.Months), b.Start)
	}
	return b, nil
}

// Precedes reports whether the background says anything of the time before day.
func (b *Background) Precedes(day float64) bool { return len(b.Months) > 0 && day > b.Start }

// stateAt returns the rate state just before day.
func (b *Background) stateAt(day float64) rate.State {
	var s rate.State
	if !b.Precedes(day) {
		return s
	}
	from := b.Start
	for _, p := range b.Months {
		if from+monthDays > day {
			break
		}
		s.Spread(from, from+monthDays, p)
		from += monthDays
	}
	s.Spread(from, day, b.Typical)
	return s
}
