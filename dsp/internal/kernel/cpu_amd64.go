//go:build !noasm

package kernel

import "github.com/tphakala/simd/cpu"

func supported() bool { return cpu.HasAVX2() && cpu.HasFMA() }
