package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v4"
)

// decodeStrictly reads one YAML document, in which an unknown key is an error.
func decodeStrictly(text []byte, c *Config) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(c)
	if mistake, ok := errors.AsType[*yaml.LoadError](err); ok && mistake.Stage == yaml.ComposerStage {
		// The library's message quotes the value, which may be a password.
		return fmt.Errorf("line %d: a value starts with '*' but names no anchor: put it in quotes", mistake.Mark.Line)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var second any
	if err := decoder.Decode(&second); second != nil || err != nil && !errors.Is(err, io.EOF) {
		return errors.New("the file holds a second YAML document: remove the line of dashes before it")
	}
	return nil
}

// UnmarshalYAML reads the logins, and quotes none of their text in an error.
func (l *Logins) UnmarshalYAML(node *yaml.Node) error {
	return decodeSecrets(node, (*[]Login)(l), "logins must be a list whose entries have the keys user, password, role and name")
}

// UnmarshalYAML reads the connection, and quotes none of its text in an error.
func (c *Connection) UnmarshalYAML(node *yaml.Node) error {
	type plain Connection
	return decodeSecrets(node, (*plain)(c), "nats may have the keys url, token, user, password, nkey, creds, tls_ca, tls_cert and tls_key")
}

// UnmarshalYAML reads a region. If it is written in braces and has a URL, an error quotes none of its text.
func (r *Region) UnmarshalYAML(node *yaml.Node) error {
	type plain Region
	if node.Style&yaml.FlowStyle != 0 && slices.ContainsFunc(node.Content, func(key *yaml.Node) bool { return key.Value == "fdsn" }) {
		return decodeSecrets(node, (*plain)(r), "a region has an unknown key or a value of the wrong kind")
	}
	return node.Load((*plain)(r), yaml.WithKnownFields())
}

// decodeSecrets gives only the place of a mistake. The library would quote the text there,
// and even an unknown key can be part of a password: an unquoted comma starts a new key.
func decodeSecrets(node *yaml.Node, section any, rule string) error {
	err := node.Load(section, yaml.WithKnownFields())
	if mistake, ok := errors.AsType[*yaml.LoadError](err); ok {
		return fmt.Errorf("%s, and a password with punctuation needs quotes: see line %d, column %d", rule, mistake.Mark.Line, mistake.Mark.Column)
	}
	return err
}
