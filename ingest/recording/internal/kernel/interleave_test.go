package kernel

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// The bytes are random, so some of the values are signalling NaNs, which must pass unchanged.
func TestInterleaveMovesEveryByte(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{1, 2, 3, 4, 8} {
		for channels := 1; channels <= 10; channels++ {
			for _, frames := range []int{1, 7, 2501} {
				want := make([]byte, frames*channels*size)
				_, _ = random.Read(want)
				planes, got := make([]byte, len(want)), make([]byte, len(want))
				for i := range frames * channels {
					copy(planes[(i%channels*frames+i/channels)*size:], want[i*size:][:size])
				}
				if Interleave(got, slices.Collect(slices.Chunk(planes, frames*size)), size); !bytes.Equal(got, want) {
					t.Errorf("%d frames of %d channels of %d bytes differ", frames, channels, size)
				}
			}
		}
	}
}
