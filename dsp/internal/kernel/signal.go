// Package kernel holds the small float32 primitives that package dsp is built on.
//
// Each has a generated AVX2 and FMA form and a portable one, which runs on other
// CPUs, under the noasm tag, and on the elements left over after whole vectors.
// Where tphakala/simd has the operation, the portable form calls it. That library
// ignores noasm and picks AVX or NEON by itself; SIMD_DISABLE=all in the
// environment turns off both its vector code and ours.
//
// A wrong length is the caller's bug and panics.
package kernel

//go:generate go run -C _generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

// lanes is the number of float32 values in a vector.
const lanes = 8

// portableBlock is how many values the portable forms take at a time. Each makes several library
// calls on them, so they must stay in the first-level cache.
const portableBlock = 1024

// Scratch is one goroutine's room for such blocks. On the stack, the library's calls would move them to the heap.
type Scratch [3][portableBlock + 2*lanes]float32

// Where wide is true, the short-time transform takes two frames at once with AVX-512.
var vector, wide = supported()

// Vectorised reports whether the generated kernels are in use.
func Vectorised() bool { return vector }

// UsePortable switches to the portable forms until restore is called, so that one
// test run covers both. No kernel may be running during either switch.
func UsePortable() (restore func()) {
	was := vector
	vector = false
	return func() { vector = was }
}

// vectorPart returns how many of n elements go to a kernel that takes step at a time.
func vectorPart(n, step int) int {
	if !vector || n < step {
		return 0
	}
	return n - n%step
}
