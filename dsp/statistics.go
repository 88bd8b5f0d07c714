package dsp

import (
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

// blockSize is a length that stays in the first-level cache, and over which a
// float32 sum stays accurate.
const blockSize = 2048

func block(x []float32, at int) []float32 { return x[at:min(at+blockSize, len(x))] }

func sum(x []float32) (total float64) {
	for at := 0; at < len(x); at += blockSize {
		total += float64(f32.Sum(block(x, at)))
	}
	return total
}

// dot reads len(x) values of y.
func dot(x, y []float32) (total float64) {
	for at := 0; at < len(x); at += blockSize {
		total += float64(f32.DotProduct(block(x, at), y[at:]))
	}
	return total
}

// autocorrelation returns Σ(y[i]-m)(y[i+lag]-m) / ((n-lag)·v), where m is the mean and v
// the population variance. The median of y is zero, so m is under one standard deviation,
// and can be subtracted after summing without loss of precision.
func autocorrelation(y []float32, lag int) float64 {
	n, pairs := float64(len(y)), float64(len(y)-lag)
	var total, squares, products float64
	for at := 0; at < len(y); at += blockSize {
		part := block(y, at)
		total, squares = total+sum(part), squares+dot(part, part)
		products += dot(block(y[lag:], min(at, len(y)-lag)), part)
	}
	mean := total / n
	paired := 2*total - sum(y[:lag]) - sum(y[len(y)-lag:])
	covariance := (products-mean*paired)/pairs + mean*mean
	return covariance / (squares/n - mean*mean)
}

// sumAbove returns the sum of the absolute values that exceed level.
func (w *Workspace) sumAbove(y []float32, level int) float64 {
	_, kept := w.between(w.scratch(), y, true, math.Nextafter32(float32(level), infinity), infinity)
	return sum(w.scratch()[:kept])
}

// signChanges counts the neighbouring pairs whose signs (-1, 0 or +1) differ.
func signChanges(y []float32) float64 { return float64(kernel.CountCrossings(y, 0, 0)) }

// crossingRate returns librosa's zero-crossing rate, averaged over frames. Each hop
// is counted once and weighted by the frames that hold it. The padding repeats the
// end samples, so it adds no crossing.
func crossingRate(y []float32) float64 {
	const negative = -1e-10 // librosa takes anything above this as positive
	framesFrom := func(first, last int) int { return min(last, Frames-1) - max(first, 0) + 1 }
	total := 0
	for hop, at := 0, 0; at < len(y); hop, at = hop+1, at+frameHop {
		total += framesFrom(hop-1, hop+2) * kernel.CountCrossings(y[at:min(at+frameHop, len(y))], negative, infinity)
		if hop > 0 { // the frame that starts here lacks the pair that ends here
			total += framesFrom(hop-1, hop+1) * kernel.CountCrossings(y[at-1:at+1], negative, infinity)
		}
	}
	return float64(total) / (Frames * kernel.FrameSize)
}
