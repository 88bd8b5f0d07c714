package forecasttrain

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
)

// Forecasts a few days apart share their outcome, so intervals resample blocks
// of time: six horizons long, or shorter if that leaves under ten.
const (
	resamples     = 500
	blockHorizons = 6
	fewestBlocks  = 10
)

func score(m *model.CatalogManifest, forecasts []Forecast) *model.CatalogScores {
	first, last := forecasts[0].Day, forecasts[len(forecasts)-1].Day
	blockDays := max(m.HorizonDays, min(blockHorizons*m.HorizonDays, (last-first)/fewestBlocks))
	table := func(midnight, onlyQuiet bool) model.ScoreTable {
		leftOut := func(f Forecast) bool { return f.Midnight != midnight || onlyQuiet && !f.Quiet }
		return scoreTable(m, slices.DeleteFunc(slices.Clone(forecasts), leftOut), blockDays)
	}
	return &model.CatalogScores{
		From: catalog.FromDays(first), To: catalog.FromDays(last), Mc: new(m.Region.Mc),
		PerEvent: table(false, false), PerDay: table(true, false),
		QuietPerEvent: table(false, true), QuietPerDay: table(true, true),
	}
}

func scoreTable(m *model.CatalogManifest, rows []Forecast, blockDays float64) model.ScoreTable {
	t := model.ScoreTable{Forecasts: len(rows)}
	if len(rows) == 0 {
		return t
	}
	for _, f := range rows {
		t.Positives += int(indicator(f.Happened))
	}
	b := newBootstrap(rows, blockDays)
	base := m.Stack.BaseRate
	skill := func(p func(Forecast) float64) model.Skill { return b.skill(p, p, base) }
	t.Served = skill(func(f Forecast) float64 { return f.Served })
	t.Trees = skill(func(f Forecast) float64 { return f.Trees })
	t.Rate = skill(func(f Forecast) float64 { return f.Rate })
	t.BaseRate = skill(func(Forecast) float64 { return base })
	t.X6 = b.skill(func(f Forecast) float64 { return m.X6.Predict([]float64{f.X6}) }, func(f Forecast) float64 { return f.X6 }, base)
	return t
}

// bootstrap holds the same resamples for every forecast in a table.
type bootstrap struct {
	rows  []Forecast
	block []int // of each row
	// draws holds how often each block is drawn. The first has each once.
	draws [][]float64
}

func newBootstrap(rows []Forecast, blockDays float64) *bootstrap {
	b := &bootstrap{rows: rows, block: make([]int, len(rows))}
	period := func(i int) int { return int((rows[i].Day - rows[0].Day) / blockDays) }
	for i := 1; i < len(rows); i++ {
		b.block[i] = b.block[i-1] + min(1, period(i)-period(i-1))
	}
	blocks := b.block[len(rows)-1] + 1
	b.draws = append(b.draws, slices.Repeat([]float64{1}, blocks))
	rng := rand.New(rand.NewPCG(1, 1))
	for range resamples {
		draw := make([]float64, blocks)
		for range blocks {
			draw[rng.IntN(blocks)]++
		}
		b.draws = append(b.draws, draw)
	}
	return b
}

// estimate returns a statistic of the rows and its interval, or nil if it is undefined.
func (b *bootstrap) estimate(statistic func(draw []float64) float64) *model.Estimate {
	value := statistic(b.draws[0])
	if !num.Finite(value) {
		return nil
	}
	values := []float64{value}
	for _, draw := range b.draws[1:] {
		if v := statistic(draw); num.Finite(v) {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return &model.Estimate{Value: value, Low: stat.Quantile(0.025, stat.Empirical, values, nil), High: stat.Quantile(0.975, stat.Empirical, values, nil)}
}

// sums returns the total of a value over each block.
func (b *bootstrap) sums(value func(Forecast) float64) []float64 {
	sums := make([]float64, len(b.draws[0]))
	for i, f := range b.rows {
		sums[b.block[i]] += value(f)
	}
	return sums
}

// skill scores a probability, and the ranking that it comes from.
func (b *bootstrap) skill(probability, rank func(Forecast) float64, baseRate float64) model.Skill {
	ratio := func(top, bottom func(Forecast) float64) *model.Estimate {
		tops, bottoms := b.sums(top), b.sums(bottom)
		return b.estimate(func(draw []float64) float64 { return floats.Dot(draw, tops) / floats.Dot(draw, bottoms) })
	}
	one := func(Forecast) float64 { return 1 }
	brier := func(p float64, f Forecast) float64 { return (p - indicator(f.Happened)) * (p - indicator(f.Happened)) }
	return model.Skill{
		AUC: b.estimate(b.auc(rank)),
		BrierSkill: ratio(
			func(f Forecast) float64 { return brier(baseRate, f) - brier(probability(f), f) },
			func(f Forecast) float64 { return brier(baseRate, f) }),
		LogGain:  ratio(func(f Forecast) float64 { return logLoss(baseRate, f.Happened) - logLoss(probability(f), f.Happened) }, one),
		Accuracy: ratio(func(f Forecast) float64 { return indicator(probability(f) >= 0.5 == f.Happened) }, one),
	}
}

// auc returns the chance that a forecast followed by an event outranks one that
// is not, ties counting a half. It sorts once, for all the draws.
func (b *bootstrap) auc(rank func(Forecast) float64) func(draw []float64) float64 {
	type ranked struct {
		rank     float64
		block    int32
		happened bool
	}
	rows := make([]ranked, len(b.rows))
	for i, f := range b.rows {
		rows[i] = ranked{rank(f), int32(b.block[i]), f.Happened}
	}
	slices.SortFunc(rows, func(x, y ranked) int { return cmp.Compare(x.rank, y.rank) })
	return func(draw []float64) float64 {
		var wins, hits, misses, tiedHits, tiedMisses float64
		for i, row := range rows {
			if row.happened {
				tiedHits += draw[row.block]
			} else {
				tiedMisses += draw[row.block]
			}
			if i+1 == len(rows) || rows[i+1].rank != row.rank {
				wins += tiedHits * (misses + tiedMisses/2)
				hits, misses, tiedHits, tiedMisses = hits+tiedHits, misses+tiedMisses, 0, 0
			}
		}
		return wins / (hits * misses)
	}
}
