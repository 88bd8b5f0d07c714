package forecast

import "github.com/labquake/streamd/model/forecast/internal/temporal"

// WithBackground returns m with another background file, without loading its trees again.
func (m Model) WithBackground(text []byte) (_ *Model, err error) {
	m.background, err = temporal.ParseBackground(text)
	return &m, err
}
