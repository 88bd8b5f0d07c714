package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// decodeStrictly reads one YAML document, in which an unknown key is an error.
// Its errors quote no value, since any value may be a misplaced password.
func decodeStrictly(text []byte, c *Config) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return syntaxError(err)
	}
	var second any
	if err := decoder.Decode(&second); second != nil || err != nil && !errors.Is(err, io.EOF) {
		return errors.New("the file holds a second YAML document: remove the line of dashes before it")
	}
	err := document.Load(c, yaml.WithKnownFields())
	mistakes, ok := errors.AsType[*yaml.LoadErrors](err)
	if !ok {
		return syntaxError(err)
	}
	rules := placeRules{}
	rules.add(document.Content[0], reflect.TypeFor[Config](), "")
	var errs []error
	for _, mistake := range mistakes.Errors {
		errs = append(errs, rules.explain(mistake.Mark))
	}
	return errors.Join(errs...)
}

func syntaxError(err error) error {
	mistake, ok := errors.AsType[*yaml.LoadError](err)
	switch {
	case !ok:
		return err
	case mistake.Stage == yaml.ComposerStage: // the library's message quotes the value
		return fmt.Errorf("line %d: a value starts with '*' but names no anchor: put it in quotes", mistake.Mark.Line)
	case mistake.Stage == yaml.ReaderStage:
		return fmt.Errorf("the file must be saved as UTF-8 text: %s", mistake.Message)
	case mistake.Stage == yaml.ScannerStage || mistake.Stage == yaml.ParserStage:
		return fmt.Errorf("line %d is not valid YAML: %s", mistake.Mark.Line, mistake.Message)
	}
	return errors.New("a value does not fit its tag or its anchor: put values that start with '!' or '&' in quotes")
}

// placeRules says what is wrong if the library refuses the text at a line and column.
// The library itself names Go types, and not the key.
type placeRules map[[2]int]string

func (r placeRules) explain(at yaml.Mark) error {
	if rule, ok := r[[2]int{at.Line, at.Column}]; ok {
		return fmt.Errorf("line %d: %s", at.Line, rule)
	}
	return fmt.Errorf("line %d, column %d: this cannot be read as a setting; a value with punctuation needs quotes", at.Line, at.Column)
}

// add notes the rules of a node and of all below it. The node is the value of key, which has the type t.
func (r placeRules) add(node *yaml.Node, t reflect.Type, key string) {
	switch kind := t.Kind(); {
	case node.Kind == yaml.MappingNode && (kind == reflect.Struct || kind == reflect.Map):
		r.addKeys(node, t, key)
	case node.Kind == yaml.SequenceNode && kind == reflect.Slice:
		for i, item := range node.Content {
			r.add(item, t.Elem(), fmt.Sprintf("%s[%d]", key, i))
		}
	case key == "":
		r[[2]int{node.Line, node.Column}] = "the file must be " + kindInWords(t)
	default:
		r[[2]int{node.Line, node.Column}] = key + " must be " + kindInWords(t)
	}
}

func (r placeRules) addKeys(mapping *yaml.Node, t reflect.Type, parent string) {
	// An unquoted comma starts a new key, so beside a password even an unknown key may be part of it.
	secret := t == reflect.TypeFor[Login]() || t == reflect.TypeFor[Connection]() ||
		mapping.Style&yaml.FlowStyle != 0 && slices.ContainsFunc(mapping.Content, func(n *yaml.Node) bool { return n.Value == "fdsn" })
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, place := pair[0].Value, [2]int{pair[0].Line, pair[0].Column}
		key := strings.TrimPrefix(parent+"."+name, ".")
		value, known := valueType(t, name)
		switch {
		case pair[0].Kind != yaml.ScalarNode:
		case !known && secret:
			r[place] = fmt.Sprintf("%s has an unknown key at column %d; a password with punctuation needs quotes", parent, pair[0].Column)
		case !known:
			r[place] = key + " is an unknown key"
		case seen[name]:
			r[place] = key + " is given twice"
		default:
			r.add(pair[1], value, key)
		}
		seen[name] = true
	}
}

// valueType returns the type of a key's value in a map or a struct.
func valueType(t reflect.Type, key string) (value reflect.Type, known bool) {
	if t.Kind() == reflect.Map {
		return t.Elem(), true
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name == key {
			return field.Type, true
		}
	}
	return nil, false
}

func kindInWords(t reflect.Type) string {
	if t == reflect.TypeFor[time.Duration]() {
		return "a time with its unit, such as 2s or 15m"
	}
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.String:
		return "text; put it in quotes if it has punctuation"
	case reflect.Slice:
		return "a list"
	case reflect.Pointer:
		return kindInWords(t.Elem())
	}
	return "keys with values, as in `key: value`"
}
