package network

import (
	"gorgonia.org/tensor"

	"github.com/labquake/streamd/model/network/internal/kernel"
)

// batch is a tensor of examples by units, whose operations run on our engine. Its other fields are
// made once, because making them allocates.
type batch struct {
	*tensor.Dense
	transposed *tensor.Dense    // units by examples
	units      kernel.Matrix    // the values of both tensors, with a row for each unit
	set, add   []tensor.FuncOpt // make an operation replace the values, or add to them
}

// newBatch returns a batch that keeps its values in data, unit after unit.
func newBatch(e tensor.Engine, units int, data []float32) *batch {
	b := &batch{units: kernel.Matrix{Rows: units, Cols: len(data) / units, Data: data}}
	b.transposed = tensor.New(tensor.WithShape(units, b.units.Cols), tensor.WithBacking(data), tensor.WithEngine(e))
	b.Dense = transpose(b.transposed)
	b.set, b.add = []tensor.FuncOpt{tensor.WithReuse(b.Dense)}, []tensor.FuncOpt{tensor.WithIncr(b.Dense)}
	return b
}

// transpose returns a transposed view of a matrix.
func transpose(t *tensor.Dense) *tensor.Dense {
	view := t.ShallowClone()
	must(view, view.T())
	return view
}

// must panics if a tensor operation has failed, which only a mistake in this package can cause.
func must(_ tensor.Tensor, err error) {
	if err != nil {
		panic(err)
	}
}
