package network

import (
	"github.com/labquake/streamd/model/network/internal/kernel"
)

// pass holds a value for every unit of a network and every example of a batch: the unit's
// activation, or the gradient of the loss with respect to it.
type pass struct {
	engine kernel.Engine

	input    *batch // min-max scaled
	standard *batch // the input at zero mean and unit variance
	normed   *batch // after batch normalisation's gain and bias
	gates    *batch // the next three, side by side

	inputGate, outputGate, candidate *batch

	cell    *batch // tanh of the LSTM's cell
	state   *batch // the LSTM's output
	conv1   *batch
	conv2   *batch
	image   *batch
	patches []*batch // what each 2-D convolution reads; each position in the image counts as an example
	maps    []*batch // what it writes
	merged  *batch   // conv2 and the maps, side by side
	hidden  *batch
	heads   *batch // before the ReLU and the sigmoid
}

func newPass(s shape, examples int) *pass {
	p := new(pass)
	allocate := func(units int) *batch { return newBatch(&p.engine, units, make([]float32, units*examples)) }
	p.input, p.standard, p.normed = allocate(s.Inputs), allocate(s.Inputs), allocate(s.Inputs)
	p.gates, p.cell, p.state = allocate(lstmGates*lstmUnits), allocate(lstmUnits), allocate(lstmUnits)
	p.conv1, p.merged = allocate(conv1Units), allocate(s.mergedUnits())
	p.hidden, p.heads = allocate(hiddenUnits), allocate(headCount)

	rest := p.gates.units.Data
	nextPart := func(units, positions int) *batch {
		part := rest[:units*positions*examples]
		rest = rest[len(part):]
		return newBatch(&p.engine, units, part)
	}
	p.inputGate, p.outputGate, p.candidate = nextPart(lstmUnits, 1), nextPart(lstmUnits, 1), nextPart(lstmUnits, 1)
	rest = p.merged.units.Data
	p.conv2 = nextPart(conv2Units, 1)
	if s.Architecture == NN2D {
		p.image = allocate(imageSide * imageSide)
		for _, c := range convolutions {
			p.patches = append(p.patches, newBatch(&p.engine, c.taps(), make([]float32, c.taps()*c.positions()*examples)))
			p.maps = append(p.maps, nextPart(s.Filters, c.positions()))
		}
	}
	return p
}

// passes keeps a pass for each shape of network and size of batch that it has been asked for.
type passes map[passSize]*pass

type passSize struct {
	shape
	examples int
}

func (all *passes) get(s shape, examples int) *pass {
	size := passSize{s, examples}
	p := (*all)[size]
	if p == nil {
		if *all == nil {
			*all = passes{}
		}
		p = newPass(s, examples)
		(*all)[size] = p
	}
	return p
}
