package client

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

const (
	// maxEarlyMarks bounds the marks that wait for the first samples to say which run they are in.
	maxEarlyMarks = 10_000
	// maxRefusalKinds bounds the refusals that are reported one by one. Later ones are only counted.
	maxRefusalKinds = 100
)

// recorder turns a rig's messages into the blocks of a recording. Chunks are stored as they
// arrive, and put in order by whoever reads them, exactly as the daemon does.
type recorder struct {
	RecordSettings
	inbox      *inbox
	writer     *recording.Writer
	defaultRun string
	channels   map[string]*recordedChannel
	newest     *recordedChannel // the last to get samples
	early      []wire.Failure
	reported   map[refusalKind]bool
	status     RecordStatus
	err        error // the first in writing
}

type refusalKind struct{ subject, code string }

func (r *recorder) take(d delivery) {
	var err error
	switch branch, path := r.Prefix.Split(d.Subject); branch {
	case wire.BranchSamples:
		err = r.takeChunk(d, path[1:])
	case wire.BranchInputs:
		err = r.takeInputs(d.Data, path[1])
	case wire.BranchFailures:
		err = r.takeMark(d.Data)
	default:
		var reading wire.StressSample
		if reading, err = wire.ParseStress(d.Data, d.received); err == nil {
			r.status.Readings++
			r.write(&recording.Block{Readings: []wire.StressSample{reading}})
		}
	}
	if err != nil {
		r.refuse(d.Subject, err)
	}
}

func (r *recorder) refuse(subject string, cause error) {
	r.status.Rejected++
	r.status.LastRejection = cause.Error()
	kind := refusalKind{subject: subject}
	if coded, ok := errors.AsType[*ingest.Error](cause); ok {
		kind.code = coded.Code
	}
	if !r.reported[kind] && len(r.reported) < maxRefusalKinds {
		r.reported[kind] = true
		r.Refused(subject, cause)
	}
}

func (r *recorder) write(b *recording.Block) {
	if r.err == nil {
		r.err = r.writer.Write(b)
	}
}

func (r *recorder) takeInputs(data []byte, channel string) error {
	rows, err := wire.ParseInputs(data)
	if err := cmp.Or(wire.CheckName("channel", channel), err); err != nil {
		return err
	}
	r.writeMarks()
	for _, row := range rows {
		if r.status.Inputs++; !math.IsNaN(row.Stress) {
			r.status.Readings++
		}
		if r.err == nil {
			r.err = r.writer.WriteInputs(channel, row)
		}
	}
	return nil
}

func (r *recorder) takeMark(data []byte) error {
	mark, err := wire.ParseFailure(data)
	if err != nil {
		return err
	}
	if len(r.early) == maxEarlyMarks {
		return fmt.Errorf("over %d marks have come before any sample", maxEarlyMarks)
	}
	r.status.Marks++
	if r.early = append(r.early, mark); r.newest != nil || r.status.Inputs > 0 {
		r.writeMarks()
	}
	return nil
}

// writeMarks stores the waiting marks, and gives those with an index their run.
func (r *recorder) writeMarks() {
	for i, mark := range r.early {
		if mark.HasIndex && r.newest != nil {
			r.early[i].Run = cmp.Or(mark.Run, r.newest.runOf(mark.Index))
		}
	}
	r.write(&recording.Block{Marks: r.early})
	r.early = r.early[:0]
}

// takeChunk is given the subject's tokens after the rig.
func (r *recorder) takeChunk(d delivery, path []string) error {
	c, err := ingest.ParseMessage(path, d.Header, d.Data, r.Defaults, d.received)
	if err == nil {
		err = r.store(c, d.breaks)
	}
	if err == nil {
		r.status.AssumedFormat = r.status.AssumedFormat || !statesFormat(d.Header)
	} else if d.Reply == "" { // the sender is not told, and so will not send those samples again
		for name, ch := range r.channels {
			ch.refused = ch.refused || len(c.Channels) == 0 || slices.Contains(c.Channels, name)
		}
	}
	return err
}

func statesFormat(header map[string][]string) bool {
	for key := range header {
		if strings.EqualFold(key, ingest.HeaderFormat) {
			return true
		}
	}
	return false
}

func (r *recorder) store(c ingest.Chunk, breaks int64) error {
	for _, name := range c.Channels {
		if err := r.addChannel(name); err != nil {
			return err
		}
	}
	lanes := make([]ingest.Chunk, len(c.Channels))
	for i, name := range c.Channels {
		var err error
		if lanes[i], err = r.channels[name].push(c.Lane(i), breaks); err != nil {
			return err // it is the first lane, since all have the same headers
		}
		r.refuseSetAside(name)
	}
	// Interleaved channels are stored together, unless they have come to different places.
	first := lanes[0]
	if !slices.ContainsFunc(lanes, func(l ingest.Chunk) bool { return l.Run != first.Run || l.Index != first.Index }) {
		c.Run, c.Index, c.HasIndex, c.Ordered = first.Run, first.Index, true, first.Ordered
		lanes = append(lanes[:0], c)
	}
	if r.Extract == nil {
		for _, lane := range lanes {
			r.write(&recording.Block{Chunk: lane})
		}
	}
	r.status.Samples += int64(c.Frames() * len(c.Channels))
	if r.newest = r.channels[c.Channels[0]]; len(r.early) > 0 {
		r.writeMarks()
	}
	return nil
}

var errSetAside = errors.New("a chunk came too late, or its index jumped and no chunk continued it, so no window will have its samples")

// refuseSetAside reports the chunks that a channel's stream has given up since the last call.
func (r *recorder) refuseSetAside(name string) {
	for ch := r.channels[name]; ch.rejected < ch.stream.Counters().Rejected; ch.rejected++ {
		r.refuse(r.Prefix.Samples(r.Rig, name), errSetAside)
	}
}

func (r *recorder) addChannel(name string) error {
	if r.channels[name] != nil {
		return nil
	}
	if len(r.channels) == ingest.MaxChannels {
		return fmt.Errorf("channel %q is past the limit of %d channels in a recording", name, ingest.MaxChannels)
	}
	stream, err := ingest.NewStream(ingest.StreamConfig{})
	if err != nil {
		return err
	}
	r.channels[name] = &recordedChannel{stream: stream, run: r.defaultRun, emit: func(w ingest.Window) { r.writeFeatures(name, w) }}
	return nil
}

func (r *recorder) writeFeatures(channel string, w ingest.Window) {
	if r.Extract == nil || w.State != ingest.Complete {
		return
	}
	row, ok := r.Extract(channel, w)
	if !ok {
		r.status.UnusableWindows++
		return
	}
	r.status.Rows++
	r.write(&recording.Block{Rows: []recording.Row{row}})
}

// finish writes whatever still waits.
func (r *recorder) finish() {
	for _, name := range slices.Sorted(maps.Keys(r.channels)) {
		ch := r.channels[name]
		ch.stream.Flush(ch.emit)
		r.refuseSetAside(name)
		for range ch.stream.Held() {
			r.refuse(r.Prefix.Samples(r.Rig, name), errSetAside)
		}
	}
	r.writeMarks()
}

func (r *recorder) tally() RecordStatus {
	status := r.status
	status.Channels = len(r.channels)
	for _, ch := range r.channels {
		counters := ch.stream.Counters()
		status.LostSamples += max(0, counters.Lost-counters.Joined-ch.skipped)
	}
	if r.inbox != nil {
		status.DroppedMessages, status.Reconnects = r.inbox.dropped(), r.inbox.reconnects()
	}
	return status
}
