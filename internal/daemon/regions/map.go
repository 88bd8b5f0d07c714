package regions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/forecast/export"
	"github.com/labquake/streamd/wire"
)

const (
	// bytesPerCell is the most that a count of four digits takes in JSON, as in "0.000001234,".
	bytesPerCell = 12
	// An outline has about outlinePoints points, of at most bytesPerPoint each.
	outlinePoints, bytesPerPoint = 2000, 21
	cachedMaps                   = 4
)

// mapCells are the sizes of a map's cells, in degrees. The first that fits one message is used.
var mapCells = []float64{0.1, 0.2, 0.5, 1, 2, 5, 10}

// Map returns the answer to a request for a region's map, if this instance serves the region.
func (s *Service) Map(name string, request wire.MapRequest) (answer any, served bool) {
	if v := s.view(name); v != nil {
		return v.maps.get(request), true
	}
	return nil, false
}

// mapCache draws each map of one forecast once, when it is first asked for.
type mapCache struct {
	draw func(wire.MapRequest) any

	mu      sync.Mutex
	answers map[string]any
}

func (c *mapCache) get(request wire.MapRequest) any {
	key := fmt.Sprint(wire.Value(request.Magnitude), request.HorizonDays, request.MaxCells)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers[key] == nil {
		if len(c.answers)%cachedMaps == 0 {
			c.answers = map[string]any{}
		}
		c.answers[key] = c.draw(request)
	}
	return c.answers[key]
}

// drawMap holds up the issuer only while it copies the outlook.
func (i *issuer) drawMap(request wire.MapRequest) any {
	var f *export.Forecast
	var p wire.CatalogPrediction
	i.read(func(r *forecast.Region) {
		if p = r.Forecast().Message(i.name); p.Status == wire.OK {
			f = export.New(r)
		}
	})
	if f == nil {
		return wire.Refusal(wire.CodeNotFound, errors.New("the region has no forecast yet: it "+p.Hint))
	}
	if f.Days = cmp.Or(request.HorizonDays, f.Days); request.Magnitude != nil {
		f.Magnitude = *request.Magnitude
	}
	region := f.Model.Region()
	if err := forecast.CheckQuestion(f.Magnitude, f.Days, region.Mc); err != nil {
		return wire.Refusal(wire.CodeBadRequest, err)
	}
	room := min(int(i.service.bus.Conn.MaxPayload()), 1<<20) - 1024
	for _, f.Cell = range mapCells {
		g, err := f.Grid()
		if err == nil && g.Rows*(g.Columns*bytesPerCell+2)+outlinePoints*bytesPerPoint <= room && (request.MaxCells == 0 || g.Rows*g.Columns <= request.MaxCells) {
			break
		}
	}
	m, err := f.Map()
	if err != nil {
		return wire.Refusal(wire.CodeNotFound, err)
	}
	total := f.Outlook.Count(f.Magnitude, f.Days)
	answer := wire.Map{
		Ack: wire.Ack{OK: true}, Region: i.name, Model: p.Model, Time: p.Time, Magnitude: f.Magnitude, HorizonDays: f.Days,
		Probability: total.Probability, MinMagnitude: region.Mc, Outline: region.Outline(m.West+float64(m.Columns)*m.Step/2, outlinePoints),
		South: m.South, West: m.West, CellDegrees: m.Step, Rows: m.Rows, Columns: m.Columns,
	}
	answer.ExpectedLow, answer.ExpectedHigh = total.Range()
	for k, count := range m.Expected {
		answer.Expected += count
		m.Expected[k], _ = strconv.ParseFloat(strconv.FormatFloat(count, 'e', 3, 64), 64)
	}
	answer.Cells = slices.Collect(slices.Chunk(m.Expected, m.Columns))
	return answer
}
