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

// tdmsBatchRows is longer than a batch of text, so that a channel takes fewer reads.
const tdmsBatchRows = 1 << 16

// tdmsSource gives the channels of one group of a TDMS file as columns.
type tdmsSource struct {
	r        *Reader
	file     *tdms.File
	reader   *tdms.Reader
	channels []*tdms.Channel // those that are read; nil once skipped
	lanes    []int           // each column's position among channels, or -1
	columns  [][]float64
	memory   tdms.Batch
}

func (r *Reader) openTDMS() error {
	if len(r.options.Inputs) > 0 {
		return errInputsNeedText
	}
	if err := r.in.makeSeekable(); err != nil {
		return err
	}
	file, err := tdms.Open(r.in.file, r.in.size)
	if err != nil {
		return err
	}
	group, err := r.pickGroup(file)
	if err != nil {
		return err
	}
	if len(group) > maxColumns {
		return fmt.Errorf("the group %q has %d channels: the limit is %d", r.info.Group, len(group), ingest.MaxChannels)
	}
	t := &table{Table: &delimited.Table{}, width: len(group), setting: "wf_increment"}
	for _, channel := range group {
		t.Header, t.Units = append(t.Header, channel.Name), append(t.Units, channel.Unit)
	}
	lead := r.leadingChannel(t, group)
	t.interval, t.start = lead.Interval, lead.Start
	s := &tdmsSource{r: r, file: file, memory: tdms.Batch{Rows: min(tdmsBatchRows, batchValues/len(group))}}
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
	return r.startFrames(t, s)
}

// pickGroup returns the channels of the group that the options name, or else of the one with the
// longest channel.
func (r *Reader) pickGroup(file *tdms.File) ([]*tdms.Channel, error) {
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
				return nil, fmt.Errorf("no channel can be read, such as %q: %s", delimited.Excerpt(channel.Name), channel.Unreadable)
			}
		}
		return nil, io.EOF
	}
	switch number, _ := strconv.Atoi(r.options.Group); {
	case r.options.Group == "":
	case seen[r.options.Group]:
		r.info.Group = r.options.Group
	case number >= 1 && number <= len(r.info.Groups):
		r.info.Group = r.info.Groups[number-1]
	default:
		return nil, fmt.Errorf("%w: %q was asked for, but the groups are %s", ErrGroupChoice, r.options.Group, listNames(r.info.Groups))
	}
	return slices.DeleteFunc(slices.Clone(file.Channels), func(c *tdms.Channel) bool { return c.Group != r.info.Group }), nil
}

// leadingChannel returns the channel whose rate the others must have: the longest of those that
// the options name, or else of those that may be sensors.
func (r *Reader) leadingChannel(t *table, group []*tdms.Channel) (lead *tdms.Channel) {
	best := -1
	for column, channel := range group {
		rank := 0
		if r.isWanted(t, column) {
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

// interleave keeps the samples as they are stored if it can, since that costs next to nothing.
func (s *tdmsSource) interleave(columns []int) ([]byte, ingest.Format) {
	m, stored := &s.memory, s.channels[s.lanes[columns[0]]].Stored
	format, asStored := element{stored.Kind, stored.Size, stored.BigEndian}.wireFormat()
	for _, column := range columns {
		lane := s.lanes[column]
		m.Lanes, m.Columns[lane] = append(m.Lanes, lane), nil
		asStored = asStored && s.channels[lane].Stored == stored
	}
	if asStored {
		m.Frames = make([]byte, m.Rows*len(columns)*stored.Size)
		return m.Frames, format
	}
	m.Floats = make([]float32, m.Rows*len(columns))
	return ingest.Encode(m.Floats)
}

func (s *tdmsSource) read() (rows int, err error) {
	if rows, err = s.reader.Read(&s.memory); rows > 0 && errors.Is(err, io.EOF) {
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
			s.r.note("reading ends with %q, after %d samples, though %q has %d", short.Name, short.Length, long.Name, long.Length)
		}
	}
	return err
}
