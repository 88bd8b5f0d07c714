package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

const fence = 32

// fenced returns a matrix of NaN with more NaN on both sides, and a check that those still are.
func fenced(rows, cols int) (m Matrix, intact func() bool) {
	size := rows * cols
	all := slices.Repeat([]float32{float32(math.NaN())}, size+2*fence)
	return Matrix{rows, cols, all[fence:][:size:size]}, func() bool {
		return !slices.ContainsFunc(slices.Concat(all[:fence], all[fence+size:]), func(x float32) bool { return !math.IsNaN(float64(x)) })
	}
}

// random returns small whole numbers, whose sums are exact in any order. Some rows are zero.
func random(rng *rand.Rand, rows, cols int) Matrix {
	m, _ := fenced(rows, cols)
	for i := range rows {
		live := float32(min(rng.IntN(3), 1))
		for j := range cols {
			m.Row(i)[j] = live * float32(rng.IntN(7)-3) // a dead row holds both 0 and -0
		}
	}
	return m
}

func dense(m Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	for i, x := range m.Data {
		d.RawMatrix().Data[i] = float64(x)
	}
	return d
}

// Whichever path this build takes, and the portable loops, must equal gonum's product.
func TestProductsMatchGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var m multiplier
	unchanged := func(_, _ int, x float64) float64 { return x }
	for rows := 1; rows <= 14; rows++ {
		for depth := 1; depth <= 9; depth++ {
			for _, cols := range []int{1, 7, Lanes, Lanes + 8, 3 * Lanes} {
				check := func(name string, a, b mat.Matrix, finish func(i, j int, x float64) float64, compute func(dst Matrix)) {
					var want mat.Dense
					want.Mul(a, b)
					want.Apply(finish, &want)
					dst, intact := fenced(want.Dims())
					if compute(dst); !mat.Equal(dense(dst), &want) || !intact() {
						t.Fatalf("%s, %d by %d by %d: got %v, want %v", name, rows, depth, cols, dst.Data, want.RawMatrix().Data)
					}
				}
				a, w, x, y := random(rng, rows, depth), random(rng, depth, rows), random(rng, depth, cols), random(rng, rows, cols)
				bias := random(rng, 1, rows).Data
				biased := func(i, _ int, x float64) float64 { return x + float64(bias[i]) }
				masked := func(i, j int, x float64) float64 { return x * min(math.Abs(float64(y.Row(i)[j])), 1) }

				check("mul", dense(a), dense(x), unchanged, func(dst Matrix) { m.mul(dst, a, x, false) })
				check("mulMasked", dense(a), dense(x), masked, func(dst Matrix) { m.mulMasked(dst, a, x, y) })
				check("mulLeftTransposed", dense(w).T(), dense(x), biased, func(dst Matrix) {
					dst.SetColumns(bias)
					m.mulLeftTransposed(dst, w, x, true)
				})
				check("mulRightTransposed", dense(x), dense(y).T(), unchanged, func(dst Matrix) { m.mulRightTransposed(dst, x, y) })
				check("multiplyPortable", dense(w).T(), dense(x), biased, func(dst Matrix) {
					dst.SetColumns(bias)
					m.multiplyPortable(&product{dst, x, w.Data, 1, rows, allRows(nil, dst), true})
				})
				check("dotsPortable", dense(x), dense(y).T(), unchanged, func(dst Matrix) {
					dotsPortable(dst, x, y, allRows(nil, x), allRows(nil, y))
				})
			}
		}
	}
}

func TestWrongShapePanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a product of 2x3 and 4x16 did not panic")
		}
	}()
	rng := rand.New(rand.NewPCG(1, 2))
	new(multiplier).mul(random(rng, 2, Lanes), random(rng, 2, 3), random(rng, 4, Lanes), false)
}

func BenchmarkProducts(b *testing.B) {
	const inputs, outputs, batch = 256, 128, 256
	ones := func(rows, cols int) Matrix { return Matrix{rows, cols, slices.Repeat([]float32{1}, rows*cols)} }
	var m multiplier
	w, x, y, dst, dw := ones(inputs, outputs), ones(inputs, batch), ones(outputs, batch), ones(inputs, batch), ones(inputs, outputs)
	out := ones(outputs, batch)
	for name, run := range map[string]func(){
		"mulLeftTransposed":  func() { m.mulLeftTransposed(out, w, x, false) },
		"mul":                func() { m.mul(dst, w, y, false) },
		"mulRightTransposed": func() { m.mulRightTransposed(dw, x, y) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(2*inputs*outputs*batch*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}

// One example, as in a prediction, has a kernel of its own for layers of 64 units or a multiple.
func TestProductOfOneExampleMatchesGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var m multiplier
	for depth := 1; depth <= 9; depth++ {
		for _, units := range []int{63, 64, 192} {
			w, x := random(rng, depth, units), random(rng, depth, 1)
			var want mat.Dense
			want.Mul(dense(w).T(), dense(x))
			dst, intact := fenced(units, 1)
			clear(dst.Data)
			if m.mulLeftTransposed(dst, w, x, true); !mat.Equal(dense(dst), &want) || !intact() {
				t.Fatalf("%d inputs, %d units: got %v, want %v", depth, units, dst.Data, want.RawMatrix().Data)
			}
		}
	}
}
