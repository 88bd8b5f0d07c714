package fdsn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
)

// dialect is a way to ask for events. Each is tried until a service refuses it.
type dialect int

const (
	geoJSON dialect = iota // USGS's: other ids, times of update, and deletions
	quakeML                // the one format that the specification requires
	text                   // the last resort: it may lack event types, and GeoNet's rounds magnitudes to 0.1
)

var dialectParameters = [...]url.Values{
	geoJSON: {"format": {"geojson"}, "includedeleted": {"true"}},
	quakeML: {},
	text:    {"format": {"text"}},
}

var (
	errTooMany    = errors.New("more events than the service gives at once")
	errUnreadable = errors.New("the reply is not a catalogue")
)

// service asks one FDSN service about one region.
type service struct {
	query      *url.URL
	now        func() time.Time
	selections []url.Values

	dialect   dialect
	proven    bool // the dialect has given events
	noUpdates bool // the service refuses or ignores updatedafter
	tested    bool // for ignoring it
	received  int  // bytes so far
}

// list returns all that matches the request, or an error.
func (s *service) list(ctx context.Context, r request) (catalog.Batch, error) {
	var all catalog.Batch
	asksUpdates := !r.updatedAfter.IsZero()
	if !r.from.Before(r.to) || asksUpdates && s.noUpdates {
		return all, nil
	}
	for _, selection := range s.selections {
		err := s.listInParts(ctx, selection, r, &all)
		if asksUpdates && isBadRequest(err) {
			s.noUpdates = true
			return catalog.Batch{}, nil
		}
		if err != nil {
			return catalog.Batch{}, err
		}
	}
	if err := s.testUpdates(ctx, all.Events); err != nil || asksUpdates && s.noUpdates {
		return catalog.Batch{}, err
	}
	// An event on the edge of two parts comes in both.
	slices.SortStableFunc(all.Events, catalog.Compare)
	all.Events = slices.CompactFunc(all.Events, func(a, b catalog.Event) bool {
		return catalog.Compare(a, b) == 0 && a.Updated.Equal(b.Updated)
	})
	return all, nil
}

// testUpdates finds out whether the service ignores updatedafter, as SeisComP did before 2020.
// It asks for an event that the service has just listed, if that was updated an hour from now.
func (s *service) testUpdates(ctx context.Context, listed []catalog.Event) error {
	if s.tested || s.noUpdates || len(listed) == 0 {
		return nil
	}
	at := listed[0].Time.Truncate(time.Second)
	b, err := s.ask(ctx, nil, request{from: at, to: at.Add(time.Second), updatedAfter: s.now().Add(time.Hour)})
	if err != nil && !isBadRequest(err) { // a refusal may be of the future time alone
		return err
	}
	s.tested, s.noUpdates = true, len(b.Events) > 0
	return nil
}

// listInParts pages by cutting the span of time. Limit and offset are optional,
// GeoNet has neither, and an offset skips events when the catalogue changes.
//
// USGS and GeoNet refuse a query that matches too much, but others cut the reply
// short without a word. So a round number of events is not believed either.
func (s *service) listInParts(ctx context.Context, selection url.Values, r request, all *catalog.Batch) error {
	b, err := s.ask(ctx, selection, r)
	count := len(b.Events) + len(b.Rejected)
	middle, divisible := cutPoint(r, b.Events)
	if divisible && (errors.Is(err, errTooMany) || err == nil && count > 0 && count%10 == 0) {
		early, late := r, r
		early.to, late.from = middle, middle
		if err := s.listInParts(ctx, selection, early, all); err != nil {
			return err
		}
		return s.listInParts(ctx, selection, late, all)
	}
	all.Events, all.Rejected = append(all.Events, b.Events...), append(all.Rejected, b.Rejected...)
	return err
}

// cutPoint returns a whole second inside the span: that of the middle event, if it can.
func cutPoint(r request, events []catalog.Event) (time.Time, bool) {
	inside := func(t time.Time) bool { return t.After(r.from) && t.Before(r.to) }
	if len(events) > 0 {
		slices.SortFunc(events, catalog.Compare)
		if t := events[len(events)/2].Time.Truncate(time.Second); inside(t) {
			return t, true
		}
	}
	t := time.Unix((r.from.Unix()+r.to.Unix())/2, 0).UTC()
	return t, inside(t)
}

// ask makes one query, moving to a plainer dialect if this one is refused.
func (s *service) ask(ctx context.Context, selection url.Values, r request) (catalog.Batch, error) {
	for {
		parameters := s.query.Query()
		maps.Copy(parameters, selection)
		maps.Copy(parameters, r.parameters())
		maps.Copy(parameters, dialectParameters[s.dialect])
		b, err := s.fetch(ctx, parameters)
		if err == nil && s.dialect == geoJSON {
			b.Events, err = s.withoutWithdrawn(ctx, parameters, b.Events)
		}
		s.proven = s.proven || len(b.Events) > 0

		refused := isBadRequest(err) && r.updatedAfter.IsZero() || errors.Is(err, errUnreadable) && !s.proven
		switch {
		case !refused:
			return b, err
		case s.dialect == text: // so the dialect was not the trouble
			s.dialect, s.proven = geoJSON, false
			return b, fmt.Errorf("%w: %w", ErrRefused, err)
		}
		s.dialect, s.proven = s.dialect+1, false
	}
}

// withoutWithdrawn leaves one origin for each event. With includedeleted, USGS also lists an origin
// that was withdrawn if it outranked the live one, and only a query without it says which is live.
func (s *service) withoutWithdrawn(ctx context.Context, parameters url.Values, events []catalog.Event) ([]catalog.Event, error) {
	listings, inDoubt := map[string]int{}, false
	for _, e := range events {
		for _, id := range idsOf(e) {
			listings[id]++
			inDoubt = inDoubt || listings[id] > 1
		}
	}
	if !inDoubt {
		return events, nil
	}
	parameters.Del("includedeleted")
	live, err := s.fetch(ctx, parameters)
	isLive := map[string]bool{}
	for _, e := range live.Events {
		for _, id := range idsOf(e) {
			isLive[id] = true
		}
	}
	deleted := slices.DeleteFunc(events, func(e catalog.Event) bool { return !e.Deleted || isLive[e.Key()] })
	return append(live.Events, deleted...), err
}

// idsOf returns each of an event's ids once.
func idsOf(e catalog.Event) []string { return slices.Compact(append([]string{e.Key()}, e.IDs...)) }

func (s *service) fetch(ctx context.Context, parameters url.Values) (catalog.Batch, error) {
	address := *s.query
	address.RawQuery = parameters.Encode()
	body, err := s.get(ctx, &address)
	switch {
	case s.meansNoData(ctx, err), err == nil && len(bytes.TrimSpace(body)) == 0:
		return catalog.Batch{}, nil
	case err != nil:
		return catalog.Batch{}, err
	}
	b, err := format.Parse(body, format.Options{})
	if err == nil && len(b.Events) == 0 && len(b.Rejected) > 0 && b.Rejected[0].ID == "" {
		err = errors.New(b.Rejected[0].Reason) // such as an error message in JSON
	}
	if err != nil {
		return catalog.Batch{}, fmt.Errorf("%s: %w: %w", s.query.Host, errUnreadable, err)
	}
	return b, nil
}
