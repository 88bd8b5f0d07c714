// Package network trains and serves the two neural networks of "Predicting the Remaining Time
// before Earthquake Occurrence Based on Mel Spectrogram Features Extraction and Ensemble Learning".
//
// Each reads one window's features and has three heads: time to failure, time since failure, and
// whether failure is imminent. The paper feeds them sequences of length one. The LSTM then starts
// from a zero state, so its forget gate and recurrent weights have no effect, and each 1-D
// convolution sees data under only one of its two taps. Such weights are neither stored nor trained.
//
// The layers are gorgonia tensor operations, in float32. They run on the engine in internal/kernel.
package network

import "github.com/labquake/streamd/model/internal/num"

// Network is a trained network. It is immutable, and safe to share between goroutines.
type Network struct {
	shape   shape
	scaling scaling
	weights *weights
}

// Output is one prediction.
type Output struct {
	TTF      float64 // seconds to failure, never negative
	TSF      float64 // seconds since failure, from a linear head
	Imminent float64 // probability that failure is under ImminentSeconds away
}

// Scratch is one goroutine's working memory. The zero value is ready to use, with any network.
type Scratch struct{ passes passes }

// Architecture returns which of the two networks n is.
func (n *Network) Architecture() Architecture { return n.shape.Architecture }

// Inputs returns the number of features that n reads.
func (n *Network) Inputs() int { return n.shape.Inputs }

// Predict evaluates one row of features, which must have Inputs values. A value that is not
// finite counts as the feature's training mean. It allocates only the first time that s meets a
// network of this size.
func (n *Network) Predict(s *Scratch, x []float64) Output {
	if len(x) != n.shape.Inputs {
		panic("network: wrong number of features")
	}
	p := s.passes.get(n.shape, 1)
	n.scaling.apply(p.input.units.Data, x)
	n.scaling.standardize(p.standard.units, p.input.units)
	p.forward(n.weights, nil)
	heads := p.heads.units.Data
	return Output{
		TTF:      n.scaling.Seconds * float64(max(heads[headTTF], 0)),
		TSF:      n.scaling.Seconds * float64(heads[headTSF]),
		Imminent: num.Sigmoid(float64(heads[headImminent])),
	}
}
