package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gorgonia.org/tensor"
)

// The tensor package's own engine must give the same result for each product of a dense layer.
func TestDotMatchesTheStandardEngine(t *testing.T) {
	const examples, inputs, outputs = Lanes, 5, 7
	rng := rand.New(rand.NewPCG(1, 2))
	view := func(e tensor.Engine, m Matrix, transposed bool) *tensor.Dense {
		d := tensor.New(tensor.WithShape(m.Rows, m.Cols), tensor.WithBacking(m.Data), tensor.WithEngine(e))
		if transposed {
			if err := d.T(); err != nil {
				t.Fatal(err)
			}
		}
		return d
	}
	x, w, dy := random(rng, inputs, examples), random(rng, inputs, outputs), random(rng, outputs, examples)
	for name, c := range map[string]struct {
		a, b, dst    Matrix
		aT, bT, dstT bool
	}{
		"x·w":   {x, w, random(rng, outputs, examples), true, false, true},
		"dy·wᵀ": {dy, w, random(rng, inputs, examples), true, true, true},
		"xᵀ·dy": {x, dy, random(rng, inputs, outputs), false, true, false},
	} {
		want, err := tensor.MatMul(view(tensor.StdEng{}, c.a, c.aT), view(tensor.StdEng{}, c.b, c.bT))
		if err != nil {
			t.Fatal(err)
		}
		e := new(Engine)
		got, err := tensor.Dot(view(e, c.a, c.aT), view(e, c.b, c.bT), tensor.WithReuse(view(e, c.dst, c.dstT)))
		if err != nil || !slices.Equal(values(tensor.Materialize(got)), values(want)) {
			t.Errorf("%s: got\n%v(%v), want\n%v", name, got, err, want)
		}
	}
}
