// Package history keeps what a dashboard draws of the past: each channel's and rig's countdown with its
// marks, outages and problems, each region's forecasts, the alerts, and the input that was refused.
//
// All of it is bounded. A curve that outgrows its room is thinned, the more the older, and keeps its
// lows and highs. The owner of a stream answers from memory, and saves to JetStream in the background.
package history

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/klauspost/compress/s2"
)

// formatVersion is the first byte of each record. The rest is a gob, compressed with S2, so the names
// of the exported fields of the stored types are part of the format.
const formatVersion = 1

const (
	storeTimeout = 5 * time.Second
	// maxRecordBytes is far above any record, once unpacked.
	maxRecordBytes = 16 << 20
)

var errUnreadable = errors.New("a stored part of the history cannot be read, and is left out")

// Store keeps a list of records under each path.
type Store interface {
	// AppendChart adds a record. With replace, it takes the place of all those before it.
	AppendChart(ctx context.Context, record []byte, replace bool, path ...string) error
	// ChartRecords returns the records, oldest first.
	ChartRecords(ctx context.Context, path ...string) ([][]byte, error)
}

func encode(value any) []byte {
	var plain bytes.Buffer
	_ = gob.NewEncoder(&plain).Encode(value) // the stored types always encode
	return append([]byte{formatVersion}, s2.Encode(nil, plain.Bytes())...)
}

func decode(record []byte, value any) error {
	packed, ok := bytes.CutPrefix(record, []byte{formatVersion})
	if size, err := s2.DecodedLen(packed); !ok || err != nil || size > maxRecordBytes {
		return fmt.Errorf("%w: it is not of format %d", errUnreadable, formatVersion)
	}
	plain, err := s2.Decode(nil, packed)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(plain)).Decode(value)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return nil
}

// epoch returns seconds since 1970, to the microsecond.
func epoch(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

func fromEpoch(seconds float64) time.Time {
	return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC()
}

// newest returns the last n items.
func newest[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }
