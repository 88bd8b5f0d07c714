package channels

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

const (
	// watchFor is how long one request keeps a channel's scope on.
	watchFor = 3 * time.Second
	// A picture's cost is bounded whatever the hop or the speed of a replay. Windows come
	// in bunches, so pictures may run ahead of their rate by pictureSlack.
	pictureEvery  = time.Second / 30
	pictureSlack  = 8 * pictureEvery
	waveformEvery = 400 * time.Millisecond
	// waveformStretch is the samples behind each pair of extremes.
	waveformStretch = 300
)

// scope is what a channel keeps for those who watch its waveform.
type scope struct {
	until atomic.Pointer[time.Time]

	// Guarded by the channel's mutex.
	nextPicture, nextWaveform time.Time
}

// Watch asks for a channel's waveform for a while, and reports whether this instance serves it.
func (s *Service) Watch(rig, channel string) bool {
	c, state := s.find(rig, channel)
	if c == nil || state != lease.Held {
		return false
	}
	c.scope.until.Store(new(time.Now().Add(watchFor)))
	return true
}

// due reports whether to publish a picture now, and whether with waveforms.
func (s *scope) due(now time.Time) (picture, waveform bool) {
	if until := s.until.Load(); until == nil || now.After(*until) || now.Before(s.nextPicture) {
		return false, false
	}
	if earliest := now.Add(-pictureSlack); s.nextPicture.Before(earliest) {
		s.nextPicture = earliest
	}
	s.nextPicture = s.nextPicture.Add(pictureEvery)
	if now.Before(s.nextWaveform) {
		return true, false
	}
	s.nextWaveform = now.Add(waveformEvery)
	return true, true
}

// publishScope runs on a worker, for each window.
func (c *channel) publishScope(result *lab.Result) {
	if result.Samples == nil {
		return
	}
	picture, waveform := c.scope.due(time.Now())
	if !picture {
		return
	}
	painter := painters.Get().(*painter)
	defer painters.Put(painter)

	b, p := c.rig.service.bus, &result.Prediction
	message := wire.Scope{
		Envelope: p.Envelope, Rig: p.Rig, Channel: p.Channel, Index: p.Index,
		Rate: result.Rate, Seconds: dsp.WindowSize / result.Rate,
	}
	window, gain := painter.amplify(result.Samples)
	message.Mel, message.MelFloor = painter.loudest(window, gain)
	if waveform {
		message.Raw, message.Denoised = extremes(result.Samples), extremes(painter.denoise(window, gain, result.Settings))
	}
	b.Publish(b.Subjects.Scope(p.Rig, p.Channel), message)
}

// painters are pooled, so their memory is given back when nobody watches.
var painters = sync.Pool{New: func() any {
	return &painter{dsp.NewWorkspace(), make([]float32, max(dsp.WindowSize, dsp.Frames*dsp.MelBands)), make([]float32, dsp.WindowSize)}
}}

type painter struct {
	workspace *dsp.Workspace
	scratch   []float32
	amplified []float32
}

// amplify returns the window times a gain. Package dsp dithers by half a count, which would drown a signal in volts.
func (p *painter) amplify(window []float32) (amplified []float32, gain float32) {
	const faintSwing, wantedSwing, greatestGain = 16, 1 << 14, 1e18
	swing := f32.Max(window) - f32.Min(window)
	if !(swing > 0 && swing < faintSwing) {
		return window, 1
	}
	gain = min(wantedSwing/swing, greatestGain)
	f32.Scale(p.amplified, window, gain)
	return p.amplified, gain
}

// loudest returns the greatest power of each mel band: a mean would hide a short burst. The levels
// are half decibels over floor, which follows the signal. The window has been amplified by gain.
func (p *painter) loudest(window []float32, gain float32) (levels []byte, floor float32) {
	decibels := p.scratch[:dsp.Frames*dsp.MelBands]
	p.workspace.MelSpectrogram(decibels, window)
	peaks := decibels[:dsp.MelBands]
	for frame := range slices.Chunk(decibels, dsp.MelBands) {
		for band, level := range frame {
			if level > peaks[band] {
				peaks[band] = level
			}
		}
	}
	levels, floor = make([]byte, dsp.MelBands), float32(math.Ceil(float64(slices.Max(peaks))))-math.MaxUint8/2
	if wire.Number(float64(floor)) == nil { // the samples overflowed
		return levels, 0
	}
	for band, peak := range peaks {
		levels[band] = byte(min(max(2*(peak-floor)+0.5, 0), math.MaxUint8))
	}
	return levels, floor - float32(20*math.Log10(float64(gain)))
}

func (p *painter) denoise(window []float32, gain float32, settings dsp.Settings) []float32 {
	denoised := p.scratch[:dsp.WindowSize]
	p.workspace.Denoise(denoised, window, settings)
	f32.Scale(denoised, denoised, 1/gain)
	return denoised
}

func extremes(samples []float32) []byte {
	pairs := make([]byte, 0, 8*len(samples)/waveformStretch)
	for stretch := range slices.Chunk(samples, waveformStretch) {
		pairs = binary.LittleEndian.AppendUint32(pairs, math.Float32bits(f32.Min(stretch)))
		pairs = binary.LittleEndian.AppendUint32(pairs, math.Float32bits(f32.Max(stretch)))
	}
	return pairs
}
