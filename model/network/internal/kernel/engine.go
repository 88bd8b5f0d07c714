// Package kernel is the engine that runs the network's tensor operations, on vector instructions
// and without allocating. The tensor package's own engine is 3 to 5 times slower at a matrix product.
//
// A batch is a float32 tensor of examples by units. It is the transposed view of a matrix that has
// a row for each unit, so that one vector holds the same unit of neighbouring examples. Rectified
// units are often zero for a whole batch, so every product skips rows of zeros. Values must be finite.
package kernel

//go:generate go run -C _generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

import (
	"github.com/tphakala/simd/f32"
	"gorgonia.org/tensor"
)

// Engine is a tensor.Engine for one goroutine. The zero value is ready to use.
//
// Each operation needs a destination, given by tensor.WithReuse. Shapes that do not match cause a panic.
type Engine struct {
	tensor.StdEng
	multiplier
	options tensor.OpOpt
}

// Dot sets its destination to the matrix product a·b or, with tensor.WithIncr, adds the product to
// it. It computes the three products of a dense layer with input x, weights w and output y: x·w,
// dy·wᵀ and xᵀ·dy. The last cannot be added. The destination must not overlap an operand.
func (e *Engine) Dot(a, b tensor.Tensor, opts ...tensor.FuncOpt) (tensor.Tensor, error) {
	dst, add := e.destination(opts)
	switch {
	case !b.DataOrder().IsTransposed():
		e.mulLeftTransposed(stored(dst), stored(b), stored(a), add)
	case a.DataOrder().IsTransposed():
		e.mul(stored(dst), stored(b), stored(a), add)
	default:
		e.mulRightTransposed(stored(dst), stored(a), stored(b))
	}
	return dst, nil
}

// DotMasked sets the batch dst to dy·wᵀ where the batch mask is not zero, and to zero elsewhere.
// That takes a gradient back through a dense layer and the ReLU before it. Unlike Dot followed by
// Mul, it spends no time on the units that the ReLU has switched off.
func (e *Engine) DotMasked(dst, dy, wT, mask tensor.Tensor) {
	e.mulMasked(stored(dst), stored(wT), stored(dy), stored(mask))
}

// Add computes a + b, where b is a batch like a or has one value for each unit.
func (e *Engine) Add(a, b tensor.Tensor, opts ...tensor.FuncOpt) (tensor.Tensor, error) {
	return e.broadcast(a, b, opts, f32.Add, f32.AddScalar)
}

// Mul computes the elementwise product of a and b, where b is as in Add.
func (e *Engine) Mul(a, b tensor.Tensor, opts ...tensor.FuncOpt) (tensor.Tensor, error) {
	return e.broadcast(a, b, opts, f32.Mul, f32.Scale)
}

// SubScalar computes a - s if leftTensor is true, and otherwise s - a.
func (e *Engine) SubScalar(a tensor.Tensor, s any, leftTensor bool, opts ...tensor.FuncOpt) (tensor.Tensor, error) {
	if leftTensor {
		return e.StdEng.SubScalar(a, s, leftTensor, opts...)
	}
	dst, _ := e.destination(opts)
	f32.SubFromScalar(values(dst), values(a), s.(float32))
	return dst, nil
}

// Clamp limits each value of a to the range from low to high.
func (e *Engine) Clamp(a tensor.Tensor, low, high any, opts ...tensor.FuncOpt) (tensor.Tensor, error) {
	dst, _ := e.destination(opts)
	f32.Clamp(values(dst), values(a), low.(float32), high.(float32))
	return dst, nil
}

// Tanh computes the hyperbolic tangent of each value of a.
func (e *Engine) Tanh(a tensor.Tensor, opts ...tensor.FuncOpt) (tensor.Tensor, error) {
	dst, _ := e.destination(opts)
	f32.Tanh(values(dst), values(a))
	return dst, nil
}

// Sigmoid replaces each value x of a by 1/(1+exp(-x)). The tensor package has no such operation.
func (e *Engine) Sigmoid(a tensor.Tensor) { f32.SigmoidInPlace(values(a)) }

func (e *Engine) broadcast(a, b tensor.Tensor, opts []tensor.FuncOpt,
	withVector func(dst, a, b []float32), withScalar func(dst, a []float32, b float32),
) (tensor.Tensor, error) {
	dst, _ := e.destination(opts)
	out, left, right := stored(dst), stored(a), values(b)
	left.mustBe(out.Rows, out.Cols)
	if len(right) == len(left.Data) {
		withVector(out.Data, left.Data, right)
		return dst, nil
	}
	left.mustBe(len(right), out.Cols)
	for unit, value := range right {
		withScalar(out.Row(unit), left.Row(unit), value)
	}
	return dst, nil
}

// destination does the job of tensor.ParseFuncOpts, which would allocate.
func (e *Engine) destination(opts []tensor.FuncOpt) (dst tensor.Tensor, add bool) {
	e.options = tensor.OpOpt{}
	for _, apply := range opts {
		apply(&e.options)
	}
	return e.options.IncrReuse()
}

func values(t tensor.Tensor) []float32 { return t.(interface{ Float32s() []float32 }).Float32s() }

// stored returns the matrix that t is a view of.
func stored(t tensor.Tensor) Matrix {
	shape := t.Shape()
	if t.DataOrder().IsTransposed() {
		return Matrix{shape[1], shape[0], values(t)}
	}
	return Matrix{shape[0], shape[1], values(t)}
}
