package dsp

import (
	"math"
	"sync"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

// MelBands is the number of mel bands, from zero frequency up to half the sample rate.
const MelBands = 128

// melStage builds a mel spectrogram and its mean over frames.
type melStage struct {
	power     []float32 // by frame, then band
	withSpare buffer    // power, and room for the second frame of the last pair
	means     buffer    // by band, in decibels
}

func (m *melStage) add(t int, spectra *kernel.SpectrumPair) {
	melBank().Apply(m.withSpare.sized((Frames + 1) * MelBands)[t*MelBands:], spectra)
	m.power = m.withSpare[:Frames*MelBands]
}

func (m *melStage) decibels(dst []float32) {
	f32.Log10Floored(dst, m.power, decibelFloor(f32.Max(m.power)))
	f32.Scale(dst, dst, 10)
}

// average sets the means, and overwrites the power. Floored values span eight decades,
// so once they are scaled to lie on both sides of 1, eight frames can be multiplied together in
// float32 and share one logarithm.
func (m *melStage) average() {
	floor := decibelFloor(f32.Max(m.power))
	middle := floor * 1e4
	f32.Clamp(m.power, m.power, floor, infinity)
	f32.Scale(m.power, m.power, 1/middle)
	rows := m.power
	for range 3 {
		rows = foldRows(rows, f32.Mul)
	}
	f32.Log10(rows, rows)
	for len(rows) > MelBands {
		rows = foldRows(rows, f32.Add)
	}
	f32.Affine(m.means.sized(MelBands), rows, 10.0/Frames, float32(10*math.Log10(float64(middle))))
}

// foldRows combines the last half of the rows into the first, and returns those left.
func foldRows(rows []float32, combine func(dst, a, b []float32)) []float32 {
	half := len(rows) / MelBands / 2 * MelBands
	combine(rows[:half], rows, rows[len(rows)-half:])
	return rows[:len(rows)-half]
}

// cosineBasis returns row k of the orthonormal DCT-II. The transform is linear, so
// its product with the mean decibels is the mean of cepstral coefficient k.
func cosineBasis(k int) []float32 {
	scale := math.Sqrt(2.0 / MelBands)
	if k == 0 {
		scale = math.Sqrt(1.0 / MelBands)
	}
	basis := make([]float32, MelBands)
	for band := range basis {
		basis[band] = float32(scale * math.Cos(math.Pi*float64(k)*(float64(band)+0.5)/MelBands))
	}
	return basis
}

// melBank is librosa's default filter bank: triangles of unit area, evenly spaced on
// Slaney's mel scale.
var melBank = sync.OnceValue(func() *kernel.Bank {
	step := (melKnee + math.Log(nominalRate/2/melKneeHertz)/melLogStep) / (MelBands + 1)
	bands := make([]kernel.Band, MelBands)
	for i := range bands {
		mel := float64(i) * step
		bands[i] = triangle(melToHertz(mel), melToHertz(mel+step), melToHertz(mel+2*step))
	}
	return kernel.NewBank(bands)
})

// Slaney's scale is linear up to the knee and logarithmic above it.
const melKnee, melKneeHertz = 15, 1000.0

var melLogStep = math.Log(6.4) / 27

func melToHertz(mel float64) float64 {
	if mel < melKnee {
		return mel * melKneeHertz / melKnee
	}
	return melKneeHertz * math.Exp(melLogStep*(mel-melKnee))
}

func triangle(left, apex, right float64) kernel.Band {
	band := kernel.Band{First: int(left/binHertz) + 1}
	for bin := band.First; float64(bin)*binHertz < right; bin++ {
		hertz := float64(bin) * binHertz
		height := min((hertz-left)/(apex-left), (right-hertz)/(right-apex))
		band.Weights = append(band.Weights, float32(height*2/(right-left)))
	}
	return band
}
