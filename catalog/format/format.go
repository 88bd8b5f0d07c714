// Package format reads earthquake catalogues and writes their plain JSON form.
//
// The format is told from the content: a delimited table whose header names the
// columns (USGS, FDSN text, CSEP, SCEDC and others), ZMAP, QuakeML, GeoJSON,
// EMSC's JSON, or plain JSON (one event, an array, or one a line). Any of them
// may be gzipped. A bad record goes to the batch's Rejected and the rest are
// kept; an error means that the input as a whole cannot be trusted.
package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// Limits on input. A line may have 1 MiB, and a batch [catalog.MaxEvents].
const (
	MaxFileSize    = 2 << 30  // unpacked bytes for Read and ReadFile
	MaxMessageSize = 16 << 20 // unpacked bytes for Parse
	MaxColumns     = 2000     // in a table
	MaxNesting     = 32       // levels of JSON or XML
)

// fileFormat is one way to write a catalogue.
type fileFormat struct {
	name       string
	extensions []string                          // usual for its files; reading goes by the content alone
	sniff      func(start []byte) bool           // start has no white space before it
	open       func(*collector, io.Reader) error // gives every record to the collector
}

// formats are tried in order. The last takes any text.
var formats = []fileFormat{
	{"QuakeML", []string{".xml", ".quakeml", ".qml"}, startsXML, (*collector).readQuakeML},
	{"JSON", []string{".json", ".jsonl", ".geojson"}, startsJSON, (*collector).readJSON},
	{"table", []string{".csv", ".tsv", ".txt"}, func([]byte) bool { return true }, (*collector).readTable},
}

// ByExtension returns the format that a file's name suggests: "QuakeML", "JSON" or "table".
func ByExtension(path string) string {
	for _, f := range formats {
		if slices.Contains(f.extensions, strings.ToLower(filepath.Ext(path))) {
			return f.name
		}
	}
	return "table"
}

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder = delimited.DateOrder

// The orders. With neither, the other dates in the input must show which it is.
const (
	DayFirst   = delimited.DayFirst
	MonthFirst = delimited.MonthFirst
)

// Options say what the input itself does not. The zero value suits most input.
type Options struct {
	// Columns maps a field, such as "mag" or "time", to its JSON key, or its column's name or number
	// from 1. A field may be given with its unit, as "depth_m" or "excel_day". One mapped to "" is not read.
	Columns   map[string]string
	Zone      *time.Location // of times with no offset; nil is UTC
	DateOrder DateOrder
}

// ReadFile reads the catalogue at path. Errors start with the path.
func ReadFile(path string, o Options) (catalog.Batch, error) {
	f, err := os.Open(path)
	if err != nil {
		return catalog.Batch{}, err
	}
	defer f.Close()
	b, _, err := Read(f, o)
	if err != nil {
		return catalog.Batch{}, fmt.Errorf("%s: %w", path, err)
	}
	return b, nil
}

// Parse reads one message.
func Parse(data []byte, o Options) (catalog.Batch, error) {
	c, err := newCollector(o)
	switch {
	case err != nil:
	case startsJSON(bytes.TrimSpace(data)): // a reader's buffers would cost several times what one event does
		err = c.parseJSON(string(data))
	default:
		err = c.read(bytes.NewReader(data), max(MaxMessageSize, int64(len(data))))
	}
	if err == nil {
		err = c.finish()
	}
	if err != nil {
		return catalog.Batch{}, err
	}
	return c.batch, nil
}

// Read reads a whole catalogue, and says how it did so. Events come in the order of the input.
func Read(r io.Reader, o Options) (catalog.Batch, Reading, error) {
	c, err := newCollector(o)
	if err == nil {
		err = c.read(r, MaxFileSize)
	}
	if err == nil {
		err = c.finish()
	}
	if err != nil {
		return catalog.Batch{}, Reading{}, err
	}
	return c.batch, c.reading(), nil
}

// Sniff reports whether text that starts so seems to be a catalogue. The text must be unpacked, and UTF-8.
func Sniff(start []byte) bool {
	trimmed := bytes.TrimSpace(start)
	if startsJSON(trimmed) { // a rig's log may be JSON too
		return eventKey.Match(trimmed)
	}
	return startsXML(trimmed) || startsTable(bytes.NewReader(start))
}

var eventKey = regexp.MustCompile(`(?i)"(mag\w*|ml|mw|lat\w*|features|heartbeat|deleted)"\s*:`)

// read gives the collector every record of at most limit bytes of text.
func (c *collector) read(r io.Reader, limit int64) error {
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			c.fileSize = min(info.Size(), limit)
		}
	}
	decoded, err := delimited.Text(r, limit)
	if err != nil {
		return err
	}
	text := bufio.NewReader(decoded)
	start, err := text.Peek(text.Size())
	if err == nil || errors.Is(err, io.EOF) {
		found := formats[slices.IndexFunc(formats, func(f fileFormat) bool { return f.sniff(bytes.TrimSpace(start)) })]
		c.format = found.name
		err = found.open(c, text)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the text is cut short: %w", err)
	}
	return err
}
