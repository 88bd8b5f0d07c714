package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v4"
)

// MaxFileBytes is the largest config file.
const MaxFileBytes = 1 << 20

// ErrUnusedLogin means that a login for an outside server was given without that server's URL.
var ErrUnusedLogin = errors.New("a login was given for an outside NATS server, but not its URL")

// Overrides are the settings given as flags or variables. A zero value leaves the file's setting as it is.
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
	var text []byte
	if path != "" {
		file, err := os.Open(path)
		if err != nil {
			return Config{}, err
		}
		defer file.Close()
		if text, err = io.ReadAll(io.LimitReader(file, MaxFileBytes+1)); err != nil {
			return Config{}, err
		}
	}
	c, err := parse(text, o)
	if err == nil {
		if path != "" {
			c.resolvePaths(filepath.Dir(path), func(model string) bool { return model == o.Model || slices.Contains(builtin, model) })
		}
		err = cmp.Or(c.apply(o), c.Check())
	}
	if err != nil && path != "" {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return c, err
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
		given := c.Regions
		c.Regions, regionErr = overDefaults(named.Regions, func(name string) Region {
			region := DefaultRegion(name)
			if given[name].HasArea() {
				region.Model = ""
			}
			return region
		})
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
		resolve(&region.Polygon)
		c.Regions[name] = region
	}
}

func (c *Config) apply(o Overrides) error {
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
			return fmt.Errorf("there is no region %q to serve: it is not in the settings", name)
		}
	}
	c.Regions = taken
	return nil
}

// applyLogin allows for the client commands, which read the same variables. If the embedded server
// has logins, a login from outside the file is meant for those commands. If it has none, it is a mistake.
func (c *Config) applyLogin(o Connection) error {
	switch {
	case !c.Embedded() || o.URL != "":
		c.NATS.override(o)
	case o != Connection{} && len(c.Logins) == 0:
		return ErrUnusedLogin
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
