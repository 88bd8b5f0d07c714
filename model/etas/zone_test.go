package etas

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestAForecastFollowsARuptureThatRanOneWay(t *testing.T) {
	const aftershocks, catalogues, days = 40, 500, 7
	events := []Event{{Mag: 7.8, Latitude: 32, Longitude: 180.5}}
	for i := 1.0; i <= aftershocks; i++ { // over 110 km to the north
		events = append(events, Event{Day: i / aftershocks, Mag: 5 + 0.1*float64(int(i)%8), Latitude: 32 + float64(int(i)*17%aftershocks)/aftershocks, Longitude: 180.5})
	}
	o := follow(newProcess(t, Generic(5), testArea), events).Outlook(1)
	cells, err := o.Map(Grid{South: 30, West: 178, Step: 0.1, Rows: 40, Columns: 50}, 5, days)
	var drawnNorth, drawn float64
	err = errors.Join(err, o.Simulate(t.Context(), 5, days, catalogues, 1, func(_ int, events []Event) error {
		for _, e := range events {
			if drawn++; e.Latitude >= 32 {
				drawnNorth++
			}
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	north := floats.Sum(cells[len(cells)/2:]) / floats.Sum(cells)
	if north < 0.8 {
		t.Errorf("%.2f of the map lies north of the epicentre, where all the aftershocks were", north)
	}
	near(t, "the share drawn in the north", drawnNorth/drawn, north, 0.05)
	near(t, "the count drawn", drawn/catalogues, o.Expected(5, days), 0.15)
}
