package forecast

import (
	"fmt"
	"math"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/wire"
)

// Result is one forecast. A number that the region cannot give yet is NaN.
type Result struct {
	Model *Model
	// Time is the feed's clock: the time of its newest event or heartbeat. It is zero
	// until the region has had one of them.
	Time time.Time
	// Backfill is true while history is being loaded, and for a forecast that is issued over a day late.
	Backfill bool
	// Events counts the region's events, and Newest is the last of them, if there is one.
	Events int
	Newest catalog.Event
	// AtEvent is true if the arrival of Newest caused this forecast, and AtMidnight if it
	// is one of the daily forecasts of a [Replay].
	AtEvent, AtMidnight bool
	// Ready is false while the region has too little history to forecast.
	Ready bool

	// Probability is the chance of an event of the model's magnitude or more within its horizon.
	Probability float64
	// RateProbability and TreesProbability are the same chance from the rate model alone, and from the trees alone.
	RateProbability, TreesProbability float64
	// Table holds the chances of M5+ and of M6+ within 1, 7, 15 and 30 days.
	Table model.QuestionTable
	// Expected is the mean count of target events within the horizon. The count lies
	// from ExpectedLow to ExpectedHigh with a chance of at least 95%.
	Expected, ExpectedLow, ExpectedHigh float64
	// Mainshock is the largest event of a sequence that is under way, and LargerDay7 the
	// chance of a larger one in the region within a week. With no sequence they are zero and NaN.
	Mainshock  catalog.Event
	LargerDay7 float64

	// BValue and BPositive are two estimates of the Gutenberg-Richter slope of the newest events.
	BValue, BPositive float64
	// Drivers names the features that move the trees' answer most, either way.
	Drivers [3]string
	// Features are those of the newest event, and nil until a whole window of events precedes it.
	FeatureNames []string
	Features     []float64
}

func emptyResult(m *Model) Result {
	nan := math.NaN()
	return Result{
		Model: m, Probability: nan, RateProbability: nan, TreesProbability: nan,
		Table:    model.QuestionTable{{nan, nan, nan, nan}, {nan, nan, nan, nan}},
		Expected: nan, ExpectedLow: nan, ExpectedHigh: nan, LargerDay7: nan, BValue: nan, BPositive: nan,
	}
}

// Message returns the result as the daemon publishes it for a region of the given name.
func (r *Result) Message(region string) wire.CatalogPrediction {
	c, numbers := r.Model.manifest, make([]float64, 0, 24)
	number := func(x float64) *float64 { // wire.Number, with one allocation for them all
		if !num.Finite(x) {
			return nil
		}
		numbers = append(numbers, x)
		return &numbers[len(numbers)-1]
	}
	m5, m6 := &r.Table[0], &r.Table[1]
	p := wire.CatalogPrediction{
		Envelope: wire.NewEnvelope(r.Time, wire.OK), Region: region, Model: r.Model.name, Events: r.Events, Backfill: r.Backfill,

		Magnitude: c.Magnitude, HorizonDays: c.HorizonDays, Probability: number(r.Probability),
		TreesProbability: number(r.TreesProbability), RateProbability: number(r.RateProbability),

		M5Day1: number(m5[0]), M5Day7: number(m5[1]), M5Day15: number(m5[2]), M5Day30: number(m5[3]),
		M6Day1: number(m6[0]), M6Day7: number(m6[1]), M6Day15: number(m6[2]), M6Day30: number(m6[3]),

		Expected: number(r.Expected), ExpectedLow: number(r.ExpectedLow), ExpectedHigh: number(r.ExpectedHigh),

		BValue: number(r.BValue), BPositive: number(r.BPositive),
		Driver1: r.Drivers[0], Driver2: r.Drivers[1], Driver3: r.Drivers[2],
	}
	if e := &r.Newest; r.Events > 0 {
		p.EventID, p.EventTime = e.Key(), e.Time
		p.EventMag, p.EventLatitude, p.EventLongitude = number(e.Mag), number(e.Latitude), number(e.Longitude)
	}
	if c.BaseRate > 0 {
		p.BaseRate = number(c.BaseRate)
	}
	if e := &r.Mainshock; !math.IsNaN(r.LargerDay7) {
		p.MainshockID, p.MainshockMag, p.LargerDay7 = e.Key(), number(e.Mag), number(r.LargerDay7)
	}
	if !r.Ready {
		p.Envelope = wire.NewEnvelope(r.Time, wire.Warming)
		p.Hint = fmt.Sprintf("needs more history: events of M%g+ over %d days, or %d of them; it holds %d", c.Region.Mc, warmDays, c.Window+1, r.Events)
	}
	return p
}
