package network

import (
	"math"
	"math/rand/v2"

	"gorgonia.org/tensor"
)

// The paper's layer sizes.
const (
	lstmUnits   = 128
	lstmGates   = 3 // input, output and candidate, in that order
	conv1Units  = 128
	conv2Units  = 256
	imageSide   = 16
	hiddenUnits = 128
)

// The rows of the output layer.
const (
	headTTF = iota
	headTSF
	headImminent
	headCount
)

// layer holds the weights of one layer.
type layer struct {
	kernel     *tensor.Dense // inputs by outputs
	transposed *tensor.Dense // a view of the kernel, outputs by inputs
	bias       *tensor.Dense
}

// weights holds a value for each parameter of a network: the parameter itself, or its gradient.
type weights struct {
	values  []float32                // backs every tensor, so that the optimiser sees one vector
	tensors map[string]*tensor.Dense // by file name

	norm, lstm, conv1, conv2, image, hidden, heads layer

	filters []layer // one for each of convolutions; none in NN1D
}

// layerPlan gives a layer's name and size.
type layerPlan struct {
	name    string
	layer   *layer
	in, out int
}

// mergedUnits returns the size of the two branches' joined output.
func (s shape) mergedUnits() int {
	units := conv2Units
	if s.Architecture == NN2D {
		for _, c := range convolutions {
			units += s.Filters * c.positions()
		}
	}
	return units
}

func (w *weights) plan(s shape) []layerPlan {
	plan := []layerPlan{
		{"norm", &w.norm, 1, s.Inputs},
		{"lstm", &w.lstm, s.Inputs, lstmGates * lstmUnits},
		{"conv1", &w.conv1, lstmUnits, conv1Units},
		{"conv2", &w.conv2, conv1Units, conv2Units},
		{"hidden", &w.hidden, s.mergedUnits(), hiddenUnits},
		{"heads", &w.heads, hiddenUnits, headCount},
	}
	if s.Architecture == NN2D {
		plan = append(plan, layerPlan{"image", &w.image, s.Inputs, imageSide * imageSide})
		for i, c := range convolutions {
			plan = append(plan, layerPlan{c.name, &w.filters[i], c.taps(), s.Filters})
		}
	}
	return plan
}

// newWeights returns zeros.
func newWeights(s shape) *weights {
	w := &weights{tensors: map[string]*tensor.Dense{}}
	if s.Architecture == NN2D {
		w.filters = make([]layer, len(convolutions))
	}
	plan, total := w.plan(s), 0
	for _, l := range plan {
		total += (l.in + 1) * l.out
	}
	w.values = make([]float32, total)
	free := w.values
	add := func(name string, dims ...int) *tensor.Dense {
		size := tensor.Shape(dims).TotalSize()
		t := tensor.New(tensor.WithShape(dims...), tensor.WithBacking(free[:size:size]))
		w.tensors[name+".npy"], free = t, free[size:]
		return t
	}
	for _, l := range plan {
		l.layer.kernel = add(l.name+"_kernel", l.in, l.out)
		l.layer.transposed = transpose(l.layer.kernel)
		l.layer.bias = add(l.name+"_bias", l.out)
	}
	return w
}

// randomWeights returns Glorot-uniform kernels, zero biases and a neutral batch normalisation.
func randomWeights(s shape, rng *rand.Rand) *weights {
	w := newWeights(s)
	for _, l := range w.plan(s) {
		limit := float32(math.Sqrt(6 / float64(l.in+l.out)))
		for i := range l.in * l.out {
			l.layer.kernel.SetF32(i, limit*(2*rng.Float32()-1))
		}
	}
	must(w.norm.kernel, w.norm.kernel.Memset(float32(1)))
	return w
}
