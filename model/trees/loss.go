package trees

import (
	"math"

	"github.com/labquake/streamd/model/internal/num"
)

// Loss is what training minimises. Below, e is the margin minus the label.
type Loss string

// The losses, defined as in LightGBM.
const (
	L2       Loss = "l2"       // e²
	L1       Loss = "l1"       // |e|
	Fair     Loss = "fair"     // c|e| - c² ln(1 + |e|/c)
	Logistic Loss = "logistic" // cross-entropy, for labels from 0 to 1
)

var objectiveOf = map[Loss]string{
	L2: "regression", L1: "regression_l1", Fair: "fair", Logistic: binaryObjective,
}

// derivative is the first and second derivative of one row's loss.
type derivative struct{ gradient, hessian float64 }

// derivatives fills dst with the unweighted derivatives of the given rows.
func (p *Params) derivatives(dst []derivative, rows []uint32, margins, labels []float64) {
	switch p.Loss {
	case L2:
		for i, row := range rows {
			dst[i] = derivative{margins[row] - labels[row], 1}
		}
	case L1:
		for i, row := range rows {
			e := margins[row] - labels[row]
			dst[i] = derivative{float64(oneIf(e > 0) - oneIf(e < 0)), 1}
		}
	case Fair:
		for i, row := range rows {
			e := margins[row] - labels[row]
			damping := p.FairC / (math.Abs(e) + p.FairC)
			dst[i] = derivative{e * damping, damping * damping}
		}
	case Logistic:
		for i, row := range rows {
			probability := num.Sigmoid(margins[row])
			dst[i] = derivative{probability - labels[row], probability*(1-probability) + 1e-16}
		}
	}
}

// rowMetric returns the function that scores one row.
func (p *Params) rowMetric() func(margin, label float64) float64 {
	c := p.FairC
	return map[Loss]func(m, y float64) float64{
		L2:       func(m, y float64) float64 { return (m - y) * (m - y) },
		L1:       func(m, y float64) float64 { return math.Abs(m - y) },
		Fair:     func(m, y float64) float64 { return c*math.Abs(m-y) - c*c*math.Log(1+math.Abs(m-y)/c) },
		Logistic: func(m, y float64) float64 { return max(m, 0) - m*y + math.Log(1+math.Exp(-math.Abs(m))) },
	}[p.metric()]
}

// oneIf compiles without a branch, for loops whose conditions the CPU cannot predict.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
