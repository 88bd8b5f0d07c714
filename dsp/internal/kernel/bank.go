package kernel

// A Band weighs the bins of a spectrum from First on.
type Band struct {
	First   int
	Weights []float32
}

// Bank applies many bands to spectra. It is immutable.
type Bank struct {
	// The kernel takes eight bands together, padded with zeros to one length. For
	// each such group, layout holds that length in vectors, then the first bins.
	layout  []int32
	weights []float32

	// The portable form reads each bin once, for the last band that has begun and for the one before.
	edges  []int // each band's first bin, then the end of the spectrum
	shares [FrameBins]struct{ last, before float32 }
}

// NewBank returns the bank of the given bands. They are a multiple of eight in number, lie in
// rising order within FrameBins, and overlap only their neighbours.
func NewBank(bands []Band) *Bank {
	b := new(Bank)
	for _, band := range bands {
		b.edges = append(b.edges, band.First)
	}
	b.edges = append(b.edges, FrameBins)
	for i, band := range bands {
		for at, weight := range band.Weights {
			if bin := band.First + at; bin < b.edges[i+1] {
				b.shares[bin].last = weight
			} else {
				b.shares[bin].before = weight
			}
		}
	}
	for ; len(bands) > 0; bands = bands[lanes:] {
		b.pack(bands[:lanes])
	}
	return b
}

func (b *Bank) pack(group []Band) {
	vectors := 1
	for _, band := range group {
		vectors = max(vectors, (len(band.Weights)+lanes-1)/lanes)
	}
	b.layout = append(b.layout, int32(vectors))
	packed := make([]float32, vectors*lanes*lanes)
	for i, band := range group {
		first := min(band.First, FrameBins-vectors*lanes) // the padding stays within the spectrum
		b.layout = append(b.layout, int32(first))
		for at, weight := range band.Weights {
			at += band.First - first
			packed[(at/lanes*lanes+i)*lanes+at%lanes] = weight
		}
	}
	b.weights = append(b.weights, packed...)
}

// Apply sets dst to each band's weighted sum of the first spectrum, followed by those of the second.
func (b *Bank) Apply(dst []float32, spectra *SpectrumPair) {
	bands := len(b.edges) - 1
	first, second := dst[:bands], dst[bands:2*bands]
	if vector {
		bandSumsAVX2(first, spectra[0][:], b.weights, b.layout)
		bandSumsAVX2(second, spectra[1][:], b.weights, b.layout)
		return
	}
	var last0, last1 float32
	bin := uint(b.edges[0])
	for i, end := range b.edges[1:] {
		before0, before1, shares := last0, last1, b.shares[:end]
		for last0, last1 = 0, 0; bin < uint(len(shares)); bin++ {
			share, power0, power1 := shares[bin], spectra[0][bin], spectra[1][bin]
			last0, before0 = last0+share.last*power0, before0+share.before*power0
			last1, before1 = last1+share.last*power1, before1+share.before*power1
		}
		if i > 0 {
			first[i-1], second[i-1] = before0, before1
		}
	}
	first[bands-1], second[bands-1] = last0, last1
}
