package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxFileBytes is the largest config file.
const MaxFileBytes = 1 << 20

// Overrides are the settings given as flags or variables. Zero values leave the file's.
type Overrides struct {
	Connection Connection
	Prefix     string
	Instance   string
	LogLevel   string
	Listen     string
	HTTP       string
	Data       string
	Model      string
	Hop        int
	Open       *bool
	Rigs       []string
	Regions    []string
}

// Load reads the file at path, if path is not empty, applies the overrides and checks the result.
// Paths in the file are relative to it, except for models that have one of the builtin names.
func Load(path string, o Overrides, builtin []string) (Config, error) {
	c, err := readFile(path, o)
	if err != nil {
		return c, err
	}
	if path != "" {
		c.resolvePaths(filepath.Dir(path), func(model string) bool {
			return model == o.Model || slices.Contains(builtin, model)
		})
	}
	if err := c.apply(o); err != nil {
		return c, err
	}
	if err = c.Check(); err != nil && path != "" {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return c, err
}

func readFile(path string, o Overrides) (Config, error) {
	if path == "" {
		return parse(nil, o)
	}
	file, err := os.Open(path)
	if err != nil {
		return Config{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return Config{}, err
	}
	c, err := parse(text, o)
	if err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// parse decodes twice: strictly, to find every mistake, and then each rig and
// region over its own defaults, which are not known until the first pass is done.
func parse(text []byte, o Overrides) (Config, error) {
	c := Default()
	if len(text) > MaxFileBytes {
		return c, fmt.Errorf("the file is over the limit of %d bytes", MaxFileBytes)
	}
	if err := decodeStrictly(text, &c); err != nil {
		return c, err
	}
	override(&c.Lab.Model, o.Model)
	override(&c.Lab.Hop, o.Hop)

	var named struct {
		Rigs    map[string]yaml.Node `yaml:"rigs"`
		Regions map[string]yaml.Node `yaml:"regions"`
	}
	if err := yaml.Unmarshal(text, &named); err != nil {
		return c, err
	}
	var rigErr, regionErr error
	c.Rigs, rigErr = overDefaults(named.Rigs, func(string) Rig { return c.Lab })
	if named.Regions != nil {
		c.Regions, regionErr = overDefaults(named.Regions, DefaultRegion)
	}
	return c, errors.Join(rigErr, regionErr)
}

func overDefaults[T any](nodes map[string]yaml.Node, defaults func(name string) T) (map[string]T, error) {
	settings := make(map[string]T, len(nodes))
	for name, node := range nodes {
		value := defaults(name)
		if err := node.Decode(&value); err != nil {
			return nil, err
		}
		settings[name] = value
	}
	return settings, nil
}

var (
	// A key is cut at its colon: with no space after one, the value is part of the key.
	unknownKey = regexp.MustCompile(`field ([^:\n]*).* not found in type \S+`)
	wrongType  = regexp.MustCompile(`cannot unmarshal .* into (\S+)`)
)

func decodeStrictly(text []byte, c *Config) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(c)
	if mistakes, ok := errors.AsType[*yaml.TypeError](err); ok {
		message := unknownKey.ReplaceAllString(strings.Join(mistakes.Errors, "\n"), `unknown key "$1"`)
		// The library's message names Go types, and quotes a value that may be a secret.
		return errors.New(wrongType.ReplaceAllStringFunc(message, describeType))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return describeSyntax(err)
	}
	var second any
	if err := decoder.Decode(&second); second != nil || err != nil && !errors.Is(err, io.EOF) {
		return errors.New("the file holds a second YAML document: remove the line of dashes before it")
	}
	return nil
}

func describeSyntax(err error) error {
	if strings.Contains(err.Error(), "unknown anchor") { // which it quotes, and may be a password
		return errors.New("a value starts with '*' but names no anchor: put it in quotes")
	}
	if place, _, found := strings.Cut(err.Error(), "found character that cannot start any token"); found {
		return errors.New(place + "indent with spaces, not tabs, and quote a value that starts with @, % or `")
	}
	return err
}

func describeType(mistake string) string {
	goType := wrongType.FindStringSubmatch(mistake)[1]
	switch {
	case goType == "time.Duration":
		return "the value must be a duration with its unit, such as 2s or 15m"
	case goType == "bool":
		return "the value must be true or false"
	case strings.HasPrefix(goType, "int"):
		return "the value must be a whole number, such as 150000, without quotes"
	case goType == "float64":
		return "the value must be a number, such as 0.5 or 4e6, without quotes"
	case strings.HasPrefix(goType, "[]"):
		return "the value must be a list, such as [a, b]"
	case slices.Contains([]string{"string", "config.Secret", "config.URL", "config.Role"}, goType):
		return "the value must be text"
	}
	return "the value must be a section of indented keys"
}

func (c *Config) resolvePaths(dir string, keepModel func(string) bool) {
	resolve := func(path *string) {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
	resolveModel := func(model *string) {
		if keepModel(*model) {
			return
		}
		if resolve(model); keepModel(*model) { // joining has made the file ./lanl into the name lanl
			*model = "." + string(filepath.Separator) + *model
		}
	}
	for _, path := range []*string{
		&c.Data, &c.TLS.Cert, &c.TLS.Key,
		&c.NATS.NKey, &c.NATS.Creds, &c.NATS.TLSCA, &c.NATS.TLSCert, &c.NATS.TLSKey,
	} {
		resolve(path)
	}
	resolveModel(&c.Lab.Model)
	for name, rig := range c.Rigs {
		resolveModel(&rig.Model)
		c.Rigs[name] = rig
	}
	for name, region := range c.Regions {
		resolveModel(&region.Model)
		c.Regions[name] = region
	}
}

func (c *Config) apply(o Overrides) error {
	if o.Listen != "" && o.Connection.URL != "" {
		return errors.New("give --listen to start a NATS server, or --nats to join one, but not both")
	}
	if o.Listen != "" {
		c.NATS = Connection{}
	}
	if err := c.applyLogin(o.Connection); err != nil {
		return err
	}
	override(&c.Prefix, o.Prefix)
	override(&c.Instance, o.Instance)
	override(&c.LogLevel, o.LogLevel)
	override(&c.Listen, o.Listen)
	override(&c.HTTP, o.HTTP)
	override(&c.Data, o.Data)
	if o.Open != nil {
		c.Open = *o.Open
	}
	if o.Rigs != nil {
		c.TakeRigs = o.Rigs
	}
	if o.Regions == nil {
		return nil
	}
	taken := map[string]Region{}
	for _, name := range o.Regions {
		region, ok := c.Regions[name]
		switch {
		case ok:
			taken[name] = region
		case name != "none":
			return fmt.Errorf("--regions: the settings have no region %q", name)
		}
	}
	c.Regions = taken
	return nil
}

// applyLogin allows for the client commands, which read the same variables: where the embedded
// server has logins, one from outside the file is theirs. Where it has none, that is a mistake.
func (c *Config) applyLogin(o Connection) error {
	switch {
	case !c.Embedded() || o.URL != "":
		c.NATS.override(o)
	case o != Connection{} && len(c.Logins) == 0:
		return errors.New("a login such as --user or STREAMD_PASSWORD is for an outside server: give --nats too, or leave it out. " +
			"`streamd config init` writes logins for the embedded server")
	}
	return nil
}

func (c *Connection) override(o Connection) {
	override(&c.URL, o.URL)
	override(&c.Token, o.Token)
	override(&c.User, o.User)
	override(&c.Password, o.Password)
	override(&c.NKey, o.NKey)
	override(&c.Creds, o.Creds)
	override(&c.TLSCA, o.TLSCA)
	override(&c.TLSCert, o.TLSCert)
	override(&c.TLSKey, o.TLSKey)
}

func override[T comparable](setting *T, value T) {
	var unset T
	if value != unset {
		*setting = value
	}
}
