package export_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/forecast/export"
)

var issued = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fiji is a square of 4 degrees across the antimeridian, with a hole of 1 degree: 15 square degrees in all.
func fiji() catalog.Region {
	var r catalog.Region
	must(0, json.Unmarshal([]byte(`{"mc":4,"polygon":{"type":"Polygon","coordinates":[
		[[178,-19],[-178,-19],[-178,-15],[178,-15]], [[-179.5,-16.5],[-178.5,-16.5],[-178.5,-15.5],[-179.5,-15.5]]]}}`), &r))
	return r
}

// afterM7 returns the forecast of an invented region an hour after an M7, which lies just west of the antimeridian.
func afterM7(area catalog.Region) *export.Forecast {
	var events []catalog.Event
	for k := range 60 {
		events = append(events, catalog.Event{Time: issued.AddDate(0, 0, 6*(k-61)), Latitude: -18.9 + float64(k%8)/2, Longitude: 178.1 + float64(k%5)/2, Depth: 12, Mag: 4.2})
	}
	for minutes, mag := range map[time.Duration]float64{60: 7, 30: 5.5, 20: 4.96, 10: 4.4} {
		events = append(events, catalog.Event{Time: issued.Add(-minutes * time.Minute), Latitude: -17.63, Longitude: 179.87, Depth: 12, Mag: mag})
	}
	catalog.Sort(events)
	region := forecast.NewRegion(must(forecast.NewModel(must(forecast.GenericModel("invented", area, 5, 15)))))
	must(0, region.Apply(catalog.Batch{Events: events, Heartbeat: issued}, issued, nil))
	f := export.New(region)
	f.Received = events
	return f
}

func write(t *testing.T, f *export.Forecast, format string) string {
	t.Helper()
	var text strings.Builder
	if err := f.Write(t.Context(), &text, format); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestPyCSEPLoadsBothFormatsAndRunsItsTests(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Python")
	}
	python, dir := testenv.Python(t, "csep"), t.TempDir()
	f := afterM7(fiji())
	f.Cell, f.Magnitude, f.Simulations = 0.25, 4.5, 400
	count := f.Outlook.Count(f.Magnitude, f.Days)
	save := func(name, text string) string {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	observed := func(name string, events int, longitude float64) string {
		line := fmt.Sprintf("%g,-17.7,4.6,2024-01-02T00:00:00.0,10,0,\n", longitude)
		return save(name, "lon,lat,mag,time_string,depth,catalog_id,event_id\n"+strings.Repeat(line, events))
	}
	command := exec.CommandContext(t.Context(), python, "testdata/csep_tests.py",
		save("grid.dat", write(t, f, "csep-grid")), save("catalogs.csv", write(t, f, "csep-catalogs")),
		observed("as-many.csv", int(count.Expected), 179.9), observed("one-near.csv", 1, 179.9), observed("far-and-many.csv", 50*int(count.Expected), -178.6))
	var log strings.Builder
	command.Stderr = &log
	text, err := command.Output()
	var got struct {
		Cells, Catalogs int
		LeastMagnitude  float64 `json:"least_magnitude"`
		GridEvents      float64 `json:"grid_events"`
		CatalogsEvents  float64 `json:"catalogs_events"`
		MisplacedShare  float64 `json:"misplaced_share"`
		Tests           []map[string]float64
	}
	if err := errors.Join(err, json.Unmarshal(text, &got)); err != nil {
		t.Fatalf("%v\n%s%s", err, text, &log)
	}
	t.Logf("%g events are expected, and pyCSEP gives %s", count.Expected, text)
	if got.Cells != 15*16 || got.LeastMagnitude != 4.5 || got.Catalogs != 400 || math.Abs(got.GridEvents/count.Expected-1) > 1e-5 {
		t.Error("pyCSEP reads another grid, or another number of catalogues")
	}
	if math.Abs(got.CatalogsEvents/count.Expected-1) > 0.35 || got.MisplacedShare > 0.35 {
		t.Error("the simulated catalogues do not agree with the grid")
	}
	for _, format := range []string{"grid", "catalogs"} {
		number, spatial := format+"_number", format+"_spatial"
		if got.Tests[0][number] < 0.05 || got.Tests[1][spatial] < 0.5 || got.Tests[2][number] > 0.025 || got.Tests[2][spatial] > 0.1 {
			t.Errorf("the tests of the %s must pass what is forecast, and reject what is not", format)
		}
	}
}

func TestGeoJSONCoversTheAreaAndPeaksAtTheMainshock(t *testing.T) {
	f := afterM7(fiji())
	f.Cell = 0.5
	text := write(t, f, "geojson")
	var cells struct {
		Features []struct {
			Properties struct{ Expected float64 }
			Geometry   struct{ Coordinates [1][5][2]float64 }
		}
	}
	var covered catalog.Polygon
	if err := errors.Join(json.Unmarshal([]byte(text), &cells), json.Unmarshal([]byte(text), &covered)); err != nil {
		t.Fatal(err)
	}
	var sum, most float64
	var peak [2]float64
	for _, cell := range cells.Features {
		ring := cell.Geometry.Coordinates[0]
		if sum += cell.Properties.Expected; cell.Properties.Expected > most {
			most, peak = cell.Properties.Expected, ring[0]
		}
		if ring[0][0] < -180 || ring[2][0] > 180 || ring[1][0]-ring[0][0] != 0.5 || ring[0] != ring[4] {
			t.Errorf("a cell is %v", ring)
		}
	}
	if len(cells.Features) != 60 || covered.Contains(-16, -179) || peak != [2]float64{179.5, -18} || math.Abs(sum/f.Outlook.Expected(5, 15)-1) > 1e-5 {
		t.Errorf("%d cells hold %g events, and most are at %v", len(cells.Features), sum, peak)
	}
}

// The keys and labels are those of USGS_AftershockForecast.java.
func TestAftershockForecastHasTheFormOfTheUSGS(t *testing.T) {
	type bin map[string]float64
	var got struct {
		CreationTime, ExpireTime, NextForecastTime  int64
		AdvisoryTimeFrame, Template, InjectableText string
		Observations                                []bin
		Model                                       struct {
			Name, Reference string
			Parameters      bin
		}
		Forecast []struct {
			TimeStart, TimeEnd int64
			Label              string
			Bins               []bin
			AboveMainshockMag  bin
		}
	}
	decoder := json.NewDecoder(strings.NewReader(write(t, afterM7(fiji()), "oaf")))
	decoder.DisallowUnknownFields()
	must(0, decoder.Decode(&got))
	if got.Template != "Mainshock" || got.CreationTime != 1704067200000 || got.ExpireTime != got.CreationTime+365*86400000 || !strings.Contains(got.InjectableText, "not a public warning") {
		t.Errorf("got %+v", got)
	}
	if counts := fmt.Sprint(got.Observations); counts != "[map[count:3 magnitude:3] map[count:3 magnitude:4] map[count:2 magnitude:5] map[count:0 magnitude:6] map[count:0 magnitude:7]]" {
		t.Errorf("the observations are %s", counts)
	}
	for i, label := range []string{"1 Day", "1 Week", "1 Month", "1 Year"} {
		period := got.Forecast[i]
		if period.Label != label || period.AboveMainshockMag["magnitude"] != 7 || math.Abs(period.AboveMainshockMag["probability"]-period.Bins[4]["probability"]) > 1e-9 {
			t.Errorf("period %d is %+v", i, period)
		}
		for j, b := range period.Bins {
			inOrder := b["p95minimum"] <= b["median"] && b["median"] <= b["p95maximum"] && (b["median"] > 0) == (b["probability"] > 0.5) &&
				b["probability"] <= period.Bins[max(j-1, 0)]["probability"] && b["probability"] >= got.Forecast[max(i-1, 0)].Bins[j]["probability"]
			if len(b) != 5 || b["magnitude"] != float64(3+j) || !inOrder {
				t.Errorf("%s: bin %d is %v", label, j, b)
			}
		}
	}
}

func TestWhatCannotBeMappedIsRefused(t *testing.T) {
	placeless := afterM7(catalog.Region{Mc: 4})
	for _, format := range []string{"csep-grid", "csep-catalogs", "geojson"} {
		if err := placeless.Write(t.Context(), io.Discard, format); !errors.Is(err, etas.ErrNoPlaces) {
			t.Errorf("%s without an area: got %v", format, err)
		}
	}
	if text := write(t, placeless, "summary"); !strings.Contains(text, "M7.0 at 2023-12-31T23:00:00Z") {
		t.Errorf("the summary is:\n%s", text)
	}
	f := afterM7(fiji())
	for _, f.Cell = range []float64{0, -1, math.NaN(), 0.001, 0.7, 200} {
		if _, err := f.Map(); !errors.Is(err, export.ErrCell) {
			t.Errorf("cells of %g degrees: got %v", f.Cell, err)
		}
	}
}
