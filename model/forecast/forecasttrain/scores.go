package forecasttrain

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/internal/num"
)

// Forecasts a few days apart share their outcome, so intervals resample blocks
// of time: six horizons long, or shorter if that leaves under ten.
const (
	resamples     = 500
	blockHorizons = 6
	fewestBlocks  = 10
)

// daily is the rest of a forecast at midnight.
type daily struct {
	point
	table               model.QuestionTable
	expected, low, high float64
}

// score sets the base rate and the scores of the forecasts, which answer q.
func (e *Evaluation) score(q question, days []daily, next etas.Scores) {
	m := e.Model.Manifest()
	first, last := e.Forecasts[0].Day, e.Forecasts[len(e.Forecasts)-1].Day
	rows := func(midnight, onlyQuiet bool) []Forecast {
		return slices.DeleteFunc(slices.Clone(e.Forecasts), func(f Forecast) bool { return f.Midnight != midnight || onlyQuiet && !f.Quiet })
	}
	e.BaseRate = baseRateOr(m.BaseRate, rows(true, false))
	table := func(midnight, onlyQuiet bool) model.ScoreTable {
		return e.scoreTable(rows(midnight, onlyQuiet), blockDays(q.days, last-first))
	}
	s := &model.CatalogScores{
		From: catalog.FromDays(first), To: catalog.FromDays(last), Mc: new(m.Region.Mc), Episodes: q.episodes(first, last+q.days),
		PerEvent: table(false, false), PerDay: table(true, false),
		QuietPerEvent: table(false, true), QuietPerDay: table(true, true),
		Questions: scoreQuestions(m, q.series, days), Count: scoreCounts(q, days),
	}
	s.TooFewEpisodes = s.Episodes < model.MinEpisodes
	if num.Finite(next.Temporal) {
		s.NextEvent = &model.NextEventScores{Events: next.Events, Temporal: next.Temporal}
		if num.Finite(next.Spatial) {
			s.NextEvent.Spatial = &next.Spatial
		}
	}
	e.Scores = s
}

func blockDays(horizon, period float64) float64 {
	return max(horizon, min(blockHorizons*horizon, period/fewestBlocks))
}

// baseRateOr returns the base rate of training or, for a model that has none, that of
// the rows themselves, which is the harder one to beat.
func baseRateOr(training float64, rows []Forecast) float64 {
	if training > 0 {
		return training
	}
	return (float64(positives(rows)) + 0.5) / float64(len(rows)+1)
}

func positives(rows []Forecast) (count int) {
	for _, f := range rows {
		count += int(indicator(f.Happened))
	}
	return count
}

func served(f Forecast) float64 { return f.Served }

func (e *Evaluation) scoreTable(rows []Forecast, blockDays float64) model.ScoreTable {
	t := model.ScoreTable{Forecasts: len(rows), Positives: positives(rows)}
	if len(rows) == 0 {
		return t
	}
	m, b := e.Model.Manifest(), newBootstrap(rows, blockDays)
	skill := func(p func(Forecast) float64) model.Skill { return b.skill(p, p, e.BaseRate) }
	t.Served, t.BaseRate = skill(served), skill(func(Forecast) float64 { return e.BaseRate })
	if t.Rate = t.Served; m.TreesTerm.Weight > 0 {
		t.Rate = skill(func(f Forecast) float64 { return f.Rate })
	}
	if len(m.Features) > 0 {
		t.Trees = skill(func(f Forecast) float64 { return f.Trees })
		t.X6 = b.skill(func(f Forecast) float64 { return m.X6.Predict([]float64{f.X6}) }, func(f Forecast) float64 { return f.X6 }, e.BaseRate)
	}
	return t
}

func scoreQuestions(m *model.CatalogManifest, s series, days []daily) (all []model.QuestionScores) {
	for i, magnitude := range model.TableMagnitudes {
		for j, horizon := range model.TableDays {
			q := s.ask(magnitude, horizon)
			var rows []Forecast
			var sum float64
			for _, d := range days {
				if p := d.table[i][j]; q.known(d.point) && !q.inHole(d.point) && !math.IsNaN(p) {
					rows, sum = append(rows, Forecast{Day: d.day, Served: p, Happened: q.happens(d.point)}), sum+p
				}
			}
			if len(rows) == 0 {
				continue
			}
			first, last, n := rows[0].Day, rows[len(rows)-1].Day, float64(len(rows))
			scores := model.QuestionScores{
				Magnitude: magnitude, HorizonDays: horizon, Episodes: q.episodes(first, last+horizon),
				Forecast: sum / n, Happened: float64(positives(rows)) / n,
			}
			if scores.Episodes >= model.MinEpisodes {
				// Sequences outlast a short horizon, so its blocks are no shorter than the model's own.
				b := newBootstrap(rows, blockDays(max(horizon, m.HorizonDays), last-first))
				scores.Skill = b.skill(served, served, baseRateOr(m.TableBaseRates[i][j], rows))
			}
			all = append(all, scores)
		}
	}
	return all
}

func scoreCounts(q question, days []daily) *model.CountScores {
	if len(days) == 0 {
		return nil
	}
	c, n := &model.CountScores{}, float64(len(days))
	for _, d := range days {
		came := float64(q.came(d.point))
		c.Expected, c.Came, c.InRange = c.Expected+d.expected, c.Came+came, c.InRange+indicator(came >= d.low && came <= d.high)
	}
	c.Expected, c.Came, c.InRange = c.Expected/n, c.Came/n, c.InRange/n
	return c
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

func one(Forecast) float64 { return 1 }

// ratio estimates the sum of top over the sum of bottom.
func (b *bootstrap) ratio(top, bottom func(Forecast) float64) *model.Estimate {
	tops, bottoms := b.sums(top), b.sums(bottom)
	return b.estimate(func(draw []float64) float64 { return floats.Dot(draw, tops) / floats.Dot(draw, bottoms) })
}

// skill scores a probability, and the ranking that it comes from.
func (b *bootstrap) skill(probability, rank func(Forecast) float64, baseRate float64) model.Skill {
	brier := func(p float64, f Forecast) float64 { return (p - indicator(f.Happened)) * (p - indicator(f.Happened)) }
	return model.Skill{
		AUC: b.estimate(b.auc(rank)),
		BrierSkill: b.ratio(
			func(f Forecast) float64 { return brier(baseRate, f) - brier(probability(f), f) },
			func(f Forecast) float64 { return brier(baseRate, f) }),
		LogGain:  b.ratio(func(f Forecast) float64 { return logLoss(baseRate, f.Happened) - logLoss(probability(f), f.Happened) }, one),
		Accuracy: b.ratio(func(f Forecast) float64 { return indicator(probability(f) >= 0.5 == f.Happened) }, one),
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
