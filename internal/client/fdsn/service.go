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
	geoJSON   dialect = iota // USGS's: other ids, times of update, and deletions
	typedText                // small, but of use only if it has the EventType column
	quakeML                  // the one format that the specification requires
	anyText
)

var dialectParameters = [...]url.Values{
	geoJSON:   {"format": {"geojson"}, "includedeleted": {"true"}},
	typedText: {"format": {"text"}},
	quakeML:   {},
	anyText:   {"format": {"text"}},
}

var (
	errTooMany    = errors.New("more events than the service gives at once")
	errNoTypes    = errors.New("the text format has no event types")
	errUnreadable = errors.New("the reply is not a catalogue")
)

// service asks one FDSN service about one region.
type service struct {
	query      *url.URL
	selections []url.Values

	dialect   dialect
	proven    bool // the dialect has given events
	noUpdates bool // the service refuses updatedafter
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
	// An event on the edge of two parts comes in both.
	slices.SortStableFunc(all.Events, catalog.Compare)
	all.Events = slices.CompactFunc(all.Events, func(a, b catalog.Event) bool {
		return catalog.Compare(a, b) == 0 && a.Updated.Equal(b.Updated)
	})
	return all, nil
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
		s.proven = s.proven || len(b.Events) > 0

		refused := isBadRequest(err) && r.updatedAfter.IsZero() || errors.Is(err, errUnreadable) && !s.proven
		switch {
		case !refused && !errors.Is(err, errNoTypes):
			return b, err
		case s.dialect == anyText: // so the dialect was not the trouble
			s.dialect, s.proven = geoJSON, false
			return b, fmt.Errorf("%w: %w", ErrRefused, err)
		}
		s.dialect, s.proven = s.dialect+1, false
	}
}

func (s *service) fetch(ctx context.Context, parameters url.Values) (catalog.Batch, error) {
	address := *s.query
	address.RawQuery = parameters.Encode()
	body, err := s.get(ctx, &address)
	switch {
	case s.meansNoData(ctx, err), err == nil && len(bytes.TrimSpace(body)) == 0:
		return catalog.Batch{}, nil
	case err != nil:
		return catalog.Batch{}, err
	case s.dialect == typedText && lacksTypes(body):
		return catalog.Batch{}, errNoTypes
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
