package network

import (
	"math"

	"github.com/tphakala/simd/f32"
)

// Keras's settings for Nadam.
const (
	beta1         = 0.9
	beta2         = 0.999
	nadamEpsilon  = 1e-7
	momentumDecay = 0.004
)

// denormalGuard is added to both moments at each step. It is far too small to move a weight, but stops
// the moments of a dead unit from decaying into denormal numbers, which are slow.
const denormalGuard = 1e-25

// nadamBlock is how many weights are updated together: few enough to stay in the first-level cache.
const nadamBlock = 1024

// nadam is Adam with Nesterov momentum (Dozat, 2016).
type nadam struct {
	steps           float64
	momentumProduct float64
	first, second   []float32 // running moments of the gradient
	change, norm    [nadamBlock]float32
}

func newNadam(size int) *nadam {
	return &nadam{momentumProduct: 1, first: make([]float32, size), second: make([]float32, size)}
}

func momentum(step float64) float64 { return beta1 * (1 - 0.5*math.Pow(0.96, step*momentumDecay)) }

func (o *nadam) step(values, gradient []float32, rate float64) {
	o.steps++
	now, next := momentum(o.steps), momentum(o.steps+1)
	o.momentumProduct *= now
	correction := math.Sqrt(1 - math.Pow(beta2, o.steps))
	gradientShare := float32(rate * correction * (1 - now) / (1 - o.momentumProduct))
	momentShare := float32(rate * correction * next / (1 - o.momentumProduct*next))

	for i := 0; i < len(values); i += nadamBlock {
		n := min(nadamBlock, len(values)-i)
		w, g, first, second := values[i:][:n], gradient[i:][:n], o.first[i:][:n], o.second[i:][:n]
		change, norm := o.change[:n], o.norm[:n]

		f32.Affine(first, first, beta1, denormalGuard)
		f32.AddScaled(first, 1-beta1, g)
		f32.Affine(second, second, beta2, denormalGuard)
		f32.Scale(change, g, 1-beta2)
		f32.MulAdd(second, change, g)

		f32.Sqrt(norm, second)
		f32.AddScalar(norm, norm, float32(nadamEpsilon*correction))
		f32.Scale(change, g, gradientShare)
		f32.AddScaled(change, momentShare, first)
		f32.Div(change, change, norm)
		f32.Sub(w, w, change)
	}
}
