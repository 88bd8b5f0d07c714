package forecasttrain

import (
	"math"

	"gonum.org/v1/gonum/optimize"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/forecast/internal/temporal"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/stack"
)

const (
	// ridge is a prior on each of the stack's weights with a spread of 0.25. A
	// catalogue holds few independent sequences, and large weights fitted to
	// them do not carry over to the next.
	ridge = 16
	// eventShare is the weight of all event times against that of all midnights.
	eventShare = 0.25
	// scalingSpread is the prior's, on the logs of the scaling's b and exponent.
	scalingSpread = 0.2
)

// sample is a row of the stack's fit.
type sample struct {
	stack.Observation
	midnight bool
}

// weigh returns the rows with their weights set.
func weigh(samples []sample, horizonDays float64) []stack.Observation {
	var midnights float64
	for _, s := range samples {
		midnights += indicator(s.midnight)
	}
	perMidnight := midnightWeight(horizonDays)
	perEvent := eventShare * perMidnight * midnights / (float64(len(samples)) - midnights)
	rows := make([]stack.Observation, len(samples))
	for i, s := range samples {
		rows[i] = s.Observation
		if rows[i].Weight = perEvent; s.midnight {
			rows[i].Weight = perMidnight
		}
	}
	return rows
}

// fitStack weighs the given terms on rows that their models did not see. One
// weight fitted to noise gains half a nat on average, so the weights shrink by
// that share of their gain, as in James and Stein's estimator: with no more
// than that, the forecast is the base rate.
func fitStack(rows []stack.Observation, baseRate float64, terms []stack.Term) stack.Logistic {
	weights := stack.FitLogistic(rows, len(terms), ridge)
	var gain float64
	for _, row := range rows {
		gain += row.Weight * (logLoss(num.Sigmoid(row.Offset), row.Happened) - logLoss(num.Sigmoid(row.Margin(weights)), row.Happened))
	}
	shrink := 1 - 0.5/max(gain, 0.5)
	l := stack.Logistic{BaseRate: baseRate}
	for j, term := range terms {
		term.Weight = shrink * weights[j]
		l.Terms = append(l.Terms, term)
	}
	return l
}

func logLoss(p float64, happened bool) float64 {
	const least = 1e-12
	if !happened {
		p = 1 - p
	}
	return -math.Log(max(p, least))
}

// fitX6 returns the baseline forecast from x6 alone.
func fitX6(q question, points []point, x6 [][]float64, baseRate float64) stack.Logistic {
	term := newTerm(points, func(i int) float64 { return x6[i][0] })
	samples := make([]sample, len(points))
	for i, p := range points {
		o := stack.Observation{X: []float64{term.Centre(x6[i][0])}, Offset: num.Logit(baseRate), Happened: q.happens(p)}
		samples[i] = sample{o, p.midnight}
	}
	term.Weight = stack.FitLogistic(weigh(samples, q.days), 1, ridge)[0]
	return stack.Logistic{BaseRate: baseRate, Terms: []stack.Term{term}}
}

// scaled is one of a midnight's other questions, and its answer.
type scaled struct {
	p, step, ratio, weight float64
	happened               bool
}

// otherQuestions returns the table's questions at each midnight.
func otherQuestions(m *model.CatalogManifest, s series, points []point) []scaled {
	var questions []question
	for _, magnitude := range temporal.TableMagnitudes {
		for _, days := range temporal.TableDays {
			questions = append(questions, s.ask(magnitude, days))
		}
	}
	rates, horizons := temporal.NewRates(m.Rate, m.HorizonDays, &temporal.Background{}), temporal.NewHorizons(m)
	var rows []scaled
	for _, p := range points {
		if !p.midnight {
			continue
		}
		state := rates.At(s.times[:p.events], s.mags[:p.events], p.day)
		x, ratios := rates.Inputs(&state), horizons.Ratios(&state)
		probability := m.RateStack.Predict(x[:temporal.InputTrees])
		for i, q := range questions {
			if q.known(p) && q.magnitude >= m.Region.Mc-catalog.Tolerance {
				weight := midnightWeight(q.days) / float64(len(ratios)) // the horizons share their events
				rows = append(rows, scaled{probability, q.magnitude - m.Magnitude, ratios[i%len(ratios)], weight, q.happens(p)})
			}
		}
	}
	return rows
}

// fitScaling returns the most probable scaling, from a prior of 1 for both numbers.
func fitScaling(rows []scaled) (model.CatalogScaling, error) {
	scaling := func(x []float64) model.CatalogScaling {
		return model.CatalogScaling{B: math.Exp(x[0]), Exponent: math.Exp(x[1])}
	}
	cost := func(x []float64) float64 {
		s, sum := scaling(x), (x[0]*x[0]+x[1]*x[1])/(2*scalingSpread*scalingSpread)
		for _, r := range rows {
			sum += r.weight * logLoss(temporal.Scale(s, r.p, r.step, r.ratio), r.happened)
		}
		return sum
	}
	settings := &optimize.Settings{Converger: &optimize.FunctionConverge{Absolute: 1e-3, Iterations: 8}}
	result, err := optimize.Minimize(optimize.Problem{Func: cost}, []float64{0, 0}, settings, &optimize.NelderMead{SimplexSize: 0.1})
	if err != nil {
		return model.CatalogScaling{}, err
	}
	return scaling(result.X), nil
}
