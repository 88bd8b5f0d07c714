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

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// xmlEvent is the part of QuakeML's event that is read.
type xmlEvent struct {
	PublicID            string        `xml:"publicID,attr"`
	Type                string        `xml:"type"`
	Created             string        `xml:"creationInfo>creationTime"`
	PreferredOrigin     string        `xml:"preferredOriginID"`
	PreferredMagnitude  string        `xml:"preferredMagnitudeID"`
	Origins             []xmlSolution `xml:"origin"`
	Magnitudes          []xmlSolution `xml:"magnitude"`
	OriginReferences    []string      `xml:"originReference"`
	MagnitudeReferences []string      `xml:"magnitudeReference"`

	line int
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
	Type      string `xml:"type"`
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

// quakeMLReader also reads QuakeML-RT, whose origins and magnitudes stand beside
// the events, before or after them.
type quakeMLReader struct {
	*collector
	decoder   *xml.Decoder
	solutions map[string]xmlSolution // those outside any event, by publicID
	waiting   []xmlEvent             // the events that refer to such solutions
}

func (c *collector) readQuakeML(text io.Reader) error {
	source := &shallowXML{Decoder: xml.NewDecoder(text)}
	source.CharsetReader = decodeCharset
	q := quakeMLReader{collector: c, decoder: xml.NewTokenDecoder(source), solutions: map[string]xmlSolution{}}
	for rooted := false; ; {
		token, err := q.decoder.Token()
		line, _ := source.InputPos()
		start, isStart := token.(xml.StartElement)
		switch {
		case errors.Is(err, io.EOF) && rooted:
			return q.addWaiting()
		case errors.Is(err, io.EOF):
			return fmt.Errorf("%w: the XML has no QuakeML in it", ErrNotCatalog)
		case err != nil:
			return xmlError(source, err)
		case !isStart:
		case start.Name.Local == "event":
			e := xmlEvent{line: line}
			if err := q.decoder.DecodeElement(&e, &start); err != nil {
				return xmlError(source, err)
			}
			if err := q.take(&e); err != nil {
				return err
			}
		case !rooted && start.Name.Local != "quakeml" && start.Name.Local != "eventParameters":
			return fmt.Errorf("line %d: %w: <%s> is not QuakeML", line, ErrNotCatalog, delimited.Excerpt(start.Name.Local))
		case start.Name.Local == "origin" || start.Name.Local == "magnitude":
			var s xmlSolution
			if err := q.decoder.DecodeElement(&s, &start); err != nil {
				return xmlError(source, err)
			}
			q.solutions[s.PublicID], c.format = s, "QuakeML-RT"
		}
		if rooted = rooted || isStart; len(q.solutions)+len(q.waiting) > catalog.MaxEvents {
			return fmt.Errorf("%w: the limit is %d events, origins and magnitudes", ErrTooLarge, catalog.MaxEvents)
		}
	}
}

func (q *quakeMLReader) take(e *xmlEvent) error {
	if len(e.Origins) == 0 && (e.PreferredOrigin != "" || len(e.OriginReferences) > 0) {
		q.waiting = append(q.waiting, *e)
		return nil
	}
	return q.add(e.record())
}

func (q *quakeMLReader) addWaiting() error {
	for _, e := range q.waiting {
		e.Origins = q.referred(e.PreferredOrigin, e.OriginReferences)
		e.Magnitudes = append(e.Magnitudes, q.referred(e.PreferredMagnitude, e.MagnitudeReferences)...)
		if err := q.add(e.record()); err != nil {
			return err
		}
	}
	return nil
}

// referred returns those of the solutions with the ids given that the text holds.
func (q *quakeMLReader) referred(preferred string, others []string) (found []xmlSolution) {
	for _, id := range append([]string{preferred}, others...) {
		if s, ok := q.solutions[strings.TrimSpace(id)]; ok && id != "" {
			found = append(found, s)
		}
	}
	return found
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

func (e *xmlEvent) record() *record {
	origin, magnitude := preferred(e.Origins, e.PreferredOrigin), preferred(e.Magnitudes, e.PreferredMagnitude)
	r := &record{line: e.line, text: [fieldCount]string{
		fieldID: bareID(e.PublicID), fieldType: e.Type, fieldUpdated: latest(e.Created, origin.Created, magnitude.Created),
		fieldTime: origin.Time, fieldLatitude: origin.Latitude, fieldLongitude: origin.Longitude, fieldDepth: origin.Depth,
		fieldMag: magnitude.Mag, fieldMagType: magnitude.Type,
	}}
	r.from[fieldDepth].unit = metres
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
