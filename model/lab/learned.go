package lab

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/lab/learn"
)

// learnedFormat is the version of a saved [Learned]: gzip around one line of JSON and then the learner's state.
const learnedFormat = 1

// ErrLearnedFormat means that a saved [Learned] is damaged, or from a later version.
var ErrLearnedFormat = learn.ErrFormat

// Learned is a copy of what a channel has learned: its recent cycles and errors, from which its
// models are fitted again. It never changes, and any goroutine may use it.
type Learned struct {
	header learnedHeader
	state  encoding.BinaryMarshaler
}

type learnedHeader struct {
	Format int `json:"format"`
	Cycles int `json:"cycles"`
	source
}

type savedState []byte

func (s savedState) MarshalBinary() ([]byte, error) { return s, nil }

// Learned returns what the channel has learned, or nil before its first whole cycle. It is quick.
func (c *Channel) Learned() *Learned {
	l := &c.learning
	if l.cycles == 0 {
		return nil
	}
	header := learnedHeader{learnedFormat, l.cycles, l.source}
	if !l.source.Rows {
		header.Rate = cmp.Or(c.timeline.newest.rate, header.Rate)
	}
	return &Learned{header, l.learner.Snapshot()}
}

// Restore continues from what was learned earlier, unless the channel has already learned a
// cycle of its own. The models are fitted again, as after a cycle. awaitFit returns once
// they are, and may be called while another goroutine uses the channel.
func (c *Channel) Restore(from *Learned) (awaitFit func(), err error) {
	if c.learning.cycles == 0 || c.learning.borrowed {
		var state []byte
		if state, err = from.state.MarshalBinary(); err == nil {
			err = c.startLearner(from.header.source, state)
		}
	}
	if c.learning.fit == nil {
		return func() {}, err
	}
	return c.learning.fit, err
}

// borrowLearned begins with the bundle's learned model, if it has one for the channel.
func (c *Channel) borrowLearned() {
	data := c.model.Learned(c.name)
	if data == nil || c.learning.cycles > 0 && !c.learning.borrowed {
		return
	}
	from, err := ParseLearned(data)
	if err == nil {
		_, err = c.Restore(from)
	}
	if c.learning.borrowed = err == nil; err != nil {
		c.lastRejection = err.Error()
	}
}

// MarshalBinary saves l in a form that [ParseLearned] reads, of about 100 KB.
func (l *Learned) MarshalBinary() ([]byte, error) {
	state, err := l.state.MarshalBinary()
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed) // the level is valid
	err = json.NewEncoder(packer).Encode(l.header)
	_, stateErr := packer.Write(state)
	err = errors.Join(err, stateErr, packer.Close())
	return data.Bytes(), err
}

// ParseLearned reads what [Learned.MarshalBinary] saved. Its errors are [ErrLearnedFormat].
func ParseLearned(data []byte) (*Learned, error) {
	unpacker, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(unpacker, 2*learn.MaxStateSize))
	}
	line, state, _ := bytes.Cut(data, []byte("\n"))
	l := &Learned{state: savedState(state)}
	if err := cmp.Or(err, json.Unmarshal(line, &l.header)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLearnedFormat, err)
	}
	if l.header.Format != learnedFormat {
		return nil, fmt.Errorf("%w: the format is %d and this streamd reads format %d", ErrLearnedFormat, l.header.Format, learnedFormat)
	}
	inputs, _, err := learn.Columns(state)
	if err == nil && !slices.Equal(inputs, l.header.Names) {
		err = fmt.Errorf("%w: the two lists of inputs differ", ErrLearnedFormat)
	}
	return l, err
}

// LearnedBundle returns a model that begins where a rig's channels have come to. about says what the data was.
func LearnedBundle(name, about string, channels map[string]*Learned) (*model.Bundle, error) {
	manifest := &model.LabManifest{Data: about, Limits: []string{"It holds only while the signal is like that of the cycles that it learned from."}}
	files := map[string][]byte{}
	for i, channel := range slices.Sorted(maps.Keys(channels)) {
		l := channels[channel]
		data, err := l.MarshalBinary()
		if err != nil {
			return nil, err
		}
		files[sensor.LearnedFile(i)] = data
		manifest.Rate, manifest.Deviation = cmp.Or(manifest.Rate, l.header.Rate), cmp.Or(manifest.Deviation, l.header.Deviation)
		manifest.Learned = append(manifest.Learned, model.LabLearned{Name: channel, Cycles: l.header.Cycles, Inputs: l.header.Names})
	}
	return &model.Bundle{Manifest: model.Manifest{Format: model.FormatVersion, Name: name, Lab: manifest}, Files: files}, nil
}
