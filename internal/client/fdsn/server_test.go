package fdsn

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
)

// habits are the ways in which agencies' services differ.
type habits struct {
	geoJSON        bool // with includedeleted
	text           bool
	textTypes      bool
	updates        bool
	ignoresUpdates bool // it takes updatedafter, and lists every event
	padding        int  // bytes of picks in each QuakeML event
	noData         int  // the status of an empty result
	tooMany        int  // the status past the limit; 0 cuts the result short
}

const resultLimit = 30

var agencies = map[string]habits{
	"like USGS":       {geoJSON: true, text: true, updates: true, noData: 200, tooMany: 400},
	"like EMSC":       {text: true, updates: true, noData: 204, tooMany: 413},
	"like GeoNet":     {text: true, textTypes: true, updates: true, noData: 204, tooMany: 413},
	"like SeisComP 3": {text: true, ignoresUpdates: true, noData: 204, tooMany: 413},
	"minimal":         {noData: 404},
}

// agency is a local FDSN event service.
type agency struct {
	habits
	url string

	mu        sync.Mutex
	events    map[string]catalog.Event
	withdrawn []catalog.Event  // origins of live events, which includedeleted lists too
	fault     http.HandlerFunc // answers instead, if set
	earliest  time.Time        // start of any whole listing
}

func newAgency(t *testing.T, h habits) *agency {
	a := &agency{habits: h, events: map[string]catalog.Event{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/fdsnws/event/1/query", a.query)
	mux.HandleFunc("/fdsnws/event/1/version", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "1.2.0") })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	a.url = server.URL
	return a
}

func (a *agency) change(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

func (a *agency) put(events ...catalog.Event) {
	a.change(func() {
		for _, e := range events {
			a.events[e.ID] = e
		}
	})
}

func (a *agency) accepts(q url.Values) bool {
	for name := range q {
		value := q.Get(name)
		var ok bool
		switch name {
		case "starttime", "endtime", "updatedafter":
			ok = !parseTime(value).IsZero() && (a.updates || a.ignoresUpdates || name != "updatedafter")
		case "minlatitude", "maxlatitude", "minlongitude", "maxlongitude", "minmagnitude":
			v, err := strconv.ParseFloat(value, 64)
			ok = err == nil && v >= -180 && v <= 180
		case "includedeleted":
			ok = a.geoJSON
		case "format":
			ok = value == "geojson" && a.geoJSON || value == "text" && a.text
		}
		if !ok {
			return false
		}
	}
	return true
}

func parseTime(text string) time.Time {
	t, _ := time.Parse("2006-01-02T15:04:05", text)
	return t
}

func matches(e catalog.Event, q url.Values) bool {
	within := func(name string, v float64) bool {
		low, noLow := strconv.ParseFloat(q.Get("min"+name), 64)
		high, noHigh := strconv.ParseFloat(q.Get("max"+name), 64)
		return (noLow != nil || v >= low) && (noHigh != nil || v <= high)
	}
	return (!e.Deleted || q.Has("includedeleted")) && e.Updated.After(parseTime(q.Get("updatedafter"))) &&
		!e.Time.Before(parseTime(q.Get("starttime"))) && !e.Time.After(parseTime(q.Get("endtime"))) &&
		within("latitude", e.Latitude) && within("longitude", e.Longitude) && within("magnitude", e.Mag)
}

func (a *agency) query(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	q := r.URL.Query()
	if a.fault != nil {
		a.fault(w, r)
		return
	}
	if !a.accepts(q) {
		http.Error(w, "Error 400: Bad Request. Unknown parameter.", http.StatusBadRequest)
		return
	}
	if start := parseTime(q.Get("starttime")); !q.Has("updatedafter") && (a.earliest.IsZero() || start.Before(a.earliest)) {
		a.earliest = start
	}
	if a.ignoresUpdates {
		q.Del("updatedafter")
	}
	var found []catalog.Event
	if q.Has("includedeleted") {
		found = slices.DeleteFunc(slices.Clone(a.withdrawn), func(e catalog.Event) bool { return !matches(e, q) })
	}
	for _, e := range a.events {
		if matches(e, q) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b catalog.Event) int { return catalog.Compare(b, a) })
	switch {
	case len(found) > resultLimit && a.tooMany != 0:
		http.Error(w, fmt.Sprintf("%d matching events exceeds search limit", len(found)), a.tooMany)
	case len(found) == 0 && a.noData != http.StatusOK:
		http.Error(w, http.StatusText(a.noData), a.noData)
	default:
		fmt.Fprint(w, a.render(found[:min(len(found), resultLimit)], q.Get("format")))
	}
}

func (a *agency) render(events []catalog.Event, format string) string {
	var items []string
	for _, e := range events {
		items = append(items, a.renderEvent(e, format))
	}
	switch format {
	case "geojson":
		return `{"type":"FeatureCollection","features":[` + strings.Join(items, ",") + "]}"
	case "text":
		header := "#EventID|Time|Latitude|Longitude|Depth/km|Magnitude"
		if a.textTypes {
			header += "|EventType"
		}
		return header + "\n" + strings.Join(items, "\n")
	}
	return "<quakeml><eventParameters>" + strings.Join(items, "\n") + "</eventParameters></quakeml>"
}

func (a *agency) renderEvent(e catalog.Event, format string) string {
	origin := e.Time.Format(time.RFC3339Nano)
	switch format {
	case "geojson":
		status := map[bool]string{true: "deleted", false: "reviewed"}[e.Deleted]
		text, _ := json.Marshal(map[string]any{
			"id": e.ID, "geometry": map[string]any{"coordinates": []float64{e.Longitude, e.Latitude, 10}},
			"properties": map[string]any{
				"mag": e.Mag, "time": e.Time.UnixMilli(), "updated": e.Updated.UnixMilli(),
				"type": e.Type, "status": status, "ids": "," + strings.Join(e.IDs, ",") + ",",
			},
		})
		return string(text)
	case "text":
		row := fmt.Sprintf("%s|%s|%v|%v|10|%.1f", e.ID, origin, e.Latitude, e.Longitude, e.Mag)
		if a.textTypes {
			row += "|" + e.Type
		}
		return row
	}
	// The creation time stays as it was through every revision.
	return fmt.Sprintf(`<event publicID="smi:local/query?eventId=%s"><type>%s</type><creationInfo><creationTime>%s</creationTime></creationInfo>
<origin><time><value>%[3]s</value></time><latitude><value>%v</value></latitude><longitude><value>%v</value></longitude></origin>
<magnitude><mag><value>%v</value></mag></magnitude><!--%s--></event>`, e.ID, e.Type, origin, e.Latitude, e.Longitude, e.Mag, strings.Repeat(" ", a.padding))
}
