package network

import (
	"math"

	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/network/internal/kernel"
)

// ttfWeight is the weight of the time-to-failure head in the loss. The others weigh 1.
const ttfWeight = 8

// example is one row in the network's units.
type example struct {
	input    []float32
	ttf, tsf float64 // tsf is NaN when unknown
	imminent float64 // 0 or 1
}

// loss returns the batch's mean loss and sets its gradient with respect to heads. Columns past
// the batch are padding and get none.
//
// The time to failure is compared with its target before its ReLU. That is the same error wherever the head is
// active; where it is not, the true gradient is zero and the head would never recover.
func loss(gradient, heads kernel.Matrix, examples []example) float64 {
	clear(gradient.Data)
	share, total := 1/float64(len(examples)), 0.0
	for i, e := range examples {
		residual := float64(heads.Row(headTTF)[i]) - e.ttf
		total += ttfWeight * math.Abs(residual)
		gradient.Row(headTTF)[i] = float32(math.Copysign(ttfWeight*share, residual))

		if !math.IsNaN(e.tsf) {
			residual = float64(heads.Row(headTSF)[i]) - e.tsf
			total += math.Abs(residual)
			gradient.Row(headTSF)[i] = float32(math.Copysign(share, residual))
		}

		logit := min(max(float64(heads.Row(headImminent)[i]), -gateLimit), gateLimit)
		p := num.Sigmoid(logit)
		total += (1-e.imminent)*logit - math.Log(p)
		gradient.Row(headImminent)[i] = float32(share * (p - e.imminent))
	}
	return total * share
}

// ttfError returns the sum of the absolute errors of the time to failure.
func ttfError(heads kernel.Matrix, examples []example) float64 {
	total := 0.0
	for i, e := range examples {
		total += math.Abs(float64(max(heads.Row(headTTF)[i], 0)) - e.ttf)
	}
	return total
}
