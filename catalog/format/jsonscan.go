package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/labquake/streamd/internal/delimited"
)

// jsonScanner walks JSON in one pass. Unlike encoding/json it knows the line of each event, can
// go on after a bad line, and takes the NaN that Python writes. The library jsontext can be made
// to do the same, but `features catalog` then takes 8% longer on JSON lines and on GeoJSON.
type jsonScanner struct {
	text  string
	at    int
	depth int

	line, counted int // the line that position counted is on, from 0
}

// errBadJSON is the cause of an error in the JSON itself, as opposed to a limit.
var errBadJSON = errors.New("bad JSON")

func (s *jsonScanner) lineNumber() int {
	s.line += strings.Count(s.text[s.counted:s.at], "\n")
	s.counted = s.at
	return s.line + 1
}

func (s *jsonScanner) unexpected(want string) error {
	if s.at >= len(s.text) {
		return fmt.Errorf("%w: it is cut short", errBadJSON)
	}
	found, _, _ := strings.Cut(delimited.Excerpt(s.text[s.at:]), "\n")
	return fmt.Errorf("%w: expected %s, but found %q", errBadJSON, want, found)
}

// peek passes over white space and returns the next byte, or 0 at the end.
func (s *jsonScanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if b := s.text[s.at]; b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b
		}
	}
	return 0
}

// each calls item for each element of the array or object that comes next.
func (s *jsonScanner) each(closer byte, item func() error) error {
	if s.depth++; s.depth > MaxNesting {
		return fmt.Errorf("line %d: %w", s.lineNumber(), ErrTooDeep)
	}
	for s.at++; s.peek() != closer; {
		if err := item(); err != nil {
			return err
		}
		if next := s.peek(); next == ',' {
			s.at++
		} else if next != closer {
			return s.unexpected(fmt.Sprintf("a comma or %c", closer))
		}
	}
	s.at++
	s.depth--
	return nil
}

// members calls value, which must consume one, for each key of the next object.
func (s *jsonScanner) members(value func(key string) error) error {
	return s.each('}', func() error {
		if s.peek() != '"' {
			return s.unexpected("a key in double quotes")
		}
		key, err := s.quoted()
		if err != nil {
			return err
		}
		if s.peek() != ':' {
			return s.unexpected("a colon")
		}
		s.at++
		return value(key)
	})
}

func (s *jsonScanner) quoted() (string, error) {
	escaped := false
	for i := s.at + 1; i < len(s.text) && s.text[i] != '\n'; i++ {
		switch s.text[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			value := s.text[s.at+1 : i]
			if escaped {
				var unescaped string
				if json.Unmarshal([]byte(s.text[s.at:i+1]), &unescaped) != nil {
					return "", s.unexpected("a valid string")
				}
				value = unescaped
			}
			s.at = i + 1
			return value, nil
		}
	}
	return "", s.unexpected("a string with its closing quote")
}

// scalar consumes any value. It returns the text of a string, a number or a
// literal, with null as "", and only the start of an array or an object.
func (s *jsonScanner) scalar() (string, error) {
	switch s.peek() {
	case '"':
		text, err := s.quoted()
		return strings.TrimSpace(text), err
	case '[':
		return "[…]", s.each(']', s.skip)
	case '{':
		return "{…}", s.members(func(string) error { return s.skip() })
	}
	start := s.at
	for s.at < len(s.text) && isWordByte(s.text[s.at]) {
		s.at++
	}
	switch word := s.text[start:s.at]; {
	case word == "null":
		return "", nil
	case word == "true", word == "false", word == "NaN", word == "Infinity", word != "" && word[0] <= '9':
		return word, nil
	}
	s.at = start
	return "", s.unexpected("a value")
}

func isWordByte(b byte) bool {
	return b-'0' <= 9 || (b|0x20)-'a' < 26 || b == '.' || b == '-' || b == '+'
}

func (s *jsonScanner) skip() error {
	_, err := s.scalar()
	return err
}

// list consumes an array and returns the text of its first few elements.
func (s *jsonScanner) list(most int) (items []string, err error) {
	err = s.each(']', func() error {
		item, err := s.scalar()
		if len(items) < most {
			items = append(items, item)
		}
		return err
	})
	return items, err
}
