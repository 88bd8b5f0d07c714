package generic

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	waveletPlaces = 15 // coefficients are given for the first so many
	widestPeak    = 5
)

var waveletScales = []int{2, 5, 10, 20}

type wavelets struct {
	scaled []filter // by waveletScales
	narrow []filter // by width, from 1
	rows   [widestPeak][]float64
	ridges []ridge
	ends   []int
}

// filter correlates a series with taps, of which number centre lies on the place asked for.
type filter struct {
	taps   []float64
	centre int
}

// at takes the series to be 0 beyond its ends.
func (f filter) at(x []float64, place int) float64 {
	start := place - f.centre
	lo, hi := max(start, 0), min(start+len(f.taps), len(x))
	return floats.Dot(x[lo:hi], f.taps[lo-start:hi-start])
}

func newWavelets(window int) (w wavelets) {
	for _, scale := range waveletScales {
		w.scaled = append(w.scaled, integratedFilter(float64(scale)))
	}
	for i := range w.rows {
		width := float64(i + 1)
		taps := make([]float64, min(10*(i+1), window))
		for k := range taps {
			taps[k] = mexicanHat((float64(k)-float64(len(taps)-1)/2)/width) / math.Sqrt(width)
		}
		w.narrow, w.rows[i] = append(w.narrow, filter{taps, len(taps) / 2}), make([]float64, window)
	}
	return w
}

func mexicanHat(t float64) float64 {
	return 2 / math.Sqrt(3*math.SqrtPi) * (1 - t*t) * math.Exp(-t*t/2)
}

// integratedFilter is PyWavelets' transform at one scale: the differences of the
// wavelet's running sum, which is tabulated on [-8, 8] and read without interpolation.
func integratedFilter(scale float64) filter {
	const points, reach = 1 << 12, 8.0
	step := 2 * reach / (points - 1)
	var taps []float64
	next := 0
	for k := range int(2*reach*scale) + 1 {
		sum := 0.0
		for last := min(int(float64(k)*(points-1)/(2*reach*scale)), points-1); next <= last; next++ {
			sum += mexicanHat(float64(next)*step - reach)
		}
		taps = append(taps, sum*step*math.Sqrt(scale))
	}
	return filter{taps, int(reach*scale) + 1}
}

func waveletNames() (names []string) {
	for place := range waveletPlaces {
		names = append(names, named(fmt.Sprintf("cwt_coefficients__coeff_%d__w_%%d__widths_(2, 5, 10, 20)", place), waveletScales...)...)
	}
	return names
}

func (e *Extractor) waveletCoefficients(dst []float64) {
	for place := range min(waveletPlaces, len(e.x)) {
		for i, f := range e.wavelets.scaled {
			dst[place*len(waveletScales)+i] = f.at(e.x, place)
		}
	}
}

// ridge is a chain of maxima of the transform, followed from wide to narrow.
type ridge struct{ row, place, length int }

// waveletPeaks counts the ridges over widths 1 to widest that are long enough and
// stand above the noise (Du, Kibbe and Lin 2006, with SciPy's defaults).
func (e *Extractor) waveletPeaks(widest int) (n float64) {
	w := &e.wavelets
	w.ridges = w.ridges[:0]
	for row := widest - 1; row >= 0; row-- {
		for place := range e.x {
			w.rows[row][place] = w.narrow[row].at(e.x, place)
		}
		w.extendRidges(row)
	}
	span := (len(e.x) + 19) / 20
	for _, r := range w.ridges {
		if 4*r.length < widest {
			continue
		}
		around := e.spare[:copy(e.spare, w.rows[0][max(r.place-span/2, 0):min(r.place+(span+1)/2, len(e.x))])]
		slices.Sort(around)
		n += indicator(math.Abs(w.rows[r.row][r.place]) >= math.Abs(quantile(around, 0.1)))
	}
	return n
}

// extendRidges joins each maximum of a row to the nearest ridge within a quarter
// of the width, or starts a new one. A ridge may skip one row.
func (w *wavelets) extendRidges(row int) {
	w.ends = w.ends[:0]
	for _, r := range w.ridges {
		w.ends = append(w.ends, r.place)
	}
	values := w.rows[row]
	for place := 1; place < len(values)-1; place++ {
		if values[place] <= values[place-1] || values[place] <= values[place+1] {
			continue
		}
		nearest, least := -1, (row+1)/4+1
		for i, end := range w.ends {
			if distance := max(end-place, place-end); distance < least && w.ridges[i].row <= row+2 {
				nearest, least = i, distance
			}
		}
		if nearest < 0 {
			w.ridges = append(w.ridges, ridge{row, place, 1})
		} else {
			w.ridges[nearest] = ridge{row, place, w.ridges[nearest].length + 1}
		}
	}
}
