// Package config holds the daemon's settings and their checks.
// configs/streamd.yaml describes every key.
package config

import (
	"slices"
	"time"
)

// Off switches a listener off, in place of its address.
const Off = "off"

// Config is everything that `streamd serve` can be told.
type Config struct {
	Prefix   string `yaml:"prefix"`
	Instance string `yaml:"instance"`
	LogLevel string `yaml:"log_level"`

	Listen    string     `yaml:"listen"`
	Data      string     `yaml:"data"`
	WebSocket WebSocket  `yaml:"websocket"`
	NATS      Connection `yaml:"nats"`
	HTTP      string     `yaml:"http"`
	HTTPHosts []string   `yaml:"http_hosts"`
	TLS       TLS        `yaml:"tls"`
	Logins    Logins     `yaml:"logins"`
	Open      bool       `yaml:"open"`

	Lab      Rig               `yaml:"lab"`
	Rigs     map[string]Rig    `yaml:"rigs"`
	TakeRigs []string          `yaml:"take_rigs"`
	Regions  map[string]Region `yaml:"regions"`

	Storage Storage `yaml:"storage"`
	Limits  Limits  `yaml:"limits"`
}

// WebSocket is the embedded server's listener for browsers.
type WebSocket struct {
	Listen  string   `yaml:"listen"`
	Origins []string `yaml:"origins"`
}

// TLS is the certificate of every listener that the daemon opens.
type TLS struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// Role is what a login may do.
type Role string

// The roles.
const (
	RoleRig       Role = "rig"       // publishes the samples, marks and stress of one rig
	RoleFeed      Role = "feed"      // publishes the events of one feed
	RoleDashboard Role = "dashboard" // reads results and asks the API
	RoleAdmin     Role = "admin"     // does anything: record, replay, another instance
)

// Logins are all the users that may connect.
type Logins []Login

// Login is a user of the embedded server and, as a dashboard or an admin, of the web pages.
type Login struct {
	User     string `yaml:"user"`
	Password Secret `yaml:"password"`
	Role     Role   `yaml:"role"`
	// Name is the rig or feed; by default User.
	Name string `yaml:"name,omitempty"`
}

// Rig is the settings of one rig. Format, Rate, Scale and Channels stand in for missing headers.
type Rig struct {
	Model      string        `yaml:"model"`
	Learn      bool          `yaml:"learn"`
	Hop        int           `yaml:"hop"`
	JoinGap    int           `yaml:"join_gap"`
	Format     string        `yaml:"format"`
	Rate       float64       `yaml:"rate"`
	Scale      float64       `yaml:"scale"`
	Channels   []string      `yaml:"channels"`
	Features   bool          `yaml:"features"`
	StaleAfter time.Duration `yaml:"stale_after"`
	Alert      Alert         `yaml:"alert"`
}

// Region is the settings of one region. It has either a Model, or an area for which it fits its own.
type Region struct {
	Model string `yaml:"model"`

	// These are as for the train command. A Magnitude or HorizonDays of 0 is the default.
	Box         []float64 `yaml:"box,omitempty,flow"`
	Circle      []float64 `yaml:"circle,omitempty,flow"`
	Polygon     string    `yaml:"polygon,omitempty"` // the path of a GeoJSON file
	Depth       []float64 `yaml:"depth,omitempty,flow"`
	Mc          *float64  `yaml:"mc,omitempty"`
	Magnitude   float64   `yaml:"magnitude,omitempty"`
	HorizonDays float64   `yaml:"horizon_days,omitempty"`

	Feed       string        `yaml:"feed"`
	Zone       string        `yaml:"zone"`
	FDSN       URL           `yaml:"fdsn"`
	Poll       time.Duration `yaml:"poll"`
	Features   bool          `yaml:"features"`
	StaleAfter time.Duration `yaml:"stale_after"`
	Alert      Alert         `yaml:"alert"`
}

// HasArea reports whether the region is given an area in place of a model.
func (r Region) HasArea() bool { return len(r.Box) > 0 || len(r.Circle) > 0 || r.Polygon != "" }

// Storage bounds what JetStream keeps, in MiB.
type Storage struct {
	EventsMiB    int64 `yaml:"events_mib"`
	ForecastsMiB int64 `yaml:"forecasts_mib"`
	HistoryMiB   int64 `yaml:"history_mib"`
	Replicas     int   `yaml:"replicas"`
}

// Limits bound the work that one instance accepts.
type Limits struct {
	Channels    int           `yaml:"channels"`
	RigChannels int           `yaml:"rig_channels"`
	BacklogMiB  int           `yaml:"backlog_mib"`
	IdleAfter   time.Duration `yaml:"idle_after"`
}

// Default returns the settings of a daemon that is given none.
func Default() Config {
	return Config{
		Prefix: "streamd", LogLevel: "info",
		Listen: "127.0.0.1:4222", HTTP: "127.0.0.1:8080", Data: "streamd-data",
		WebSocket: WebSocket{Listen: Off},
		Lab: Rig{
			Model: "lanl", Hop: 150_000, JoinGap: 256, Format: "int16le", Scale: 1,
			Learn: true, StaleAfter: 2 * time.Second,
		},
		Regions: map[string]Region{"chile": DefaultRegion("chile"), "japan": DefaultRegion("japan")},
		Storage: Storage{EventsMiB: 1024, ForecastsMiB: 256, HistoryMiB: 16},
		Limits:  Limits{Channels: 1024, RigChannels: 256, BacklogMiB: 96, IdleAfter: 10 * time.Minute},
	}
}

// DefaultRegion returns the settings of a region that is only named.
func DefaultRegion(name string) Region {
	return Region{Model: name, Feed: name, Zone: "UTC", Poll: time.Minute, StaleAfter: 15 * time.Minute}
}

// Embedded reports whether the daemon runs its own NATS server.
func (c *Config) Embedded() bool { return c.NATS.URL == "" }

// Rig returns the settings of a rig, listed or not.
func (c *Config) Rig(name string) Rig {
	if rig, ok := c.Rigs[name]; ok {
		return rig
	}
	return c.Lab
}

// Takes reports whether this instance may serve a rig.
func (c *Config) Takes(rig string) bool {
	return len(c.TakeRigs) == 0 || slices.Contains(c.TakeRigs, rig)
}
