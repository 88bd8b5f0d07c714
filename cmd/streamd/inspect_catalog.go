package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/delimited"
)

// catalogDescription is what `inspect` says of a catalogue.
type catalogDescription struct {
	description

	Events int       `json:"events"` // that are kept, of any magnitude
	First  time.Time `json:"first,omitzero"`
	Last   time.Time `json:"last,omitzero"`
}

// describeCatalog counts every version of an event, since it must cost every command next to nothing.
func describeCatalog(name string, b catalog.Batch, reading format.Reading) description {
	var first, last time.Time
	unmeasured := 0
	for i := range b.Events {
		if math.IsNaN(b.Events[i].Mag) && !b.Events[i].Deleted {
			unmeasured++
		}
		if t := b.Events[i].Time; !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
		if t := b.Events[i].Time; t.After(last) {
			last = t
		}
	}
	summary := fmt.Sprintf("%d events", len(b.Events))
	if len(b.Events) == 1 {
		summary = "1 event"
	}
	if !first.IsZero() {
		summary += fmt.Sprintf(" from %s to %s", first.Format(time.RFC3339), last.Format(time.RFC3339))
	}
	if reading.Zone != "" {
		summary += ", read in " + reading.Zone
	}
	if unmeasured > 0 {
		summary += fmt.Sprintf(", %d without a magnitude", unmeasured)
	}
	if len(b.Events) > 0 && !slices.ContainsFunc(b.Events, isLocated) {
		summary += ", with no locations"
	}
	return description{File: name, Kind: "catalog", Format: reading.Format, Summary: summary, Columns: reading.Columns, Notes: reading.Notes}
}

// given reports whether any of the flags is set.
func (f *catalogFlags) given() bool {
	return len(f.Columns) > 0 || f.Zone != "" || f.DayFirst || f.MonthFirst
}

// startsCatalog looks ahead, and consumes nothing.
func startsCatalog(in *bufio.Reader) bool {
	head, _ := in.Peek(in.Size()) // an error comes again when the file is read
	text, err := delimited.Text(bytes.NewReader(head), format.MaxFileSize)
	if err != nil {
		return false
	}
	start, _ := io.ReadAll(io.LimitReader(text, sniffSize)) // gzip ends in an error where head does
	return format.Sniff(start)
}

// describe reads a catalogue, and says which of its events are kept.
func (f *catalogFlags) describe(name string, r io.Reader) (d catalogDescription, err error) {
	b, about, err := f.readFrom(name, r)
	if err != nil {
		return d, err
	}
	store, err := catalog.Load(catalog.Region{Mc: catalog.MinMagnitude}, b.Events)
	if err != nil {
		return d, fmt.Errorf("%s: %w", name, err)
	}
	d = catalogDescription{description: about, Events: store.Len()}
	if d.Events > 0 {
		d.First, d.Last = store.At(0).Time, store.At(d.Events-1).Time
	}
	repeats := len(b.Events) - d.Events
	for _, reason := range []catalog.Exclusion{catalog.Deleted, catalog.NotEarthquake, catalog.NoMagnitude} {
		if n := store.Count(reason); n > 0 {
			d.Notes, repeats = append(d.Notes, fmt.Sprintf("Left out as %s: %d.", reason, n)), repeats-n
		}
	}
	if repeats > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("Left out as repeats or older versions of an event: %d.", repeats))
	}
	for _, r := range b.Rejected[:min(len(b.Rejected), mostRejectionsShown)] {
		d.Notes = append(d.Notes, fmt.Sprintf("A bad record is left out: %v.", withCatalogFlag(r)))
	}
	if more := len(b.Rejected) - mostRejectionsShown; more > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("%d more bad records are left out.", more))
	}
	return d, nil
}
