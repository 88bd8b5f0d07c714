package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/delimited"
)

// regionFlags is REGION, embedded in the commands that select events.
type regionFlags struct {
	Box     numbers  `group:"Region" placeholder:"SOUTH,NORTH,WEST,EAST" help:"Area, in degrees, such as -36,-32.5,-72.5,-70."`
	Circle  numbers  `group:"Region" placeholder:"LAT,LON,KM" help:"Area, as a centre and a radius."`
	Polygon string   `group:"Region" placeholder:"FILE" help:"Area, as a GeoJSON polygon."`
	Depth   numbers  `group:"Region" placeholder:"MIN,MAX" help:"Depths in km, such as -5,30. Events without a depth are then left out."`
	Mc      *float64 `group:"Region" placeholder:"M" help:"Magnitude of completeness: smaller events are left out. For a file it is estimated when absent."`
	From    string   `group:"Region" placeholder:"DATE" help:"Leave out events before this date or time (UTC)."`
	To      string   `group:"Region" placeholder:"DATE" help:"Leave out events from this date or time on (UTC)."`
}

// numbers is a list flag. Unlike a plain slice, it may start with a minus sign after a space.
type numbers []float64

func (n *numbers) UnmarshalText(text []byte) error {
	*n = nil
	for field := range strings.SplitSeq(string(text), ",") {
		value, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", field)
		}
		*n = append(*n, value)
	}
	return nil
}

// region returns what the flags say. Without --mc it admits every magnitude.
func (f *regionFlags) region() (r catalog.Region, err error) {
	if r.Mc = catalog.MinMagnitude; f.Mc != nil {
		r.Mc = *f.Mc
	}
	if err := r.SetArea(f.Box, f.Circle, f.Depth); err != nil {
		return r, err
	}
	if f.Polygon != "" {
		if r.Polygon, err = catalog.ReadPolygon(f.Polygon); err != nil {
			return r, fmt.Errorf("--polygon: %w", err)
		}
	}
	if r.From, err = parseDateFlag("--from", f.From); err != nil {
		return r, err
	}
	if r.To, err = parseDateFlag("--to", f.To); err != nil {
		return r, err
	}
	return r, r.Validate()
}

// parseDateFlag gives the zero time for a flag that is absent.
func parseDateFlag(flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if year, err := time.Parse("2006", text); err == nil {
		return year, nil
	}
	t, err := new(delimited.TimeParser).Parse(text)
	if err != nil {
		return t, fmt.Errorf("%s: %w; write it as YYYY-MM-DD", flag, err)
	}
	return t, nil
}

// selected returns the events that the flags admit. Without --mc they may have any magnitude.
func (f *regionFlags) selected(events []catalog.Event) (*catalog.Store, error) {
	region, err := f.region()
	if err != nil {
		return nil, err
	}
	return loadRegion(region, events)
}

// load returns the region's events. Without --mc it estimates one, and says so.
func (f *regionFlags) load(a *app, events []catalog.Event) (*catalog.Store, error) {
	store, err := f.selected(events)
	if err != nil || f.Mc != nil {
		return store, err
	}
	region := store.Region()
	if region.Mc, err = catalog.EstimateMc(store.Times(), store.Mags()); err != nil {
		return nil, fmt.Errorf("%w; give --mc", err)
	}
	reportMc(a, region.Mc)
	return loadRegion(region, events)
}

func reportMc(a *app, mc float64) {
	fmt.Fprintf(a.stderr, "Mc is estimated at %g; set it with --mc\n", mc)
}

// loadRegion is catalog.Load, but it says why a region is empty.
func loadRegion(region catalog.Region, events []catalog.Event) (*catalog.Store, error) {
	s, err := catalog.Load(region, events)
	switch {
	case err != nil || s.Len() > 0:
		return s, err
	case len(events) == 0:
		return nil, errors.New("it holds no events")
	case s.Count(catalog.OutsideArea) > 0 && !slices.ContainsFunc(events, isLocated):
		return nil, errors.New(noLocations)
	}
	var causes []string
	for reason := catalog.Deleted; reason <= catalog.BelowMc; reason++ {
		if n := s.Count(reason); n > 0 {
			causes = append(causes, fmt.Sprintf("%d are %s", n, reason))
		}
	}
	return nil, fmt.Errorf("no event is in the region: %s", strings.Join(causes, ", "))
}

const noLocations = "no event has a location, so none is in a region with an area; name the columns with --columns latitude=NAME,longitude=NAME"

func isLocated(e catalog.Event) bool { return e.Deleted || !math.IsNaN(e.Latitude) }

// catalogFlags is embedded in every command that reads a catalogue.
type catalogFlags struct {
	Columns    map[string]string `group:"Reading" mapsep:"," placeholder:"FIELD=NAME,..." help:"Names of unusual columns, such as mag=Size,date=Day,time=Clock. A number from 1 also names a column."`
	Zone       string            `group:"Reading" placeholder:"ZONE" help:"Zone of times that give none, such as Asia/Tokyo or +09:00. The default is UTC."`
	DayFirst   bool              `group:"Reading" xor:"order" help:"Read 01/02/2024 as 1 February."`
	MonthFirst bool              `group:"Reading" xor:"order" help:"Read 01/02/2024 as 2 January."`
}

// read returns the events of the files, where "-" is standard input. It says how
// each was read, reports its bad records and keeps the rest.
func (f *catalogFlags) read(a *app, paths ...string) (all catalog.Batch, err error) {
	for _, path := range paths {
		b, d, err := f.readPath(path)
		if err != nil {
			return all, err
		}
		fmt.Fprintln(a.stderr, d.line())
		reportRejected(a, d.File, b.Rejected)
		if all.Events == nil {
			all.Events = b.Events
		} else {
			all.Events = append(all.Events, b.Events...)
		}
		if b.Heartbeat.After(all.Heartbeat) {
			all.Heartbeat = b.Heartbeat
		}
	}
	if len(paths) > 1 { // each year's file may number its events from 1
		catalog.DropReusedIDs(all.Events)
	}
	return all, nil
}

func (f *catalogFlags) readPath(path string) (catalog.Batch, description, error) {
	if path == "-" {
		return f.readFrom(path, os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return catalog.Batch{}, description{}, err
	}
	defer file.Close()
	return f.readFrom(path, file)
}

// readFrom refuses a file that has more bad records than good.
func (f *catalogFlags) readFrom(name string, r io.Reader) (b catalog.Batch, d description, err error) {
	if name == "-" {
		name = "standard input"
	}
	options, err := f.options()
	if err != nil {
		return b, d, err
	}
	b, reading, err := format.Read(r, options)
	if bad := len(b.Rejected); bad > len(b.Events) {
		err = fmt.Errorf("%d of %d records are bad; the first is %w", bad, bad+len(b.Events), b.Rejected[0])
	}
	if err != nil {
		return b, d, fmt.Errorf("%s: %w", name, withCatalogFlag(err))
	}
	return b, describeCatalog(name, b, reading), nil
}

// withCatalogFlag adds to a reader's error the flag that settles it.
func withCatalogFlag(err error) error {
	switch column, ok := errors.AsType[*format.ColumnError](err); {
	case ok:
		return fmt.Errorf("%w; read it with --columns %s", err, column.Choice)
	case errors.Is(err, format.ErrMixedDates): // with either flag, some of the dates would be misread
		return fmt.Errorf("%w; write every date with the year first", err)
	case errors.Is(err, format.ErrAmbiguousDate):
		return fmt.Errorf("%w; say which with --day-first or --month-first", err)
	case errors.Is(err, format.ErrUnknownZone):
		return fmt.Errorf("%w; give their zone with --zone, such as Asia/Tokyo or +09:00", err)
	}
	return err
}

func (f *catalogFlags) options() (o format.Options, err error) {
	o.Columns = f.Columns
	switch {
	case f.DayFirst:
		o.DateOrder = format.DayFirst
	case f.MonthFirst:
		o.DateOrder = format.MonthFirst
	}
	if f.Zone != "" {
		o.Zone, err = delimited.ParseZone(f.Zone)
	}
	return o, err
}

// mostRejectionsShown keeps a badly damaged file from filling the terminal.
const mostRejectionsShown = 10

func reportRejected(a *app, path string, rejected []catalog.Rejection) {
	for _, r := range rejected[:min(len(rejected), mostRejectionsShown)] {
		fmt.Fprintf(a.stderr, "%s: left out: %s\n", path, withCatalogFlag(r))
	}
	if more := len(rejected) - mostRejectionsShown; more > 0 {
		fmt.Fprintf(a.stderr, "%s: left out %d more bad records\n", path, more)
	}
}
