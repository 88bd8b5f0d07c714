//go:build !noasm

package kernel

import "github.com/tphakala/simd/cpu"

func supported() (avx2, avx512 bool) { return cpu.HasAVX2() && cpu.HasFMA(), cpu.HasAVX512VL() }
