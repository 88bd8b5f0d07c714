package sensor

import (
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
