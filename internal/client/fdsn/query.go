package fdsn

import (
	"cmp"
	"errors"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labquake/streamd/catalog"
)

// Margins around a region, so that an event revised out of it is still listed.
const (
	marginDegrees   = 1.0
	marginMagnitude = 1.0
)

var knownServices = map[string]string{
	"usgs":   "https://earthquake.usgs.gov",
	"emsc":   "https://www.seismicportal.eu",
	"ingv":   "https://webservices.ingv.it",
	"geonet": "https://service.geonet.org.nz",
}

// queryURL returns the address of a service's query method.
func queryURL(address string) (*url.URL, error) {
	u, err := url.Parse(cmp.Or(knownServices[strings.ToLower(address)], address))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the FDSN URL must be like https://earthquake.usgs.gov/fdsnws/event/1, or one of usgs, emsc, ingv and geonet")
	}
	u.Path = strings.TrimSuffix(cmp.Or(strings.TrimRight(u.Path, "/"), "/fdsnws/event/1"), "/query") + "/query"
	kept := u.Query()
	for _, ours := range []string{"start", "starttime", "end", "endtime", "updatedafter", "format", "limit", "offset", "orderby", "nodata"} {
		kept.Del(ours)
	}
	u.RawQuery = kept.Encode()
	return u, nil
}

// Worldwide reports whether the poller would list the whole world's events: the service is known
// to cover it, and neither the region nor a parameter in the URL selects a part.
func (p *Poller) Worldwide() bool {
	u, err := queryURL(p.URL)
	if err != nil || u.RawQuery != "" || boxes(p.Region) != nil {
		return false
	}
	site := "https://" + u.Host
	return site == knownServices["usgs"] || site == knownServices["emsc"]
}

// request is a span of origin time. Services include both ends.
type request struct {
	from, to     time.Time
	updatedAfter time.Time
}

// fdsnTime has no zone: the specification says UTC, and GeoNet refuses a Z.
func fdsnTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05") }

func (r request) parameters() url.Values {
	v := url.Values{"starttime": {fdsnTime(r.from)}, "endtime": {fdsnTime(r.to)}}
	if !r.updatedAfter.IsZero() {
		v.Set("updatedafter", fdsnTime(r.updatedAfter))
	}
	return v
}

// selections returns the parameters of each query that it takes to cover the region.
func selections(r catalog.Region) []url.Values {
	text := func(v float64) []string { return []string{strconv.FormatFloat(math.Round(v*1e4)/1e4, 'f', -1, 64)} }
	var all []url.Values
	for _, b := range boxes(r) {
		all = append(all, url.Values{
			"minlatitude": text(b.South), "maxlatitude": text(b.North),
			"minlongitude": text(b.West), "maxlongitude": text(b.East),
		})
	}
	if all == nil {
		all = []url.Values{{}}
	}
	if lowest := r.Mc - marginMagnitude; lowest > 0 { // some services refuse less
		for _, v := range all {
			v["minmagnitude"] = text(lowest)
		}
	}
	return all
}

// boxes covers the region's area and its margin within -180 to 180, because not
// every service takes a box across the antimeridian, or a circle.
func boxes(r catalog.Region) []catalog.Box {
	if !r.HasArea() {
		return nil
	}
	b := r.Bounds().Widen(r.MarginKm)
	south, north := max(b.South-marginDegrees, -90), min(b.North+marginDegrees, 90)
	west := math.Remainder(b.West-marginDegrees, 360)
	switch east := west + b.Width() + 2*marginDegrees; {
	case east-west >= 360:
		return []catalog.Box{{South: south, North: north, West: -180, East: 180}}
	case east > 180:
		return []catalog.Box{{South: south, North: north, West: west, East: 180}, {South: south, North: north, West: -180, East: east - 360}}
	default:
		return []catalog.Box{{South: south, North: north, West: west, East: east}}
	}
}
