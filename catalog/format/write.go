package format

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/labquake/streamd/catalog"
)

// Marshal returns the batch's events and heartbeat as plain JSON, one a line.
func Marshal(b catalog.Batch) []byte {
	var text []byte
	for i := range b.Events {
		text = append(AppendEvent(text, &b.Events[i]), '\n')
	}
	if !b.Heartbeat.IsZero() {
		text = append(appendTime(append(text, '{'), "heartbeat", b.Heartbeat), "}\n"...)
	}
	return text
}

// AppendEvent appends the plain JSON form of a valid event, leaving out what is unknown.
// It is written by hand because with encoding/json, `simulate catalog` takes 50% longer.
func AppendEvent(dst []byte, e *catalog.Event) []byte {
	dst = appendText(append(dst, '{'), "id", e.ID)
	dst = appendTime(dst, "time", e.Time)
	dst = appendNumber(dst, "latitude", e.Latitude)
	dst = appendNumber(dst, "longitude", e.Longitude)
	dst = appendNumber(dst, "depth", e.Depth)
	dst = appendNumber(dst, "mag", e.Mag)
	dst = appendText(dst, "type", e.Type)
	dst = appendTime(dst, "updated", e.Updated)
	if len(e.IDs) > 0 {
		ids, _ := json.Marshal(e.IDs) // strings always marshal
		dst = append(appendKey(dst, "ids"), ids...)
	}
	if e.Deleted {
		dst = append(appendKey(dst, "deleted"), "true"...)
	}
	return append(dst, '}')
}

func appendKey(dst []byte, key string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(append(append(dst, '"'), key...), '"', ':')
}

func appendText(dst []byte, key, text string) []byte {
	switch {
	case text == "":
		return dst
	case strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }):
		quoted, _ := json.Marshal(text)
		return append(appendKey(dst, key), quoted...)
	}
	return append(append(append(appendKey(dst, key), '"'), text...), '"')
}

func appendTime(dst []byte, key string, t time.Time) []byte {
	if t.IsZero() {
		return dst
	}
	return append(t.UTC().AppendFormat(append(appendKey(dst, key), '"'), time.RFC3339Nano), '"')
}

func appendNumber(dst []byte, key string, v float64) []byte {
	if math.IsNaN(v) {
		return dst
	}
	return strconv.AppendFloat(appendKey(dst, key), v, 'g', -1, 64)
}
