package kernel

import "github.com/tphakala/simd/f32"

// A Band weighs the bins of a spectrum from First on.
type Band struct {
	First   int
	Weights []float32
}

// Bank applies many bands to a frame's spectrum. It is immutable.
type Bank struct {
	bands []Band // padded to whole vectors

	// The kernel takes eight bands together, padded with zeros to one length. For
	// each such group, layout holds that length in vectors, then the first bins.
	layout  []int32
	weights []float32
}

// NewBank returns the bank of the given bands, which lie within FrameBins.
func NewBank(bands []Band) *Bank {
	b := new(Bank)
	for _, band := range bands {
		b.bands = append(b.bands, band.padded(band.vectors()))
	}
	for ; len(bands) >= lanes; bands = bands[lanes:] {
		b.pack(bands[:lanes])
	}
	return b
}

func (b Band) vectors() int { return max(1, (len(b.Weights)+lanes-1)/lanes) }

// padded returns the same band with zeros added, up to that many vectors within the spectrum.
func (b Band) padded(vectors int) Band {
	padded := Band{min(b.First, FrameBins-vectors*lanes), make([]float32, vectors*lanes)}
	copy(padded.Weights[b.First-padded.First:], b.Weights)
	return padded
}

func (b *Bank) pack(group []Band) {
	vectors := 1
	for _, band := range group {
		vectors = max(vectors, band.vectors())
	}
	b.layout = append(b.layout, int32(vectors))
	packed := make([]float32, vectors*lanes*lanes)
	for i, band := range group {
		band = band.padded(vectors)
		b.layout = append(b.layout, int32(band.First))
		for at, weight := range band.Weights {
			packed[(at/lanes*lanes+i)*lanes+at%lanes] = weight
		}
	}
	b.weights = append(b.weights, packed...)
}

// Apply sets dst[i] to the weighted sum of spectrum[:FrameBins] in band i.
func (b *Bank) Apply(dst, spectrum []float32) {
	dst, spectrum = dst[:len(b.bands)], spectrum[:FrameBins]
	n := vectorPart(len(dst), lanes)
	if n > 0 {
		bandSumsAVX2(dst[:n], spectrum, b.weights, b.layout)
	}
	for i := n; i < len(dst); i++ {
		band := &b.bands[i]
		dst[i] = f32.DotProductUnsafe(band.Weights, spectrum[band.First:][:len(band.Weights)])
	}
}
