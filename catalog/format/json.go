package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// jsonReader finds the events in plain JSON, GeoJSON and EMSC's messages. They
// differ only in the objects that wrap an event's keys.
type jsonReader struct {
	jsonScanner
	*collector
	meanings map[string]meaning // of the keys met so far
}

// jsonObject is what an object and those inside it have said.
type jsonObject struct {
	record
	isList bool // it holds events and is not one
	isEMSC bool
	// magKey gave the magnitude. rivalKey, if any, gave another under a name that is just as good.
	magKey, rivalKey string
}

func (o *jsonObject) setMagnitude(key string, m meaning, value string) {
	switch best := o.from[fieldMag].rank; {
	case m.rank < best || value == "":
	case m.rank > best || isBlankCell(o.text[fieldMag]):
		o.text[fieldMag], o.from[fieldMag], o.magKey, o.rivalKey = value, m, key, ""
	case !isBlankCell(value) && value != o.text[fieldMag] && key != o.magKey:
		o.rivalKey = key
	}
}

// startsJSON tells JSON from a table with a title in brackets.
func startsJSON(start []byte) bool {
	inner := bytes.TrimLeft(start, "[ \t\r\n")
	return len(start) > 0 && (len(inner) == 0 || inner[0] == '{' || inner[0] == ']' ||
		start[0] == '[' && (bytes.HasPrefix(inner, []byte("null")) || inner[0] == '"' || inner[0]-'0' <= 9))
}

func (c *collector) readJSON(text io.Reader) error {
	all, err := io.ReadAll(text)
	if err != nil {
		return err
	}
	return c.parseJSON(string(all))
}

func (c *collector) parseJSON(text string) error {
	const usualKeys = 8
	c.columns = make([]column, 0, usualKeys)
	j := &jsonReader{jsonScanner: jsonScanner{text: text}, collector: c, meanings: map[string]meaning{}}
	for first := true; j.peek() != 0 || j.at < len(j.text); first = false {
		line := j.lineNumber()
		start, records := j.jsonScanner, len(c.batch.Events)+len(c.batch.Rejected)
		err := j.item()
		if errors.Is(err, errBadJSON) {
			// In text with an event on each line, a bad line spoils only itself.
			bad, rest, _ := strings.Cut(j.text[start.at:], "\n")
			linewise := !first || bad[0] == '{' && strings.HasPrefix(strings.TrimLeft(rest, "\r\n"), "{")
			if !linewise || records < len(c.batch.Events)+len(c.batch.Rejected) {
				return fmt.Errorf("line %d: %w", j.lineNumber(), err)
			}
			start.at += len(bad)
			j.jsonScanner, err = start, c.reject(line, "", err)
		}
		if err != nil {
			return err
		}
		if j.peek() == ',' {
			j.at++
		}
	}
	return nil
}

// item reads an event, a heartbeat, or a collection of them.
func (j *jsonReader) item() error {
	next := j.peek()
	o := jsonObject{record: record{line: j.lineNumber()}}
	switch next {
	case '[':
		return j.each(']', j.item)
	case '{':
		if err := j.object(&o); err != nil {
			return err
		}
		return j.take(&o)
	}
	text, err := j.scalar()
	if err != nil {
		return err
	}
	return j.reject(o.line, "", fmt.Errorf("an event must be a JSON object, but this is %q", delimited.Excerpt(text)))
}

func (j *jsonReader) take(o *jsonObject) error {
	if o.text[fieldHeartbeat] != "" {
		if err := j.heartbeat(&o.record); err != nil || o.text[fieldTime] == "" && o.text[fieldDeleted] == "" {
			return err
		}
	}
	if o.isList {
		return nil
	}
	if o.rivalKey != "" {
		return fmt.Errorf("line %d: %w", o.line, errTwoMagnitudes(&column{name: o.magKey}, o.magKey, o.rivalKey))
	}
	if depth := o.text[fieldDepth]; o.isEMSC && o.from[fieldDepth].rank == rankGeometry { // EMSC's third coordinate is a height
		o.text[fieldDepth] = strings.TrimPrefix("-"+depth, "--")
	}
	return j.add(&o.record)
}

func (j *jsonReader) object(o *jsonObject) error {
	return j.members(func(key string) error {
		switch j.peek() {
		case '{':
			if key == "properties" || key == "geometry" || key == "data" || key == "location" {
				if key == "properties" {
					o.geoJSON, j.format = true, "GeoJSON"
					o.text[fieldType], o.from[fieldType] = "", meaning{} // that was the feature's
				}
				return j.object(o)
			}
		case '[':
			return j.array(o, key)
		}
		return j.member(o, key)
	})
}

func (j *jsonReader) array(o *jsonObject, key string) error {
	switch key {
	case "features", "events", "data":
		if o.isList = true; key == "features" {
			j.format = "GeoJSON"
		}
		return j.each(']', j.item)
	case "coordinates":
		values, err := j.list(3)
		if _, ok := j.meanings[key]; !ok {
			j.meanings[key] = meaning{}
			j.notes = append(j.notes, "The coordinates give the longitude, the latitude and the depth, where no key does.")
		}
		for i, value := range values {
			o.set(meaning{field: [...]field{fieldLongitude, fieldLatitude, fieldDepth}[i], rank: rankGeometry}, value)
		}
		return err
	case "ids":
		ids, err := j.list(catalog.MaxAliases + 2)
		if _, ok := j.meanings[key]; !ok {
			j.meet(key, "")
		}
		o.set(j.meanings[key], strings.Join(ids, ",")+",")
		return err
	}
	return j.member(o, key)
}

// meet looks up a key that has not been met before.
func (j *jsonReader) meet(key, value string) meaning {
	col := column{meaning: j.names.lookUp(key, 0), name: key}
	if !delimited.IsMissing(value) {
		col.values = []string{value}
	}
	checkColumn(&col)
	if len(j.meanings) < MaxColumns || col.rank > 0 && j.column(col.field) == nil {
		j.meanings[key], j.columns = col.meaning, append(j.columns, col)
	}
	return col.meaning
}

func (j *jsonReader) member(o *jsonObject, key string) error {
	next := j.peek()
	value, err := j.scalar()
	m, ok := j.meanings[key]
	if !ok {
		m = j.meet(key, value)
	}
	o.isEMSC = o.isEMSC || key == "unid" || key == "flynn_region" || key == "evtype"
	switch {
	case m.rank == 0, m.field == fieldType && (strings.EqualFold(value, "Feature") || strings.EqualFold(value, "Point")):
	case next == '{' || next == '[':
		if m.field != fieldStatus {
			o.err = fmt.Errorf("%s must be a single value, but it is %s", m.field, value)
		}
	case m.field == fieldMag:
		o.setMagnitude(key, m, value)
	default:
		o.set(m, value)
	}
	return err
}
