package kernel

const (
	// MaxWidth is the widest run that RollingVariance takes.
	MaxWidth = 64

	// The kernel works on this many stretches of the signal side by side.
	stretches = 2 * lanes
)

// RollingVariance sets dst[:len(x)-width+1] to the sample variances, Σ(x-mean)²/(width-1), of all the full
// runs of width values, from 2 to MaxWidth, in no particular order. Rounding may leave
// one just below zero. All of dst[:len(x)] may be overwritten.
func RollingVariance(dst, x []float32, width int) {
	dst = dst[:len(x)]
	// Each stretch has a whole number of widths of runs, and one more width of samples,
	// rounded up to the four that are transposed at a time.
	runs := vectorPart(len(x)/stretches-width-3, width)
	if runs > 0 {
		interleaveAVX2(dst[:(runs+width+3)/4*4*stretches], x, runs)
		var tails [MaxWidth][2][stretches]float32
		rollingVarianceAVX2(dst[:runs*stretches], tails[:width], 1/float32(width), 1/float32(width-1))
	}
	// Running sums restart regularly, so that the rounding error from a huge sample does not last.
	const restart = 1024
	for at, end := runs*stretches, len(x)-width+1; at < end; at += restart {
		rollingVarianceGo(dst[at:min(at+restart, end)], x[at:], width)
	}
}

func rollingVarianceGo(dst, x []float32, width int) {
	first := float64(x[0])
	var sum, squares float64
	for _, v := range x[:width] {
		d := float64(v) - first
		sum += d
		squares += d * d
	}
	perSample, perDegree := 1/float64(width), 1/float64(width-1)
	mean, variance := first+sum*perSample, (squares-sum*sum*perSample)*perDegree
	dst[0], dst = float32(variance), dst[1:]
	entering, leaving, twoPerDegree := x[width:][:len(dst)], x[:len(dst)], 2*perDegree
	for i := range dst { // Welford's update, for a value that replaces another
		out := float64(leaving[i])
		change, before := float64(entering[i])-out, out-mean
		step := change * perSample
		mean += step
		variance += change * (before*twoPerDegree + step)
		dst[i] = float32(variance)
	}
}
