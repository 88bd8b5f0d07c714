package format

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/labquake/streamd/internal/delimited"
)

// xmlEvent is the part of QuakeML's event that is read.
type xmlEvent struct {
	PublicID           string        `xml:"publicID,attr"`
	Type               string        `xml:"type"`
	Created            string        `xml:"creationInfo>creationTime"`
	PreferredOrigin    string        `xml:"preferredOriginID"`
	PreferredMagnitude string        `xml:"preferredMagnitudeID"`
	Origins            []xmlSolution `xml:"origin"`
	Magnitudes         []xmlSolution `xml:"magnitude"`
}

// xmlSolution is an origin or a magnitude.
type xmlSolution struct {
	PublicID  string `xml:"publicID,attr"`
	Created   string `xml:"creationInfo>creationTime"`
	Time      string `xml:"time>value"`
	Latitude  string `xml:"latitude>value"`
	Longitude string `xml:"longitude>value"`
	Depth     string `xml:"depth>value"` // metres
	Mag       string `xml:"mag>value"`
}

// shallowXML passes tokens on until they are nested too deeply.
type shallowXML struct {
	*xml.Decoder
	depth int
}

func (s *shallowXML) Token() (xml.Token, error) {
	token, err := s.RawToken()
	switch token.(type) {
	case xml.StartElement:
		if s.depth++; s.depth > MaxNesting {
			return nil, ErrTooDeep
		}
	case xml.EndElement:
		s.depth--
	}
	return token, err
}

func startsXML(start []byte) bool { return bytes.HasPrefix(start, []byte("<")) }

func (c *collector) readQuakeML(text io.Reader) error {
	source := &shallowXML{Decoder: xml.NewDecoder(text)}
	source.CharsetReader = decodeCharset
	d := xml.NewTokenDecoder(source)
	for rooted := false; ; {
		token, err := d.Token()
		line, _ := source.InputPos()
		start, isStart := token.(xml.StartElement)
		switch {
		case errors.Is(err, io.EOF) && rooted:
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("%w: the XML has no QuakeML in it", ErrNotCatalog)
		case err != nil:
			return xmlError(source, err)
		case !isStart:
		case start.Name.Local == "event":
			var e xmlEvent
			if err := d.DecodeElement(&e, &start); err != nil {
				return xmlError(source, err)
			}
			if err := c.add(e.record(line)); err != nil {
				return err
			}
		case !rooted && start.Name.Local != "quakeml" && start.Name.Local != "eventParameters":
			return fmt.Errorf("line %d: %w: <%s> is not QuakeML", line, ErrNotCatalog, delimited.Excerpt(start.Name.Local))
		}
		rooted = rooted || isStart
	}
}

func xmlError(source *shallowXML, err error) error {
	line, _ := source.InputPos()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return fmt.Errorf("line %d: bad XML: %s", line, syntax.Msg)
	}
	return fmt.Errorf("line %d: %w", line, err)
}

func decodeCharset(label string, r io.Reader) (io.Reader, error) {
	if strings.EqualFold(label, "utf-16") { // the text was already decoded, by its byte-order mark
		return r, nil
	}
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	return encoding.NewDecoder().Reader(r), nil
}

func (e *xmlEvent) record(line int) *record {
	origin, magnitude := preferred(e.Origins, e.PreferredOrigin), preferred(e.Magnitudes, e.PreferredMagnitude)
	r := &record{line: line, depthInMetres: true, text: [fieldCount]string{
		fieldID: bareID(e.PublicID), fieldType: e.Type, fieldUpdated: latest(e.Created, origin.Created, magnitude.Created),
		fieldTime: origin.Time, fieldLatitude: origin.Latitude, fieldLongitude: origin.Longitude, fieldDepth: origin.Depth,
		fieldMag: magnitude.Mag,
	}}
	for f, text := range r.text {
		r.text[f] = strings.TrimSpace(text)
	}
	if r.text[fieldType] == "not existing" && r.text[fieldTime] == "" {
		r.text[fieldDeleted] = "true"
	}
	return r
}

// preferred returns the solution with the id, or else the first.
func preferred(solutions []xmlSolution, id string) xmlSolution {
	if len(solutions) == 0 {
		return xmlSolution{}
	}
	return solutions[max(0, slices.IndexFunc(solutions, func(s xmlSolution) bool { return s.PublicID == strings.TrimSpace(id) }))]
}

// latest returns the latest of the times that can be read.
func latest(texts ...string) (text string) {
	var (
		parser delimited.TimeParser
		newest time.Time
	)
	for _, candidate := range texts {
		if t, err := parser.Parse(candidate); err == nil && t.After(newest) {
			newest, text = t, candidate
		}
	}
	return text
}

var agencyID = regexp.MustCompile(`(?i)(?:\b(?:eventid|evid)=([^&]+)|^(?:smi|quakeml):(?:eu\.emsc|nz\.org\.geonet|org\.gfz[^/]*|[a-z]+\.anss\.org)/(?:event/|geofon/)?([^/]+)$)`)

// bareID gives an event the id that its agency's other formats use. In an
// unknown scheme the last part alone may not be unique, so the whole is kept.
func bareID(publicID string) string {
	if m := agencyID.FindStringSubmatch(publicID); m != nil {
		return m[1] + m[2]
	}
	return publicID
}
