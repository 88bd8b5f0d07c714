package network

import (
	"math"

	"github.com/tphakala/simd/f32"
	"gorgonia.org/tensor"
)

// forward computes every activation from input and standard. noise is nil outside training.
func (p *pass) forward(w *weights, noise *dropout) {
	must(tensor.Mul(p.standard, w.norm.kernel, p.normed.set...))
	must(tensor.Add(p.normed, w.norm.bias, p.normed.set...))
	w.lstm.linear(p.gates, p.normed)
	p.lstm()
	w.conv1.rectified(p.conv1, p.state)
	w.conv2.rectified(p.conv2, p.conv1)
	if noise != nil {
		noise.apply(p.conv2.units)
	}
	if w.filters != nil {
		w.image.rectified(p.image, p.input)
	}
	for i := range w.filters {
		convolutions[i].gather(p.patches[i].units, p.image.units)
		w.filters[i].rectified(p.maps[i], p.patches[i])
	}
	w.hidden.rectified(p.hidden, p.merged)
	w.heads.linear(p.heads, p.hidden)
}

// linear sets y to x·kernel + bias.
func (l *layer) linear(y, x *batch) {
	y.units.SetColumns(l.bias.Float32s())
	must(tensor.Dot(x, l.kernel, y.add...))
}

// rectified sets y to max(0, x·kernel + bias).
func (l *layer) rectified(y, x *batch) {
	l.linear(y, x)
	must(tensor.Clamp(y, float32(0), float32(math.MaxFloat32), y.set...))
}

// gateLimit bounds a gate's input. Beyond it the gate is saturated to float32's precision, and
// products of nearly shut gates would sink into denormal numbers, which are slow.
const gateLimit = 16

// lstm takes one step from a zero state: state = σ(output) · tanh(σ(input) · tanh(candidate)).
func (p *pass) lstm() {
	must(tensor.Clamp(p.gates, float32(-gateLimit), float32(gateLimit), p.gates.set...))
	p.engine.Sigmoid(p.inputGate)
	p.engine.Sigmoid(p.outputGate)
	must(tensor.Tanh(p.candidate, p.candidate.set...))
	must(tensor.Mul(p.inputGate, p.candidate, p.cell.set...))
	must(tensor.Tanh(p.cell, p.cell.set...))
	must(tensor.Mul(p.outputGate, p.cell, p.state.set...))
}

// backward turns d.heads into the gradient of every unit, in d, and of every weight, in grad.
// p holds the forward pass that was made with w and noise.
func (p *pass) backward(d *pass, grad, w *weights, noise *dropout) {
	grad.heads.setGradient(p.hidden, d.heads)
	d.engine.DotMasked(d.hidden, d.heads, w.heads.transposed, p.hidden)
	grad.hidden.setGradient(p.merged, d.hidden)
	d.engine.DotMasked(d.merged, d.hidden, w.hidden.transposed, p.merged)
	if w.filters != nil {
		p.backwardImage(d, grad, w)
	}
	noise.apply(d.conv2.units)
	grad.conv2.setGradient(p.conv1, d.conv2)
	d.engine.DotMasked(d.conv1, d.conv2, w.conv2.transposed, p.conv1)
	grad.conv1.setGradient(p.state, d.conv1)
	must(tensor.Dot(d.conv1, w.conv1.transposed, d.state.set...))
	p.backwardLSTM(d)
	grad.lstm.setGradient(p.normed, d.gates)
	must(tensor.Dot(d.gates, w.lstm.transposed, d.normed.set...))
	for j := range d.normed.units.Rows {
		grad.norm.kernel.SetF32(j, f32.DotProduct(d.normed.units.Row(j), p.standard.units.Row(j)))
	}
	sumExamples(grad.norm.bias, d.normed)
}

// setGradient sets l to the gradient of a dense layer whose input is x and whose output has the gradient dy.
func (l *layer) setGradient(x, dy *batch) {
	must(tensor.Dot(x.transposed, dy, tensor.WithReuse(l.kernel)))
	sumExamples(l.bias, dy)
}

// sumExamples sums each unit over the batch. tensor.Sum cannot write to an existing tensor.
func sumExamples(dst *tensor.Dense, b *batch) {
	sums := dst.Float32s()
	for unit := range sums {
		sums[unit] = f32.Sum(b.units.Row(unit))
	}
}

func (p *pass) backwardImage(d *pass, grad, w *weights) {
	clear(d.image.units.Data)
	for i, filter := range w.filters {
		grad.filters[i].setGradient(p.patches[i], d.maps[i])
		d.engine.DotMasked(d.patches[i], d.maps[i], filter.transposed, p.patches[i])
		convolutions[i].scatter(d.image.units, d.patches[i].units)
	}
	grad.image.setGradient(p.input, d.image)
}

// backwardLSTM uses σ′ = σ·(1-σ) and tanh′ = 1 - tanh².
func (p *pass) backwardLSTM(d *pass) {
	d.outputGate.setOneMinus(p.outputGate)
	d.outputGate.multiplyBy(p.state, d.state)

	d.cell.setTanhSlope(p.cell)
	d.cell.multiplyBy(p.outputGate, d.state, p.inputGate) // both gradients below have the factor inputGate

	d.inputGate.setOneMinus(p.inputGate)
	d.inputGate.multiplyBy(p.candidate, d.cell)

	d.candidate.setTanhSlope(p.candidate)
	d.candidate.multiplyBy(d.cell)
}

func (b *batch) setOneMinus(x *batch) { must(tensor.Sub(float32(1), x, b.set...)) }

// setTanhSlope sets b to the derivative of tanh where the value of tanh is y.
func (b *batch) setTanhSlope(y *batch) {
	must(tensor.Mul(y, y, b.set...))
	b.setOneMinus(b)
}

func (b *batch) multiplyBy(factors ...*batch) {
	for _, factor := range factors {
		must(tensor.Mul(b, factor, b.set...))
	}
}
