package learn

import (
	"math"
	"slices"
)

const (
	// maxOpenRows bounds the rows of the cycle in progress. Beyond it, every
	// second one is dropped, so that a cycle of any length is covered evenly.
	maxOpenRows = 1024
	// A cycle of more than maxKeptRows is kept as the means of keptRows stretches.
	maxKeptRows = 128
	keptRows    = 96
)

var missing = float32(math.NaN())

func isMissing(x float32) bool { return math.IsNaN(float64(x)) }

// narrow returns x as it is stored. A value that does not fit is missing.
func narrow(x float64) float32 {
	if math.Abs(x) <= math.MaxFloat32 {
		return float32(x)
	}
	return missing
}

// layout says where things stand among a sample's values: the signals, which
// are the inputs and the amplitude, then the stress as it was known at the
// time, then the targets as they turned out to be.
type layout struct {
	signals, targets int
	stressTarget     int // or -1
}

func (l layout) seenStress() int  { return l.signals }
func (l layout) target(i int) int { return l.signals + 1 + i }
func (l layout) width() int       { return l.target(l.targets) }

// sample is one row, or stands for several that end at its time.
type sample struct {
	Time   float64
	Values []float32
	// Peaks holds the greatest of each value, if the sample stands for several rows.
	Peaks []float32
	// Window is the time to failure that the signal's model gave at the time.
	// That model had not seen this cycle, which the tracker's fit requires.
	Window float32
}

func (s *sample) peaks() []float32 {
	if s.Peaks == nil {
		return s.Values
	}
	return s.Peaks
}

// absorb raises the sample's peaks to those of a row that is dropped.
func (s *sample) absorb(dropped *sample) {
	if s.Peaks == nil {
		s.Peaks = slices.Clone(s.Values)
	}
	for i, x := range dropped.peaks() {
		if x > s.Peaks[i] || isMissing(s.Peaks[i]) {
			s.Peaks[i] = x
		}
	}
}

// openCycle holds the rows since the last mark, and what was predicted at each.
type openCycle struct {
	samples []sample
	records []record
	// The newest sample stands for filled rows, and is complete at 1<<halvings.
	halvings, filled int
}

func (c *openCycle) add(s sample, r record) {
	if n := len(c.samples); n > 0 && c.filled < 1<<c.halvings {
		s.absorb(&c.samples[n-1])
		c.samples[n-1], c.records[n-1] = s, r
		c.filled++
		return
	}
	if len(c.samples) == maxOpenRows {
		for i := range maxOpenRows / 2 {
			c.samples[2*i+1].absorb(&c.samples[2*i])
			c.samples[i], c.records[i] = c.samples[2*i+1], c.records[2*i+1]
		}
		c.samples, c.records = c.samples[:maxOpenRows/2], c.records[:maxOpenRows/2]
		c.halvings++
	}
	c.samples, c.records, c.filled = append(c.samples, s), append(c.records, r), 1
}

// cut removes the rows up to a time, and returns them.
func (c *openCycle) cut(end float64) ([]sample, []record) {
	n := len(c.samples)
	for n > 0 && c.samples[n-1].Time > end {
		n--
	}
	samples, records := c.samples[:n], c.records[:n]
	*c = openCycle{samples: slices.Clone(c.samples[n:]), records: slices.Clone(c.records[n:]), filled: 1}
	return samples, records
}

// condense returns at most maxKeptRows samples that stand for the given ones.
func condense(samples []sample, columns layout) []sample {
	if len(samples) <= maxKeptRows {
		return pack(samples)
	}
	// Models read the logarithm of a positive signal, so its mean must be the geometric one.
	geometric := make([]bool, columns.signals)
	for j := range geometric {
		geometric[j] = !slices.ContainsFunc(samples, func(s sample) bool { return s.Values[j] <= 0 })
	}
	kept := make([]sample, keptRows)
	for i := range kept {
		part := samples[i*len(samples)/keptRows : (i+1)*len(samples)/keptRows]
		last := part[len(part)-1]
		s := sample{Time: last.Time, Values: slices.Clone(last.Values), Window: last.Window}
		for k := range part {
			s.absorb(&part[k])
		}
		s.Peaks = s.Peaks[:columns.signals]
		for j := range geometric {
			s.Values[j] = columnMean(part, j, geometric[j])
		}
		kept[i] = s
	}
	return pack(kept)
}

// pack returns a copy of samples whose values share one array. As thousands of small
// arrays, a channel's cycles would lengthen every garbage collection.
func pack(samples []sample) []sample {
	size := 0
	for _, s := range samples {
		size += len(s.Values) + len(s.Peaks)
	}
	all := make([]float32, 0, size)
	move := func(values []float32) []float32 {
		all = append(all, values...)
		return slices.Clip(all[len(all)-len(values):])
	}
	packed := slices.Clone(samples)
	for i, s := range samples {
		if packed[i].Values = move(s.Values); s.Peaks != nil {
			packed[i].Peaks = move(s.Peaks)
		}
	}
	return packed
}

func columnMean(samples []sample, column int, geometric bool) float32 {
	var sum, count float64
	for _, s := range samples {
		if x := float64(s.Values[column]); !math.IsNaN(x) {
			if geometric {
				x = math.Log(x)
			}
			sum, count = sum+x, count+1
		}
	}
	if geometric {
		return narrow(math.Exp(sum / count))
	}
	return narrow(sum / count)
}

// appendColumn appends the values of a column that are not missing.
func appendColumn(dst []float64, samples []sample, column int) []float64 {
	for _, s := range samples {
		if x := s.Values[column]; !isMissing(x) {
			dst = append(dst, float64(x))
		}
	}
	return dst
}
