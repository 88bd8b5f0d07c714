package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/labquake/streamd/ingest"
)

// maxToken leaves room for a suffix within the 64 bytes that a name in a subject may have.
const maxToken = 56

// token turns a heading or a file's name into a name that a NATS subject allows.
func token(text, otherwise string) string {
	words := strings.FieldsFunc(norm.NFC.String(text), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && r != '-' && r != '_'
	})
	name := strings.Join(words, "_")
	return cmp.Or(strings.ToValidUTF8(name[:min(len(name), maxToken)], ""), otherwise)
}

func numberedChannel(i int) string { return "ch" + strconv.Itoa(i+1) }

func numberedChannels(n int) (names []string) {
	for i := range n {
		names = append(names, numberedChannel(i))
	}
	return names
}

// wantedChannels returns the option's names, or ch1 to chN if it is just the number N.
func (o Options) wantedChannels() []string {
	if len(o.Channels) == 1 {
		if n, err := strconv.Atoi(o.Channels[0]); err == nil && n >= 1 && n <= ingest.MaxChannels {
			return numberedChannels(n)
		}
	}
	return o.Channels
}

// pickChannels applies the option to a file's channels. It returns the positions of those to read
// and sets their names in the reader's Info.
func (r *Reader) pickChannels(have []string) ([]int, error) {
	if len(have) > ingest.MaxChannels {
		return nil, fmt.Errorf("the file has %d channels: the limit is %d", len(have), ingest.MaxChannels)
	}
	want := r.options.wantedChannels()
	if len(want) == 0 {
		want = have
	}
	var picked []int
	var names []string
	for _, name := range want {
		if i := indexOfChannel(have, name); i >= 0 && !slices.Contains(picked, i) {
			picked, names = append(picked, i), append(names, have[i])
		}
	}
	switch {
	case len(picked) == len(want):
	case len(want) == len(have) && (len(picked) == 0 || slices.Equal(have, numberedChannels(len(have)))):
		picked, names = nil, want
		for i := range have {
			picked = append(picked, i)
		}
	default:
		return nil, fmt.Errorf("%w: %s was asked for, but the channels are %s", ErrChannelChoice,
			strings.Join(r.options.Channels, ","), strings.Join(have, ","))
	}
	r.info.Channels = names
	return picked, nil
}

func indexOfChannel(have []string, name string) int {
	return slices.IndexFunc(have, func(h string) bool { return h == name || strings.EqualFold(h, token(name, name)) })
}

// channelFilter picks channels in a file that names them only as it goes.
type channelFilter struct {
	want, seen []string
}

func (f *channelFilter) keeps(name string) bool {
	if len(f.want) == 0 {
		return true
	}
	if len(f.seen) < ingest.MaxChannels && !slices.Contains(f.seen, name) {
		f.seen = append(f.seen, name)
	}
	return slices.ContainsFunc(f.want, func(want string) bool { return strings.EqualFold(want, name) })
}

// explain turns the end of the file into an error if a wanted channel never came.
func (f *channelFilter) explain(end error) error {
	if errors.Is(end, io.EOF) || errors.Is(end, errCutOff) {
		for _, name := range f.want {
			if indexOfChannel(f.seen, name) < 0 {
				return fmt.Errorf("%w: %s was asked for, but the channels are %s", ErrChannelChoice, name, strings.Join(f.seen, ","))
			}
		}
	}
	return end
}
