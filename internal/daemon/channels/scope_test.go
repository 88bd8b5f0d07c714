package channels

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/labquake/streamd/dsp"
)

func TestScopeIsOffUnlessWatchedAndThenBounded(t *testing.T) {
	var s scope
	start := time.Now()
	count := func(from time.Time, every time.Duration) (pictures, waveforms int) {
		for now := from; now.Before(from.Add(watchFor)); now = now.Add(every) {
			picture, waveform := s.due(now)
			if picture {
				pictures++
			}
			if waveform {
				waveforms++
			}
		}
		return pictures, waveforms
	}
	if pictures, _ := count(start, time.Millisecond); pictures != 0 {
		t.Errorf("%d pictures with nobody watching", pictures)
	}
	s.until.Store(new(start.Add(2 * watchFor)))
	if pictures, _ := count(start, 37500*time.Microsecond); pictures != 80 {
		t.Errorf("%d pictures of the 80 windows of a 4 MHz channel", pictures)
	}
	if pictures, waveforms := count(start.Add(watchFor), time.Millisecond); pictures > 100 || waveforms > 8 || waveforms == 0 {
		t.Errorf("%d pictures and %d waveforms in 3 s", pictures, waveforms)
	}
	if pictures, _ := count(start.Add(2*watchFor+1), time.Millisecond); pictures != 0 {
		t.Errorf("%d pictures after the watch ended", pictures)
	}
}

func TestExtremesKeepASpike(t *testing.T) {
	samples := make([]float32, 2*waveformStretch)
	samples[3], samples[waveformStretch+5] = -7, 9
	got := make([]float32, 4)
	if _, err := binary.Decode(extremes(samples), binary.LittleEndian, got); err != nil || !slices.Equal(got, []float32{-7, 0, 0, 9}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestLoudestShowsAShortBurstInItsBand(t *testing.T) {
	p := painters.Get().(*painter)
	burst := func(amplitude float64) (decibels []float32) {
		window := make([]float32, dsp.WindowSize)
		for i := range 4000 {
			window[70_000+i] = float32(amplitude * math.Sin(2*math.Pi*float64(i)/16))
		}
		levels, floor := p.loudest(p.amplify(window))
		for _, level := range levels {
			decibels = append(decibels, floor+float32(level)/2)
		}
		return decibels
	}
	// 250 kHz of 4 MHz is 1378 Hz at librosa's nominal rate: Slaney mel 19.66 of 49.91, so the apex of band 50.
	volts, loud := burst(0.01), burst(1000)
	if band := slices.Index(loud, slices.Max(loud)); band != 50 {
		t.Errorf("the burst is in band %d", band)
	}
	if step := loud[50] - volts[50]; step < 99.5 || step > 100.5 {
		t.Errorf("100,000 times the amplitude adds %g decibels, want 100", step)
	}
}
