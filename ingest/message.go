package ingest

import (
	"slices"
	"time"

	"github.com/labquake/streamd/wire"
)

// ParseMessage is [ParseChunk] for a message on a rig's subject, whose tokens after the rig are
// path: one channel's name, or none for interleaved channels. The chunk names at least one channel.
//
// With an error it returns a chunk of only the Channels that the message seems to be for. If
// there are none, it may be for any of the rig's.
func ParseMessage(path []string, header map[string][]string, data []byte, d Defaults, received time.Time) (Chunk, error) {
	if len(path) > 1 {
		return Chunk{}, refuse(CodeBadRequest, "the subject must end in samples.<rig>.<channel>; names cannot hold '.'")
	}
	if len(path) == 1 {
		d.Channels = path
	}
	c, err := ParseChunk(header, data, d, received)
	if err == nil {
		err = checkChannels(c.Channels, path)
	}
	if err != nil {
		return Chunk{Channels: d.Channels}, err
	}
	return c, nil
}

func checkChannels(names, path []string) error {
	switch {
	case len(names) == 0:
		return refuse(CodeBadHeader, "the subject names no channel: add one to it, or list interleaved ones in the header %s or the rig's channels setting", HeaderChannels)
	case len(path) == 1 && !slices.Equal(names, path):
		return refuse(CodeBadHeader, "%s names other channels than the subject: send interleaved channels to the subject that ends in the rig's name", HeaderChannels)
	}
	for _, name := range names {
		if err := wire.CheckName("channel", name); err != nil {
			return refuse(CodeBadRequest, "%v", err)
		}
	}
	return nil
}
