package etas

import (
	"errors"
	"math"
	"sync"
)

// Process is a model prepared for its area. It is safe for concurrent use.
type Process struct {
	model     *Model
	area      *Area // nil over time alone
	law       *omori
	detection *detection
	widths    [classes]float64
	masses    [classes]ringValues
	// shares holds the share of events that reach each class, and last a 0.
	shares []float64
	// mostProductive caps the productivity of future events.
	mostProductive float64
	background     func() *background

	mutex    sync.Mutex
	cascades map[[4]uint64]*cascade
}

// NewProcess checks a model, which must not be changed afterwards. With a nil area
// the process runs over time alone.
func NewProcess(m *Model, area *Area) (*Process, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	if area != nil && !(area.km2 > 0) {
		return nil, errors.New("the area is empty, or too thin for its bounds")
	}
	p := &Process{model: m, area: area, law: newOmori(&m.Parameters), detection: newDetection(m), cascades: map[[4]uint64]*cascade{}}
	for class := range classes {
		p.widths[class] = 1
		if area != nil {
			p.widths[class] = m.width(m.classMag(class))
			p.masses[class] = ringMasses(p.widths[class], m.Rho)
		}
	}
	p.shares = m.classShares()
	p.mostProductive = p.productivityCap()
	p.background = sync.OnceValue(func() *background { return newBackground(m, area) })
	return p, nil
}

// Model returns the model, which must not be changed.
func (p *Process) Model() *Model { return p.model }

// inArea returns the share of an event's aftershocks that fall in the area.
func (p *Process) inArea(e *Event) float64 {
	if p.area == nil {
		return 1
	}
	coverage := p.area.coverage(e, e.Mag-p.model.Mc)
	return coverage.dot(&p.masses[p.model.class(e.Mag)])
}

// startingProductivity returns what is expected of an event before any of its
// aftershocks is seen. A region's own data says little of events larger than it has
// had, and Alpha, fitted to small ones, runs low. So past the familiar magnitudes the
// productivity is raised, if need be, to that of Reasenberg and Jones's generic sequence.
func (p *Process) startingProductivity(s *state, r *record) float64 {
	const (
		// The USGS's parameters for shallow continental regions (a -2.42, p 0.98,
		// c 0.018 days) give an M5 this many aftershocks of its own size in genericDays.
		genericCount, genericDays = 0.0253, 15
	)
	m, mag := p.model, r.Mag
	own := m.productivity(mag)
	if m.Learning == nil || mag <= m.Learning.Familiar {
		return own
	}
	// An event in the area is taken to have its whole sequence there, and one outside
	// it as much as its kernel reaches in, against one on a straight edge.
	reached := max(r.inArea, 1e-3)
	if r.Outside {
		reached = max(r.inArea, 0.5)
	}
	generic := genericCount * pow10(mag-m.reference()) / (p.referenceShare(s) * p.law.within(genericDays) * reached)
	if generic <= own {
		return own
	}
	weight := min(mag-m.Learning.Familiar, 1)
	return math.Pow(own, 1-weight) * math.Pow(generic, weight)
}

// reference returns the magnitude at which a sequence is matched to the generic one.
func (m *Model) reference() float64 { return min(max(5, m.Mc), m.Magnitudes.Max-classWidth) }

// referenceShare returns the share of recent events that reach that magnitude.
func (p *Process) referenceShare(s *state) float64 {
	law := s.magnitudes(p.model.Magnitudes)
	return law.share(p.model.Mc, p.model.reference())
}

// term returns event number index as a term of the rate at later events.
func (p *Process) term(r *record, index int) term {
	t := term{width: p.widths[p.model.class(r.Mag)], day: r.Day, index: index}
	t.strength = r.productivity
	if p.area != nil {
		t.strength *= math.Sqrt(t.width) / (2 * math.Pi)
		t.place, t.code = newPlace(r.Latitude, r.Longitude), mortonCode(r.Latitude, r.Longitude)
	}
	return t
}
