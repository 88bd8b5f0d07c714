package network

import (
	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/model/network/internal/kernel"
)

// rectify is the floor that makes a layer a ReLU.
const rectify = 0

// pass holds a value for every unit of a network: its activation, or the loss's gradient with
// respect to it. Each matrix has a row for each unit and a column for each example.
type pass struct {
	kernel.Multiplier

	input    kernel.Matrix // min-max scaled
	standard kernel.Matrix // the input at zero mean and unit variance
	normed   kernel.Matrix // after batch normalisation's gain and bias
	gates    kernel.Matrix
	cell     kernel.Matrix // tanh of the LSTM's cell
	state    kernel.Matrix // the LSTM's output
	conv1    kernel.Matrix
	image    kernel.Matrix
	patches  [len(convolutions)]kernel.Matrix
	merged   kernel.Matrix // conv2, then the maps of each 2-D convolution
	hidden   kernel.Matrix
	heads    kernel.Matrix // before the ReLU and the sigmoid
}

func (p *pass) resize(s shape, examples int) {
	p.input.Resize(s.Inputs, examples)
	p.standard.Resize(s.Inputs, examples)
	p.normed.Resize(s.Inputs, examples)
	p.gates.Resize(lstmGates*lstmUnits, examples)
	p.cell.Resize(lstmUnits, examples)
	p.state.Resize(lstmUnits, examples)
	p.conv1.Resize(conv1Units, examples)
	p.merged.Resize(s.mergedUnits(), examples)
	p.hidden.Resize(hiddenUnits, examples)
	p.heads.Resize(headCount, examples)
	if s.Architecture == NN2D {
		p.image.Resize(imageSide*imageSide, examples)
		for i, c := range convolutions {
			p.patches[i].Resize(c.taps(), c.positions()*examples)
		}
	}
}

func (p *pass) conv2() kernel.Matrix { return p.merged.Slice(0, conv2Units) }

// maps returns the part of merged that convolution i fills, with a row for each filter.
func (p *pass) maps(i, filters int) kernel.Matrix {
	start := conv2Units * p.merged.Cols
	for _, earlier := range p.patches[:i] {
		start += filters * earlier.Cols
	}
	cols := p.patches[i].Cols
	return kernel.Matrix{Rows: filters, Cols: cols, Data: p.merged.Data[start:][:filters*cols]}
}

// gateRows returns the three gates of a range of LSTM units.
func (p *pass) gateRows(first, units int) (input, output, candidate []float32) {
	return p.gates.Slice(first, units).Data,
		p.gates.Slice(lstmUnits+first, units).Data,
		p.gates.Slice(2*lstmUnits+first, units).Data
}

// forward computes every activation from input and standard. noise is nil outside training.
func (p *pass) forward(w *weights, noise *dropout) {
	for j, gain := range w.norm.kernel.Data {
		f32.Affine(p.normed.Row(j), p.standard.Row(j), gain, w.norm.bias[j])
	}
	p.dense(p.gates, w.lstm, p.normed, kernel.Linear)
	p.lstm()
	p.dense(p.conv1, w.conv1, p.state, rectify)
	p.dense(p.conv2(), w.conv2, p.conv1, rectify)
	if noise != nil {
		noise.apply(p.conv2())
	}
	if w.filters != nil {
		p.dense(p.image, w.image, p.input, rectify)
	}
	for i, filter := range w.filters {
		convolutions[i].gather(p.patches[i], p.image)
		p.dense(p.maps(i, len(filter.bias)), filter, p.patches[i], rectify)
	}
	p.dense(p.hidden, w.hidden, p.merged, rectify)
	p.dense(p.heads, w.heads, p.hidden, kernel.Linear)
}

func (p *pass) dense(dst kernel.Matrix, l layer, x kernel.Matrix, floor float32) {
	p.Affine(dst, l.kernel, x, l.bias, floor)
}

// gateLimit bounds a gate's input. Beyond it the gate is saturated to float32's precision, and
// products of nearly shut gates would sink into denormal numbers, which are slow.
const gateLimit = 16

// lstm takes one step from rest: state = σ(output) · tanh(σ(input) · tanh(candidate)).
func (p *pass) lstm() {
	f32.Clamp(p.gates.Data, p.gates.Data, -gateLimit, gateLimit)
	input, output, candidate := p.gateRows(0, lstmUnits)
	f32.SigmoidInPlace(input)
	f32.SigmoidInPlace(output)
	f32.TanhInPlace(candidate)
	f32.Mul(p.cell.Data, input, candidate)
	f32.TanhInPlace(p.cell.Data)
	f32.Mul(p.state.Data, output, p.cell.Data)
}

// backward turns d.heads into the gradient of every unit, in d, and of every weight, in grad.
// p holds the forward pass that was made with w and noise.
func (p *pass) backward(d *pass, grad, w *weights, noise *dropout) {
	p.layerGradient(grad.heads, p.hidden, d.heads)
	p.MulMasked(d.hidden, w.heads.kernel, d.heads, p.hidden)
	p.layerGradient(grad.hidden, p.merged, d.hidden)
	p.MulMasked(d.merged, w.hidden.kernel, d.hidden, p.merged)
	if w.filters != nil {
		p.backwardImage(d, grad, w)
	}
	noise.apply(d.conv2())
	p.layerGradient(grad.conv2, p.conv1, d.conv2())
	p.MulMasked(d.conv1, w.conv2.kernel, d.conv2(), p.conv1)
	p.layerGradient(grad.conv1, p.state, d.conv1)
	p.Mul(d.state, w.conv1.kernel, d.conv1)
	p.backwardLSTM(d)
	p.layerGradient(grad.lstm, p.normed, d.gates)
	p.Mul(d.normed, w.lstm.kernel, d.gates)
	for j := range grad.norm.bias {
		grad.norm.kernel.Data[j] = f32.DotProduct(d.normed.Row(j), p.standard.Row(j))
		grad.norm.bias[j] = f32.Sum(d.normed.Row(j))
	}
}

// layerGradient finds a dense layer's gradient from its input x and its output's gradient dy.
func (p *pass) layerGradient(grad layer, x, dy kernel.Matrix) {
	p.MulTransposed(grad.kernel, x, dy)
	for j := range grad.bias {
		grad.bias[j] = f32.Sum(dy.Row(j))
	}
}

func (p *pass) backwardImage(d *pass, grad, w *weights) {
	clear(d.image.Data)
	for i, filter := range w.filters {
		maps := d.maps(i, len(filter.bias))
		p.layerGradient(grad.filters[i], p.patches[i], maps)
		p.MulMasked(d.patches[i], filter.kernel, maps, p.patches[i])
		convolutions[i].scatter(d.image, d.patches[i])
	}
	p.layerGradient(grad.image, p.input, d.image)
}

// backwardLSTM goes unit by unit, so that its many short steps stay in the nearest cache.
func (p *pass) backwardLSTM(d *pass) {
	for u := range lstmUnits {
		input, output, candidate := p.gateRows(u, 1)
		dInput, dOutput, dCandidate := d.gateRows(u, 1)
		dState, dCell := d.state.Row(u), d.cell.Row(u)

		f32.SubFromScalar(dOutput, output, 1)
		multiply(dOutput, p.state.Row(u), dState)

		tanhSlope(dCell, p.cell.Row(u))
		multiply(dCell, output, dState, input) // both gates below have the factor input

		f32.SubFromScalar(dInput, input, 1)
		multiply(dInput, candidate, dCell)

		tanhSlope(dCandidate, candidate)
		multiply(dCandidate, dCell)
	}
}

// tanhSlope gives the derivative of tanh where its value is y.
func tanhSlope(dst, y []float32) {
	f32.Mul(dst, y, y)
	f32.SubFromScalar(dst, dst, 1)
}

func multiply(dst []float32, factors ...[]float32) {
	for _, factor := range factors {
		f32.Mul(dst, dst, factor)
	}
}
