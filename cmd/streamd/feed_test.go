package main

import (
	"strings"
	"testing"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/config"
)

// The pollers are made and never run, so no agency is asked anything.
func TestRegionWithNoAreaMayNotFollowTheWholeWorld(t *testing.T) {
	california := catalog.Region{Box: &catalog.Box{South: 32, North: 37, West: -122, East: -114}}
	for _, c := range []struct {
		service config.URL
		area    catalog.Region
		refused bool
	}{
		{"usgs", catalog.Region{Mc: 2}, true},
		{"EMSC", catalog.Region{Mc: 2}, true},
		{"https://earthquake.usgs.gov/fdsnws/event/1/query?format=csv", catalog.Region{}, true},
		{"usgs", california, false},
		{"https://earthquake.usgs.gov?catalog=ci", catalog.Region{}, false},
		{"http://127.0.0.1:1", catalog.Region{}, false}, // a network's own service
	} {
		_, err := newFDSNPoller(config.Region{FDSN: c.service}, c.area)
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "--box") {
			t.Errorf("%s with %+v: got %v, want refused %v", string(c.service), c.area, err, c.refused)
		}
	}
}
