package trees

import (
	"math"

	"github.com/labquake/streamd/model/internal/num"
)

// Loss is what training minimises. Below, e is the margin less the label.
type Loss string

// The losses, defined as in LightGBM.
const (
	L2       Loss = "l2"       // e²
	L1       Loss = "l1"       // |e|
	Fair     Loss = "fair"     // c|e| - c² ln(1 + |e|/c)
	Quantile Loss = "quantile" // the pinball loss
	Logistic Loss = "logistic" // cross-entropy, for labels from 0 to 1
)

var objectiveOf = map[Loss]string{
	L2: "regression", L1: "regression_l1", Fair: "fair", Quantile: "quantile", Logistic: binaryObjective,
}

// leafQuantile says whether the loss has no curvature, so that a leaf takes a
// quantile of its residuals in place of a Newton step, and which quantile.
func (p *Params) leafQuantile() (level float64, ok bool) {
	if p.Loss == L1 {
		return 0.5, true
	}
	return p.Quantile, p.Loss == Quantile
}

// derivative is the slope and curvature of one row's loss.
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
	case Quantile:
		for i, row := range rows {
			dst[i] = derivative{float64(oneIf(margins[row] >= labels[row])) - p.Quantile, 1}
		}
	case Fair:
		for i, row := range rows {
			e := margins[row] - labels[row]
			damping := p.FairC / (math.Abs(e) + p.FairC)
			dst[i] = derivative{e * damping, damping * damping}
		}
	case Logistic:
		for i, row := range rows {
			chance := num.Sigmoid(margins[row])
			dst[i] = derivative{chance - labels[row], chance*(1-chance) + 1e-16}
		}
	}
}

// rowMetric returns the function that scores one row.
func (p *Params) rowMetric() func(margin, label float64) float64 {
	c, level := p.FairC, p.Quantile
	return map[Loss]func(m, y float64) float64{
		L2:       func(m, y float64) float64 { return (m - y) * (m - y) },
		L1:       func(m, y float64) float64 { return math.Abs(m - y) },
		Fair:     func(m, y float64) float64 { return c*math.Abs(m-y) - c*c*math.Log(1+math.Abs(m-y)/c) },
		Quantile: func(m, y float64) float64 { return max(level*(y-m), (1-level)*(m-y)) },
		Logistic: func(m, y float64) float64 { return max(m, 0) - m*y + math.Log(1+math.Exp(-math.Abs(m))) },
	}[p.metric()]
}

// oneIf compiles without a branch, for loops whose conditions are coin tosses.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
