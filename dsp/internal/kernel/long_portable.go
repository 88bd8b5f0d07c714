package kernel

import (
	"sync"

	"github.com/tphakala/simd/f32"
)

// rowFFT is the portable long transform. Its every step is a library call on a whole row of the matrix.
type rowFFT struct {
	strip series // stripWidth columns of the input
	spare series // a butterfly's rows
}

const (
	stripWidth = 192
	maxRadix   = 5
	stagedRows = 16 // the first steps, up to this many rows, are the library's
)

func newRowFFT() *rowFFT {
	return &rowFFT{newSeries(longRows * stripWidth), newSeries(2 * maxRadix * longRows)}
}

func (t *rowFFT) transform(dst, x series) {
	tables := sharedRowTables()
	for next := 0; next < longColumns; next += stripWidth {
		first := min(next, longColumns-stripWidth)
		for place, row := range tables.firstRows {
			to, from := t.strip.part(place*stripWidth, stripWidth), x.part(row*longColumns+first, stripWidth)
			if to.set(&from); (place+1)%stagedRows == 0 {
				group := t.strip.part((place+1-stagedRows)*stripWidth, stagedRows*stripWidth)
				group.transform(tables.stages)
			}
		}
		t.transformColumns(tables.first.steps[2*len(tables.stages):], t.strip, stripWidth)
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
	t.transformColumns(tables.second.steps, dst, longRows)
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

// transformColumns works in place, by decimation in time. The rows start at the places of the steps' plan.
func (t *rowFFT) transformColumns(steps []columnStep, matrix series, width int) {
	var rows, turned, spare [maxRadix]series
	for q := range maxRadix {
		turned[q], spare[q] = t.spare.part(q*width, width), t.spare.part((maxRadix+q)*width, width)
	}
	for _, s := range steps {
		for first := 0; first*width < len(matrix.re); first += s.radix * s.span {
			for k := range s.span {
				for q := range s.radix {
					rows[q] = matrix.part((first+q*s.span+k)*width, width)
				}
				x := &rows
				if k > 0 {
					x = &turned
					for q, w := range s.twiddles[k*(s.radix-1):][:s.radix-1] {
						turned[q+1].setProduct(&rows[q+1], w)
					}
				}
				if s.radix == 3 {
					butterfly3(&rows, x, &spare)
				} else {
					butterfly5(&rows, x, &spare)
				}
			}
		}
	}
}

// butterfly3 sets three rows to the DFT of the first of them and of x[1:].
func butterfly3(rows, x, spare *[maxRadix]series) {
	const sin = 0.8660254037844386 // of a third of a turn
	sum, side, middle := &spare[0], &spare[1], &spare[2]
	addSub(sum, side, &x[1], &x[2])
	middle.set(&rows[0])
	middle.addScaled(-0.5, sum)
	rows[0].addScaled(1, sum)
	side.setScaled(sin, side)
	addSubOverI(&rows[1], &rows[2], middle, side)
}

// butterfly5 is the same for five rows, after Winograd (1978).
func butterfly5(rows, x, spare *[maxRadix]series) {
	const sin1, sin2, rootFive = 0.9510565162951535, 0.5877852522924731, 2.23606797749979 // of one and two fifths of a turn
	sum1, side1, sum2, side2, other := &spare[0], &spare[1], &spare[2], &spare[3], &spare[4]
	addSub(sum1, side1, &x[1], &x[4])
	addSub(sum2, side2, &x[2], &x[3])

	total, gap, middle := &rows[1], &rows[2], &rows[3]
	addSub(total, gap, sum1, sum2)
	middle.setScaled(-0.25, total)
	middle.addScaled(1, &rows[0])
	rows[0].addScaled(1, total)
	gap.setScaled(rootFive/4, gap)
	addSub(sum1, sum2, middle, gap)

	other.setScaled(sin1, side1)
	other.addScaled(sin2, side2)
	addSubOverI(&rows[1], &rows[4], sum1, other)
	other.setScaled(sin2, side1)
	other.addScaled(-sin1, side2)
	addSubOverI(&rows[2], &rows[3], sum2, other)
}

type columnPlan struct {
	places []int // of each row: its number with the digits reversed
	steps  []columnStep
}

// A columnStep joins each radix neighbouring transforms of span points into one.
type columnStep struct {
	radix, span int
	twiddles    []complex64
}

// newColumnPlan returns the plan for as many rows as the product of the primes.
func newColumnPlan(primes ...int) columnPlan {
	p := columnPlan{places: []int{0}}
	for _, radix := range primes {
		s := columnStep{radix: radix, span: len(p.places), twiddles: stepTwiddles(radix, len(p.places))}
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
	firstRows     []int // at each of the first plan's places
	stages        []stage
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
	return &rowTables{
		first: newColumnPlan(2, 2, 2, 2, 5, 5), second: newColumnPlan(5, 5, 5, 3),
		firstRows: newColumnPlan(5, 5, 2, 2, 2, 2).places, stages: newStages(stagedRows, stripWidth),
		coarse: table(innerRadix, outerRadix), fine: table(outerRadix, 1),
	}
})
