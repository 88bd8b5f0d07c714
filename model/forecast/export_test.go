package forecast

// WithBackground returns m with another background file, without loading its trees again.
func (m Model) WithBackground(text []byte) (_ *Model, err error) {
	m.background, err = parseBackground(text)
	return &m, err
}
