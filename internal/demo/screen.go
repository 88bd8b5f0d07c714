package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/wire"
)

const (
	barCells   = 16
	barSeconds = 16.0
)

// screen prints the newest prediction of each rig and of the region.
type screen struct {
	demo   *Demo
	rigs   []*rig
	region *region

	mu         sync.Mutex
	countdowns map[string]wire.RigPrediction
	failures   map[string][]time.Time // the last few, and the next
	forecast   wire.CatalogPrediction
}

func newScreen(d *Demo, rigs []*rig, region *region) (*screen, error) {
	s := &screen{
		demo: d, rigs: rigs, region: region,
		countdowns: map[string]wire.RigPrediction{}, failures: map[string][]time.Time{},
	}
	for _, r := range rigs {
		if err := follow(s, d.Subjects.Predictions(wire.Rig, r.name), func(p wire.RigPrediction) { s.countdowns[r.name] = p }); err != nil {
			return nil, err
		}
		if err := follow(s, d.Subjects.Truth(wire.Rig, r.name), func(t wire.Truth) { s.noteFailure(r.name, t.Next) }); err != nil {
			return nil, err
		}
	}
	return s, follow(s, d.Subjects.Predictions(wire.Catalog, Region), func(p wire.CatalogPrediction) { s.forecast = p })
}

func follow[T any](s *screen, subject string, take func(T)) error {
	_, err := s.demo.Conn.Subscribe(subject, func(msg *nats.Msg) {
		var message T
		if json.Unmarshal(msg.Data, &message) == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			take(message)
		}
	})
	return err
}

// noteFailure keeps the failure before too: predictions trail the simulator.
func (s *screen) noteFailure(rig string, at time.Time) {
	if known := s.failures[rig]; !slices.ContainsFunc(known, at.Equal) {
		s.failures[rig] = append(known[max(0, len(known)-1):], at)
	}
}

func (s *screen) show(ctx context.Context) error {
	interval := time.Second
	if s.demo.Redraw {
		interval = 100 * time.Millisecond
	}
	for drawn := 0; sleep(ctx, interval) == nil; {
		lines := s.lines()
		text := strings.Join(lines, "\n") + "\n\n"
		if s.demo.Redraw {
			text, drawn = overwrite(drawn, lines), len(lines)
		}
		if _, err := io.WriteString(s.demo.Out, text); err != nil {
			return err
		}
	}
	return nil
}

// overwrite returns the text that replaces the last lines of a terminal. Wrapping is
// off meanwhile, or a narrow terminal would have more lines than were counted.
func overwrite(drawn int, lines []string) string {
	const up, eraseRest, wrapOff, wrapOn = "\x1b[A", "\x1b[K", "\x1b[?7l", "\x1b[?7h"
	return "\r" + strings.Repeat(up, drawn) + wrapOff + strings.Join(lines, eraseRest+"\n") + eraseRest + "\n" + wrapOn
}

func (s *screen) lines() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for _, r := range s.rigs {
		lines = append(lines, fmt.Sprintf("%-16s %s", r.name, countdownText(s.countdowns[r.name], s.failures[r.name])))
	}
	return append(lines, fmt.Sprintf("%-16s %s", Region, forecastText(&s.forecast, s.region.next(s.forecast.Time))))
}

func countdownText(p wire.RigPrediction, failures []time.Time) string {
	next := slices.IndexFunc(failures, p.Time.Before)
	if p.TTF == nil || next < 0 {
		return waitingText(p.Envelope)
	}
	filled := int(math.Ceil(min(*p.TTF/barSeconds, 1) * barCells))
	return fmt.Sprintf("fails in %4.1f s (%4.1f to %4.1f)  truth %4.1f s  %s  %s",
		*p.TTF, wire.Value(p.TTFLow), wire.Value(p.TTFHigh), failures[next].Sub(p.Time).Seconds(),
		strings.Repeat("█", filled)+strings.Repeat("·", barCells-filled), basisText(p.Grounds))
}

func basisText(g wire.Grounds) string {
	if g.Cycles == 0 {
		return g.Basis
	}
	return fmt.Sprintf("%s, cycle %d", g.Basis, g.Cycles)
}

func forecastText(p *wire.CatalogPrediction, next time.Time) string {
	if p.Probability == nil {
		return waitingText(p.Envelope)
	}
	truth := "no"
	if !next.IsZero() && catalog.Days(next)-catalog.Days(p.Time) <= p.HorizonDays {
		truth = "yes"
	}
	return fmt.Sprintf("M%g+ in %g days %2.0f%% (usual %2.0f%%)  truth %-6s  %s",
		p.Magnitude, p.HorizonDays, 100**p.Probability, 100*wire.Value(p.BaseRate), truth, p.Time.Format(time.DateOnly))
}

func waitingText(e wire.Envelope) string {
	if e.Status == wire.OK {
		return "starting"
	}
	return e.Status.String()
}
