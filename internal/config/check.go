package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/labquake/streamd/wire"
)

// Limits on the settings themselves.
const (
	MinHop      = 1_000
	MaxHop      = 1 << 30
	MaxJoinGap  = 15_000
	MaxChannels = 20_000
	MaxRegions  = 1_000
	maxMiB      = 1 << 30
)

var prefixPattern = regexp.MustCompile(`^[A-Za-z0-9][\w-]*(\.[\w-]+)*$`)

// CheckPrefix reports why prefix cannot start subjects and name JetStream streams.
func CheckPrefix(prefix string) error {
	if len(prefix) > 64 || !prefixPattern.MatchString(prefix) {
		return fmt.Errorf("prefix: %q must be up to 64 letters, digits, '-' and '_', in parts joined by '.'", prefix)
	}
	return nil
}

// problems collects every mistake, so that one run shows them all.
type problems []error

func (p *problems) require(ok bool, key string, found any, want string) {
	if !ok {
		*p = append(*p, fmt.Errorf("%s is %#v: %s", key, fmt.Sprint(found), want))
	}
}

func (p *problems) add(key string, err error) {
	if err != nil {
		*p = append(*p, fmt.Errorf("%s: %w", key, err))
	}
}

func between[T cmp.Ordered](p *problems, key string, value, low, high T) {
	p.require(value >= low && value <= high, key, value, fmt.Sprintf("it must be from %v to %v", low, high))
}

// Check reports every setting that cannot work or is unsafe.
func (c *Config) Check() error {
	p := problems{CheckPrefix(c.Prefix)}
	if c.Instance != "" {
		p.add("instance", wire.CheckName("instance", c.Instance))
	}
	levels := []string{"debug", "info", "warn", "error"}
	p.require(slices.Contains(levels, c.LogLevel), "log_level", c.LogLevel, "it must be debug, info, warn or error")
	c.checkAccess(&p)

	c.Lab.check(&p, "lab")
	for _, name := range slices.Sorted(maps.Keys(c.Rigs)) {
		p.add("rigs", wire.CheckName("rig", name))
		c.Rigs[name].check(&p, "rigs."+name)
	}
	for _, name := range c.TakeRigs {
		p.add("take_rigs", wire.CheckName("rig", name))
	}
	c.checkRegions(&p)

	between(&p, "storage.events_mib", c.Storage.EventsMiB, 1, maxMiB)
	between(&p, "storage.forecasts_mib", c.Storage.ForecastsMiB, 1, maxMiB)
	between(&p, "storage.history_mib", c.Storage.HistoryMiB, 1, maxMiB)
	between(&p, "storage.replicas", c.Storage.Replicas, 0, 5)
	between(&p, "limits.channels", c.Limits.Channels, 1, MaxChannels)
	between(&p, "limits.rig_channels", c.Limits.RigChannels, 1, MaxChannels)
	between(&p, "limits.backlog_mib", c.Limits.BacklogMiB, 16, 1<<20)
	p.require(c.Limits.IdleAfter >= time.Second, "limits.idle_after", c.Limits.IdleAfter, "it must be 1s or more")
	return errors.Join(p...)
}

func (r Rig) check(p *problems, key string) {
	p.require(r.Model != "", key+".model", r.Model, "name a bundle or a built-in model")
	between(p, key+".hop", r.Hop, MinHop, MaxHop)
	between(p, key+".join_gap", r.JoinGap, 0, MaxJoinGap)
	between(p, key+".rate", r.Rate, 0, 1e12)
	p.require(math.Abs(r.Scale) > 0 && !math.IsInf(r.Scale, 0), key+".scale", r.Scale, "it must be finite and not 0")
	for i, name := range r.Channels {
		p.add(key+".channels", wire.CheckName("channel", name))
		p.require(!slices.Contains(r.Channels[:i], name), key+".channels", r.Channels, "a name is there twice")
	}
	p.require(r.StaleAfter > 0, key+".stale_after", r.StaleAfter, "it must be positive")
	alert := r.Alert.ForCycle(1)
	p.require(alert.Raise > 0 && alert.Raise < alert.Clear && !math.IsInf(alert.Clear, 0),
		key+".alert.raise", alert.Raise, fmt.Sprintf("it must be a positive number of seconds, less than clear (%v)", alert.Clear))
}

func (c *Config) checkRegions(p *problems) {
	between(p, "the number of regions", len(c.Regions), 0, MaxRegions)
	zones := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Regions)) {
		r, key := c.Regions[name], "regions."+name
		p.add("regions", wire.CheckName("region", name))
		p.add(key+".feed", wire.CheckName("feed", r.Feed))
		if r.HasArea() {
			p.require(r.Model == "", key+".model", r.Model, "a model has its own area, so give either the model or a box, circle or polygon")
		} else {
			p.require(r.Model != "", key+".model", r.Model, "name a bundle or a built-in model, or give a box, circle or polygon")
			p.require(len(r.Depth) == 0 && r.Mc == nil && r.Magnitude == 0 && r.HorizonDays == 0, key+".model", r.Model,
				"a model has its own depth, mc, magnitude and horizon_days, so give those only with a box, circle or polygon")
		}
		zones[r.Feed] = cmp.Or(zones[r.Feed], r.Zone)
		p.require(r.Zone == zones[r.Feed], key+".zone", r.Zone, "another region reads the same feed in the zone "+zones[r.Feed])
		p.require(r.Poll >= time.Second, key+".poll", r.Poll, "it must be 1s or more")
		p.require(r.StaleAfter > 0, key+".stale_after", r.StaleAfter, "it must be positive")
		r.Alert.checkProbabilities(p, key+".alert")
	}
}

func (a Alert) checkProbabilities(p *problems, key string) {
	const want = "it must be a probability under 1, such as 0.5"
	p.require(a.Raise >= 0 && a.Raise < 1, key+".raise", a.Raise, want)
	p.require(a.Clear >= 0 && a.Clear < 1, key+".clear", a.Clear, want)
	p.require(a.Raise == 0 || a.Raise > a.Clear, key+".raise", a.Raise, fmt.Sprintf("it must be above clear (%v)", a.Clear))
}
