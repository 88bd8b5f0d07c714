package network

import (
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/model/network/internal/kernel"
)

// poolStarts is the number of places at which a unit's noise can start.
const poolStarts = 4096

// dropout multiplies the second 1-D convolution by Gaussian noise of mean one. Fresh draws would
// cost as much as the layer does, so each unit reads a random stretch of one pool.
type dropout struct {
	pool   []float32
	starts [conv2Units]int
}

func newDropout(rate float64, examples int, rng *rand.Rand) *dropout {
	d := &dropout{pool: make([]float32, poolStarts+examples)}
	deviation := math.Sqrt(rate / (1 - rate))
	for i := range d.pool {
		d.pool[i] = float32(deviation * rng.NormFloat64())
	}
	f32.AddScalar(d.pool, d.pool, 1-f32.Mean(d.pool))
	return d
}

// redraw picks the noise of the next batch.
func (d *dropout) redraw(rng *rand.Rand) {
	for u := range d.starts {
		d.starts[u] = rng.IntN(poolStarts)
	}
}

func (d *dropout) apply(units kernel.Matrix) {
	for u, start := range d.starts {
		row := units.Row(u)
		f32.Mul(row, row, d.pool[start:][:len(row)])
	}
}
