package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording/internal/tdms"
	"github.com/labquake/streamd/internal/delimited"
)

// tdmsSource gives the channels of one group of a TDMS file as columns.
type tdmsSource struct {
	note     func(format string, args ...any)
	file     *tdms.File
	reader   *tdms.Reader
	channels []*tdms.Channel // those that are read; nil once skipped
	lanes    []int           // each column's position among channels, or -1
	columns  [][]float64
	memory   tdms.Batch
	scale    func(rows int) // finishes a batch of frames, if they have scales
}

func (r *Reader) openTDMS() error {
	if err := r.in.makeSeekable(); err != nil {
		return err
	}
	file, err := tdms.Open(r.in.file, r.in.size)
	if err != nil {
		return err
	}
	if err := r.pickGroup(file); err != nil {
		return err
	}
	groups := map[string][]*tdms.Channel{}
	for _, channel := range file.Channels {
		groups[channel.Group] = append(groups[channel.Group], channel)
	}
	stress, err := r.findTDMSStress(groups)
	if err != nil {
		return err
	}
	lead := r.leadingChannel(groups[r.info.Group])
	if r.onlyStress {
		if stress == nil {
			return noStress(r.options.StressColumn, channelNames(file.Channels))
		}
		lead, r.info.Group = stress, stress.Group
	}
	t, s, err := newTDMSSource(file, groups[lead.Group], lead)
	if err != nil {
		return err
	}
	s.note = r.note
	if stress != nil && !slices.Contains(s.channels, stress) {
		if err := r.addSlowTDMSStress(t, slices.Index(groups[lead.Group], stress), file, groups[stress.Group], stress); err != nil {
			return err
		}
	}
	return r.startTable(t, s)
}

func channelNames(channels []*tdms.Channel) (names []string) {
	for _, channel := range channels {
		names = append(names, channel.Name)
	}
	return names
}

// tdmsTable returns the headings of some channels.
func tdmsTable(channels []*tdms.Channel) *table {
	t := &table{Table: &delimited.Table{Header: channelNames(channels)}, width: len(channels), setting: "wf_increment"}
	for _, channel := range channels {
		t.Units = append(t.Units, channel.Unit)
	}
	return t
}

// newTDMSSource reads the channels of a group that keep step with the leading one.
func newTDMSSource(file *tdms.File, group []*tdms.Channel, lead *tdms.Channel) (*table, *tdmsSource, error) {
	if len(group) > maxColumns {
		return nil, nil, fmt.Errorf("the group %q has %d channels: the limit is %d", lead.Group, len(group), ingest.MaxChannels)
	}
	t := tdmsTable(group)
	t.interval, t.start = lead.Interval, lead.Start
	s := &tdmsSource{file: file, note: func(string, ...any) {}, memory: tdms.Batch{Rows: min(batchRows, batchValues/len(group))}}
	for column, channel := range group {
		s.columns, s.lanes = append(s.columns, make([]float64, s.memory.Rows)), append(s.lanes, -1)
		if reason := cannotJoin(channel, lead); reason != "" {
			t.assign(column, LeftOut, reason)
			continue
		}
		if channel.IsTime && t.assigned(roleTime) >= 0 {
			t.assign(column, LeftOut, repeatsTimes)
			continue
		}
		if channel.IsTime {
			t.Units[column] = "s"
			t.assign(column, roleTime, "")
		}
		s.lanes[column], s.channels, s.memory.Columns = len(s.channels), append(s.channels, channel), append(s.memory.Columns, s.columns[column])
	}
	s.reader = file.NewReader(s.channels)
	return t, s, nil
}

// pickGroup sets the group that the options name, or else the one with the longest channel. With
// inputs, the default is the group that has the first of them.
func (r *Reader) pickGroup(file *tdms.File) error {
	var longest int64
	seen := map[string]bool{}
	for _, channel := range file.Channels {
		if channel.Unreadable != "" {
			continue
		}
		if !seen[channel.Group] {
			seen[channel.Group], r.info.Groups = true, append(r.info.Groups, channel.Group)
		}
		if channel.Length > longest {
			longest, r.info.Group = channel.Length, channel.Group
		}
	}
	if longest == 0 {
		for _, channel := range file.Channels {
			if channel.Length > 0 {
				return fmt.Errorf("no channel can be read, such as %q: %s", delimited.Excerpt(channel.Name), channel.Unreadable)
			}
		}
		return io.EOF
	}
	switch number, _ := strconv.Atoi(r.options.Group); {
	case r.options.Group == "":
		if i := tdmsTable(file.Channels).Column(r.options.Inputs...); i >= 0 && seen[file.Channels[i].Group] {
			r.info.Group = file.Channels[i].Group
		}
	case seen[r.options.Group]:
		r.info.Group = r.options.Group
	case number >= 1 && number <= len(r.info.Groups):
		r.info.Group = r.info.Groups[number-1]
	default:
		return fmt.Errorf("%w: %q was asked for, but the groups are %s", ErrGroupChoice, r.options.Group, listNames(r.info.Groups))
	}
	return nil
}

// leadingChannel returns the channel whose rate the others must have: the longest of those that
// the options name, or else of those that may be sensors.
func (r *Reader) leadingChannel(group []*tdms.Channel) (lead *tdms.Channel) {
	t, best := tdmsTable(group), -1
	for column, channel := range group {
		rank := 0
		if r.isWanted(t, column) || t.isNamed(column, r.options.Inputs...) {
			rank = 2
		} else if !t.isMechanical(column) && !channel.IsTime {
			rank = 1
		}
		if channel.Unreadable == "" && (rank > best || rank == best && channel.Length > lead.Length) {
			lead, best = channel, rank
		}
	}
	return lead
}

// cannotJoin says why a channel cannot be read beside the leading one, or returns "".
func cannotJoin(channel, lead *tdms.Channel) string {
	switch {
	case channel.Unreadable != "":
		return channel.Unreadable
	case channel.Interval > 0 && lead.Interval > 0 && !ingest.SameRate(channel.Interval, lead.Interval):
		return fmt.Sprintf("it has a sample every %g s, and %q one every %g s", channel.Interval, lead.Name, lead.Interval)
	case 2*channel.Length < lead.Length || channel.Length > 2*lead.Length:
		return fmt.Sprintf("it has %s, and %q has %d", count(channel.Length, "sample"), lead.Name, lead.Length)
	}
	return ""
}

func (s *tdmsSource) batch() [][]float64 { return s.columns }

func (s *tdmsSource) origin() time.Time { return Epoch }

func (s *tdmsSource) skip(column int) {
	if lane := s.lanes[column]; lane >= 0 {
		s.reader.Skip(lane)
		s.channels[lane] = nil
	}
}

// interleave keeps the samples as they are stored if they have one wire format, since that costs
// next to nothing. Any scales are then applied to whole frames.
func (s *tdmsSource) interleave(columns []int) batchFrames {
	var channels []*tdms.Channel
	for _, column := range columns {
		channels = append(channels, s.channels[s.lanes[column]])
	}
	m, stored := &s.memory, channels[0].Stored
	format, ok := element{stored.Kind, stored.Size, stored.BigEndian}.wireFormat()
	scaler := tdms.NewFrameScaler(channels)
	if !ok || scaler != nil && stored.Size > 4 || slices.ContainsFunc(channels, func(c *tdms.Channel) bool { return c.Stored != stored }) {
		return nil
	}
	for _, column := range columns {
		m.Lanes, m.Columns[s.lanes[column]] = append(m.Lanes, s.lanes[column]), nil
	}
	if scaler == nil {
		return func() ([]byte, ingest.Format) { return m.Frames, format }
	}
	scaled := make([]float32, m.Rows*len(columns))
	s.scale = func(rows int) {
		samples := scaled[:rows*len(columns)]
		ingest.Chunk{Data: m.Frames, Format: format}.Decode(samples, 0)
		scaler.Apply(samples)
	}
	return func() ([]byte, ingest.Format) { return ingest.Encode(scaled) }
}

func (s *tdmsSource) read() (rows int, err error) {
	if rows, err = s.reader.Read(&s.memory); s.scale != nil {
		s.scale(rows)
	}
	if rows > 0 && errors.Is(err, io.EOF) {
		return rows, nil // the channel that has ended may yet be skipped
	}
	return rows, s.explain(err)
}

// explain says, at the end, whether samples are lost.
func (s *tdmsSource) explain(err error) error {
	if !errors.Is(err, io.EOF) {
		return err
	}
	if s.file.CutOff {
		return errCutOff
	}
	if used := slices.DeleteFunc(slices.Clone(s.channels), func(c *tdms.Channel) bool { return c == nil }); len(used) > 0 {
		byLength := func(a, b *tdms.Channel) int { return cmp.Compare(a.Length, b.Length) }
		if short, long := slices.MinFunc(used, byLength), slices.MaxFunc(used, byLength); short.Length < long.Length {
			s.note("reading ends with %q, after %d samples, though %q has %d", short.Name, short.Length, long.Name, long.Length)
		}
	}
	return err
}
