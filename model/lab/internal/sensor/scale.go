package sensor

import (
	"cmp"
	"math"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/wire"
)

const (
	// standardFloor is the LANL sensor's level between bursts, in counts. The
	// dither and the fixed thresholds were chosen for it.
	standardFloor = 3.0
	// A rig within this factor of it is left as it is.
	scaleSlack = 1.5
)

// Scaler gives each channel of a rig the extractor whose scale brings it to
// the level that the features are defined for. It is not safe for concurrent use.
type Scaler struct {
	unscaled *Extractor
	channels map[string]*Extractor
}

// NewScaler returns a scaler that has seen no channel.
func NewScaler(names []string, settings dsp.Settings) (*Scaler, error) {
	unscaled, err := NewExtractor(names, settings, 1)
	if err != nil {
		return nil, err
	}
	return &Scaler{unscaled, map[string]*Extractor{}}, nil
}

// Extractor returns the channel's extractor. The first healthy window that it
// is shown fixes the scale; until then the scale is 1.
func (s *Scaler) Extractor(channel string, samples []float32) *Extractor {
	if e, ok := s.channels[channel]; ok {
		return e
	}
	var r WindowResult
	checkSignal(&r, samples, 1)
	scale := standardFloor / r.Floor
	if r.Status != wire.OK || !(scale < math.MaxFloat32) {
		return s.unscaled
	}
	e := *s.unscaled
	if scale < 1/scaleSlack || scale > scaleSlack {
		e.scale = delimited.Round(scale, 2)
	}
	s.channels[channel] = &e
	return &e
}

// Knows reports whether the channel's scale is fixed yet.
func (s *Scaler) Knows(channel string) bool { return s.channels[channel] != nil }

// GainWatch keeps a live channel near the level that the features are defined for. A new scale
// makes old cycles incomparable, so the longer one has been in use, the more it takes to change it.
// The zero value is ready for a channel's first window.
type GainWatch struct {
	slack float64 // the factor by which the noise floor may be off; 0 at first
	off   int     // windows in a row in which it was further off
}

const (
	newRunSlack = 4
	midRunSlack = 16
	// midRunWindows in a row must be off, since the floor also rises in a burst.
	midRunWindows = 64
)

// NewRun says that the gain may have been set anew.
func (g *GainWatch) NewRun() { g.slack = newRunSlack }

// Adjust takes a window that e has read, and returns an extractor with a better scale, or nil to
// keep e. A window that a trained model accepts at that scale is right as it is.
func (g *GainWatch) Adjust(e *Extractor, r *WindowResult, accepted bool) *Extractor {
	factor := standardFloor / r.Floor
	if r.Status != wire.OK && r.Status != wire.OutOfRange || !(factor*e.scale < math.MaxFloat32) {
		return nil
	}
	slack, midRun := cmp.Or(g.slack, scaleSlack), g.slack == midRunSlack
	g.slack = midRunSlack
	if accepted || max(factor, 1/factor) <= slack {
		g.off = 0
		return nil
	}
	if g.off++; midRun && g.off < midRunWindows {
		return nil
	}
	g.off = 0
	return &Extractor{e.names, e.plan, delimited.Round(factor*e.scale, 2)}
}
