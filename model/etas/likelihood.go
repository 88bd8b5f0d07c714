package etas

import (
	"math"
	"slices"
	"sort"

	"github.com/tphakala/simd/f64"
)

// The places of the fitted parameters in a vector. Those from byD on need an area.
const (
	byMu = iota
	byK
	byAlpha
	byC
	byP
	byD
	byGamma
	byRho
	byRupture
	fitted
)

type vector [fitted]float64

// likelihood is Σ log rate(event) - ∫ rate, for one view of what the catalogue missed.
// Building it takes time about linear in the events. Each evaluation then reads only
// a short sum for each target, and tables by class of magnitude.
type likelihood struct {
	base    Model
	spatial bool

	targets []target
	weight  float64 // the events for which each target stands
	// The pairs of a target and a possible parent, target by target.
	ages, km2s, logWeights, hidden []float64
	parentClasses                  []uint8

	days     float64 // observed, each by the share of events detected
	exposure []classExposure

	scratch [3][]float64
}

type target struct {
	end        int     // of its pairs
	background float64 // u at its place
	fromIt     float64 // the chance that it is background, at the last evaluation
}

// classExposure is how much the events of one class could be seen to trigger. It is the
// product of a part in time and a part in space, which is exact while either kernel is
// that of the base model.
type classExposure struct {
	own, hidden spectrum // for K 1; own leaves out the factor of Alpha too
	coverage    ringValues
	total       float64 // the class's count of aftershocks under the base model
}

// setPairs lists the likely parents of the records at the given positions.
func (l *likelihood) setPairs(p *Process, records []record, positions []int) {
	const precision, usualPairs = 0.5, 64
	m := p.model
	parents, sources := query{law: p.law, precision: precision}, query{precision: precision}
	l.targets, l.parentClasses = l.targets[:0], l.parentClasses[:0]
	for _, column := range []*[]float64{&l.ages, &l.km2s, &l.logWeights, &l.hidden} {
		*column = slices.Grow((*column)[:0], usualPairs*len(positions))
	}
	var earlier past
	var terms []term
	added := 0
	for number, position := range positions {
		e := &records[position]
		// An event at the very same time is no parent: catalogues that give only dates
		// would otherwise drive C to nothing.
		for terms = terms[:0]; records[added].Day < e.Day; added++ {
			terms = append(terms, p.term(&records[added], added))
		}
		earlier.add(terms...)
		at, density := place{}, 1.0
		if l.spatial {
			at = newPlace(e.Latitude, e.Longitude)
			density = p.background().density(&sources, at, number)
		}
		parents.start(at, e.Day, m.Mu*density)
		earlier.search(&parents)
		for _, pick := range parents.picks {
			r := &records[pick.index]
			l.ages, l.km2s = append(l.ages, e.Day-r.Day), append(l.km2s, pick.km2)
			l.logWeights, l.hidden = append(l.logWeights, pick.weight), append(l.hidden, r.hidden)
			l.parentClasses = append(l.parentClasses, uint8(m.class(r.Mag)))
		}
		l.targets = append(l.targets, target{end: len(l.ages), background: density})
	}
	f64.LogInPlace(l.logWeights)
	f64.AddScaled(l.logWeights, -1/m.Tau, l.ages)
}

// setExposure sweeps back through the spans, which start at the first record. Time
// before the day from is not observed.
func (l *likelihood) setExposure(p *Process, records []record, spans []span, from float64) {
	m := p.model
	l.days, l.exposure = 0, nil
	var ahead, loss spectrum // ahead[k] is ∫ seen(t) exp(-(t - now) / lifetimes[k]) dt
	back := func(days, seen float64) {
		l.days += days * seen
		p.law.losses(&loss, days)
		for k := range ahead {
			ahead[k] += loss[k] * (seen*p.law.lifetimes[k] - ahead[k])
		}
	}
	for i := range slices.Backward(records) {
		r := &records[i]
		for n := len(spans); n > 0 && spans[n-1].end > r.Day; n-- {
			start, s := r.Day, spans[n-1]
			if n > 1 {
				start = spans[n-2].end
			}
			observed := clamp(from, start, s.end)
			if back(s.end-observed, s.seen); observed > start {
				back(observed-start, 0)
			}
			spans = spans[:n-1]
		}
		class := m.class(r.Mag)
		for len(l.exposure) <= class {
			l.exposure = append(l.exposure, classExposure{})
		}
		e, weight := &l.exposure[class], r.productivity*ahead.dot(&p.law.weights)
		f64.AddScaled(e.own[:], r.inArea, ahead[:])
		f64.AddScaled(e.hidden[:], r.hidden*r.inArea, ahead[:])
		e.total += weight * r.inArea
		if l.spatial {
			coverage := p.area.coverage(&r.Event, r.Mag-m.Mc)
			f64.AddScaled(e.coverage[:], weight, coverage[:])
		}
	}
}

// expected returns ∫ rate.
func (l *likelihood) expected(m *Model) float64 {
	law, sum := newOmori(&m.Parameters), m.Mu*l.days
	for class := range l.exposure {
		e, mag := &l.exposure[class], m.classMag(class)
		if e.total <= 0 {
			continue
		}
		count := m.productivity(mag)*e.own.dot(&law.weights) + m.K*e.hidden.dot(&law.weights)
		if l.spatial {
			masses := ringMasses(m.width(mag), m.Rho)
			count *= masses.dot(&e.coverage) / e.total
		}
		sum += count
	}
	return sum
}

// classTerms are what the pairs of one class of parent share.
type classTerms struct {
	size, excess              float64 // the factor of Alpha, and the slope of its log
	logScale, width, logWidth float64
	perWidth, fromD           float64 // 1/width, and the part of the width that D gives
}

// evaluate returns the log-likelihood at x, its gradient, and the sum of the outer
// products of each event's gradient, which estimates the Fisher information.
func (l *likelihood) evaluate(x *vector) (value float64, gradient vector, information [fitted]vector) {
	m := l.model(x)
	var table [classes]classTerms
	for class := range l.exposure {
		mag, t := m.classMag(class), &table[class]
		*t = classTerms{size: m.productivity(mag) / m.K, logScale: x[byK], width: 1, excess: math.Ln10 * (mag - m.Mc)}
		if l.spatial {
			t.width, t.fromD = m.width(mag), m.D*pow10(m.Gamma*(mag-m.Mc))
			t.logWidth, t.perWidth = math.Log(t.width), 1/t.width
			t.logScale += math.Log(m.Rho/math.Pi) + m.Rho*t.logWidth
		}
	}
	first := 0
	for i := range l.targets {
		t := &l.targets[i]
		by := l.triggered(m, &table, first, t.end)
		by[byMu] = m.Mu * t.background
		rate := by[byMu] + by[byK]
		value, t.fromIt, first = value+l.weight*math.Log(rate), by[byMu]/rate, t.end
		f64.Scale(by[:], by[:], 1/rate)
		for j, slope := range by {
			gradient[j] += l.weight * slope
			for k := range j + 1 {
				information[k][j] += l.weight * slope * by[k]
			}
		}
	}
	const step = 1e-6
	expected := l.expected(m)
	for j := range x {
		moved := *x
		moved[j] += step
		gradient[j] -= (l.expected(l.model(&moved)) - expected) / step
	}
	return value - expected, gradient, information
}

// triggered returns the gradient of the rate that the pairs from first to end give.
// The rate itself is the entry byK.
func (l *likelihood) triggered(m *Model, table *[classes]classTerms, first, end int) (by vector) {
	n := end - first
	for i := range l.scratch {
		l.scratch[i] = slices.Grow(l.scratch[i][:0], n)[:n]
	}
	ages, km2s, parents := l.ages[first:end], l.km2s[first:end], l.parentClasses[first:end]
	logAges, logSpreads, rates := l.scratch[0], l.scratch[1], l.scratch[2]
	for i, class := range parents {
		t := &table[class]
		logAges[i], logSpreads[i], rates[i] = ages[i]+m.C, km2s[i]+t.width, l.logWeights[first+i]+t.logScale
	}
	f64.LogInPlace(logAges)
	f64.LogInPlace(logSpreads)
	f64.AddScaled(rates, -m.P, logAges)
	f64.AddScaled(rates, -(1 + m.Rho), logSpreads)
	f64.ExpInPlace(rates)
	var sum, alpha, c, d, gamma, width, logWidth float64
	for i, hidden := range l.hidden[first:end] {
		t := &table[parents[i]]
		own := rates[i] * t.size
		rate := own + rates[i]*hidden
		rates[i] = rate
		byWidth := rate * (m.Rho*t.perWidth - (1+m.Rho)/(km2s[i]+t.width))
		sum, alpha, c = sum+rate, alpha+own*t.excess, c+rate/(ages[i]+m.C)
		d, gamma = d+byWidth*t.fromD, gamma+byWidth*t.fromD*t.excess
		width, logWidth = width+byWidth*t.width, logWidth+rate*t.logWidth
	}
	by[byK], by[byAlpha], by[byC], by[byP] = sum, alpha, -m.P*m.C*c, -f64.DotProduct(rates, logAges)
	if l.spatial {
		by[byD], by[byGamma], by[byRupture] = d, gamma, width-d
		by[byRho] = sum + m.Rho*(logWidth-f64.DotProduct(rates, logSpreads))
	}
	return by
}

// The search moves the logarithms of the parameters that are scales.
func toVector(p *Parameters) vector {
	return vector{math.Log(p.Mu), math.Log(p.K), p.Alpha, math.Log(p.C), p.P, math.Log(p.D), p.Gamma, math.Log(p.Rho), math.Log(p.Rupture)}
}

func (l *likelihood) model(x *vector) *Model {
	m := l.base
	m.Mu, m.K, m.Alpha, m.C, m.P = math.Exp(x[byMu]), math.Exp(x[byK]), x[byAlpha], math.Exp(x[byC]), x[byP]
	m.D, m.Gamma, m.Rho, m.Rupture = math.Exp(x[byD]), x[byGamma], math.Exp(x[byRho]), math.Exp(x[byRupture])
	return &m
}

// uniformShare returns the most likely [Model.Uniform], at the last evaluation. Where the
// background is even, the sources only add noise, which the tail of the kernel f would be
// fitted to smooth.
func (l *likelihood) uniformShare(u *background) float64 {
	const steps = 200
	return float64(sort.Search(steps, func(step int) bool {
		// The log-likelihood is concave in the share, and this is its slope.
		var slope float64
		for _, t := range l.targets {
			change := t.fromIt * (u.even - u.uniform*t.background) / (u.uniform * (1 - u.uniform) * t.background)
			slope += change / (1 + change*(float64(step)/steps-u.uniform))
		}
		return slope <= 0
	})) / steps
}
