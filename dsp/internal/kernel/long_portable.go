package kernel

import (
	"sync"

	"github.com/tphakala/simd/f32"
)

// A series is complex numbers, with their parts apart.
type series struct{ re, im []float32 }

func newSeries(n int) series { return series{make([]float32, n), make([]float32, n)} }

func (s series) part(at, n int) series { return series{s.re[at:][:n], s.im[at:][:n]} }

func (s series) set(x series) {
	copy(s.re, x.re)
	copy(s.im, x.im)
}

func (s series) addScaled(scale float32, x series) {
	f32.AddScaled(s.re, scale, x.re)
	f32.AddScaled(s.im, scale, x.im)
}

func (s series) setProduct(x series, w complex64) {
	f32.Scale(s.re, x.re, real(w))
	f32.Scale(s.im, x.im, real(w))
	if imag(w) != 0 {
		f32.AddScaled(s.re, -imag(w), x.im)
		f32.AddScaled(s.im, imag(w), x.re)
	}
}

func addSub(sum, difference, a, b series) {
	f32.AddSub(sum.re, difference.re, a.re, b.re)
	f32.AddSub(sum.im, difference.im, a.im, b.im)
}

// rowFFT is the portable long transform. Its every step is a library call on a whole row of the matrix.
type rowFFT struct {
	strip series // stripWidth columns of the input
	spare series // a butterfly's rows
}

const (
	stripWidth = 128
	maxRadix   = 5
)

func newRowFFT() *rowFFT {
	return &rowFFT{newSeries(longRows * stripWidth), newSeries(2 * maxRadix * longRows)}
}

func (t *rowFFT) transform(dst, x series) {
	tables := sharedRowTables()
	for next := 0; next < longColumns; next += stripWidth {
		first := min(next, longColumns-stripWidth)
		for row, place := range tables.first.places {
			t.strip.part(place*stripWidth, stripWidth).set(x.part(row*longColumns+first, stripWidth))
		}
		t.transformColumns(tables.first, t.strip, stripWidth)
		for c := 0; c < stripWidth; c += 4 {
			places := tables.second.places[first+c:]
			transposeFour(dst.re, places, t.strip.re[c:])
			transposeFour(dst.im, places, t.strip.im[c:])
		}
	}
	for n, place := range tables.second.places {
		row := dst.part(place*longRows, longRows)
		for _, w := range [...]series{tables.coarse[n/outerRadix], tables.fine[n%outerRadix]} {
			f32.MulComplex(row.re, row.im, row.re, row.im, w.re, w.im)
		}
	}
	t.transformColumns(tables.second, dst, longRows)
}

// transposeFour copies the first four columns of a strip to the given rows of dst.
func transposeFour(dst []float32, rows []int, strip []float32) {
	row := func(i int) *[longRows]float32 { return (*[longRows]float32)(dst[rows[i]*longRows:]) }
	a, b, c, d := row(0), row(1), row(2), row(3)
	for k := range longRows {
		v := (*[4]float32)(strip[k*stripWidth:])
		a[k], b[k], c[k], d[k] = v[0], v[1], v[2], v[3]
	}
}

// transformColumns works in place, by decimation in time. The rows start at the plan's places.
func (t *rowFFT) transformColumns(plan columnPlan, matrix series, width int) {
	var rows, turned, spare [maxRadix]series
	for q := range maxRadix {
		turned[q], spare[q] = t.spare.part(q*width, width), t.spare.part((maxRadix+q)*width, width)
	}
	for _, s := range plan.steps {
		for first := 0; first < len(plan.places); first += s.radix * s.span {
			for k := range s.span {
				for q := range s.radix {
					rows[q] = matrix.part((first+q*s.span+k)*width, width)
					if q > 0 {
						turned[q].setProduct(rows[q], s.twiddles[k*(s.radix-1)+q-1])
					}
				}
				butterfly(rows[:s.radix], &turned, &spare, s.roots)
			}
		}
	}
}

// butterfly sets a prime number of rows to the DFT of the first of them and of x[1:]. It overwrites x and pairs.
func butterfly(rows []series, x, pairs *[maxRadix]series, roots []complex64) {
	n := len(rows)
	if n == 2 {
		x[0].set(rows[0])
		addSub(rows[0], rows[1], x[0], x[1])
		return
	}
	for j := 1; j <= n/2; j++ {
		addSub(pairs[j], pairs[n-j], x[j], x[n-j])
	}
	middle, side := x[0], x[1]
	for k := 1; k <= n/2; k++ {
		middle.set(rows[0])
		side.setProduct(pairs[n-1], complex(imag(roots[k]), 0))
		for j := 1; j <= n/2; j++ {
			middle.addScaled(real(roots[j*k%n]), pairs[j])
			if j > 1 {
				side.addScaled(imag(roots[j*k%n]), pairs[n-j])
			}
		}
		// Bins k and n-k are middle ± i·side.
		f32.AddSub(rows[n-k].re, rows[k].re, middle.re, side.im)
		f32.AddSub(rows[k].im, rows[n-k].im, middle.im, side.re)
	}
	for j := 1; j <= n/2; j++ {
		rows[0].addScaled(1, pairs[j])
	}
}

type columnPlan struct {
	places []int // of each row: its number with the digits reversed
	steps  []columnStep
}

// A columnStep joins each radix neighbouring transforms of span points into one.
type columnStep struct {
	radix, span     int
	twiddles, roots []complex64
}

// newColumnPlan returns the plan for as many rows as the product of the primes.
func newColumnPlan(primes ...int) columnPlan {
	p := columnPlan{places: []int{0}}
	for _, radix := range primes {
		s := columnStep{radix: radix, span: len(p.places), twiddles: stepTwiddles(radix, len(p.places))}
		for q := range radix {
			s.roots = append(s.roots, root(radix, q))
		}
		places := make([]int, radix*s.span)
		for row := range places {
			places[row] = row%radix*s.span + p.places[row/radix]
		}
		p = columnPlan{places, append(p.steps, s)}
	}
	return p
}

type rowTables struct {
	first, second columnPlan
	// The twiddles of row 15j+q of the transposed matrix are coarse[j]·fine[q].
	coarse, fine []series
}

var sharedRowTables = sync.OnceValue(func() *rowTables {
	table := func(rows, step int) (all []series) {
		for row := range rows {
			all = append(all, rootSeries(LongSize, row*step, 0, longRows))
		}
		return all
	}
	return &rowTables{newColumnPlan(5, 5, 2, 2, 2, 2), newColumnPlan(5, 5, 5, 3), table(innerRadix, outerRadix), table(outerRadix, 1)}
})
