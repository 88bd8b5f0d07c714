package regions

import (
	"errors"
	"slices"
	"strconv"

	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/forecast/export"
	"github.com/labquake/streamd/wire"
)

// bytesPerCell is the most that a count of four digits takes in JSON, as in "0.000001234,".
const bytesPerCell = 12

// mapCells are the sizes of a map's cells, in degrees. The first that fits one message is used.
var mapCells = []float64{0.1, 0.2, 0.5, 1, 2, 5, 10}

// Map returns the answer to a request for a region's map, if this instance serves the region.
func (s *Service) Map(name string) (answer any, served bool) {
	if v := s.view(name); v != nil {
		return v.drawMap(), true
	}
	return nil, false
}

// drawMap holds up the issuer only while it copies the outlook.
func (i *issuer) drawMap() any {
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
	room := min(int(i.service.bus.Conn.MaxPayload()), 1<<20) - 1024
	for _, f.Cell = range mapCells {
		if g, err := f.Grid(); err == nil && g.Rows*(g.Columns*bytesPerCell+2) <= room {
			break
		}
	}
	m, err := f.Map()
	if err != nil {
		return wire.Refusal(wire.CodeNotFound, err)
	}
	answer := wire.Map{
		Ack: wire.Ack{OK: true}, Region: i.name, Model: p.Model, Time: p.Time, Magnitude: p.Magnitude, HorizonDays: p.HorizonDays,
		South: m.South, West: m.West, CellDegrees: m.Step, Rows: m.Rows, Columns: m.Columns,
	}
	for k, count := range m.Expected {
		answer.Expected += count
		m.Expected[k], _ = strconv.ParseFloat(strconv.FormatFloat(count, 'e', 3, 64), 64)
	}
	answer.Cells = slices.Collect(slices.Chunk(m.Expected, m.Columns))
	return answer
}
