package catalog_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"

	"github.com/labquake/streamd/catalog"
)

// The same square across the antimeridian, with a hole, as people write it.
var fijiSquares = map[string]string{
	"jumping":    `{"type":"Polygon","coordinates":[[[175,-20],[-175,-20],[-175,-10],[175,-10],[175,-20]],[[-178,-16],[-176,-16],[-176,-14],[-178,-14],[-178,-16]]]}`,
	"running on": `{"type":"Feature","geometry":{"type":"Polygon","coordinates":[[[185,-20,0],[175,-20,0],[175,-10,0],[185,-10,0]],[[182,-16],[184,-16],[184,-14],[182,-14]]]}}`,
	"cut in two": `{"type":"FeatureCollection","features":[{"type":"Feature","geometry":{"type":"MultiPolygon","coordinates":[
		[[[175,-20],[180,-20],[180,-10],[175,-10],[175,-20]]],
		[[[-180,-20],[-175,-20],[-175,-10],[-180,-10],[-180,-20]],[[-178,-16],[-176,-16],[-176,-14],[-178,-14],[-178,-16]]]]}}]}`,
}

func TestAPolygonAcrossTheAntimeridianIsTheSameHoweverItIsWritten(t *testing.T) {
	outline, hole := catalog.Box{South: -20, North: -10, West: 175, East: 185}, catalog.Box{South: -16, North: -14, West: 182, East: 184}
	for name, text := range fijiSquares {
		var read, stored catalog.Region
		if err := json.Unmarshal([]byte(`{"polygon":`+text+`}`), &read); err != nil {
			t.Fatal(name, err)
		}
		saved, _ := json.Marshal(read)
		if err := json.Unmarshal(saved, &stored); err != nil || stored.Bounds() != outline {
			t.Fatalf("%s: the bounds are %v (%v)", name, stored.Bounds(), err)
		}
		random := rand.New(rand.NewPCG(1, 2))
		for range 5000 {
			latitude, longitude := -22+14*random.Float64(), 172+16*random.Float64()-360*float64(random.IntN(2))
			if want := outline.Contains(latitude, longitude) && !hole.Contains(latitude, longitude); stored.ContainsPoint(latitude, longitude) != want {
				t.Fatalf("%s: %v, %v is inside: want %t", name, latitude, longitude, want)
			}
		}
		if !stored.ContainsPoint(-20, 175) || !stored.ContainsPoint(-12, -180) || stored.ContainsPoint(-15, 0) || stored.ContainsPoint(math.NaN(), math.NaN()) {
			t.Errorf("%s: wrong on an edge, far away or with no location", name)
		}
	}
}

func TestReadPolygonNamesWhatIsWrong(t *testing.T) {
	ring := func(points string) string { return `{"type":"Polygon","coordinates":[[` + points + `]]}` }
	for text, want := range map[string]string{
		"\ufeff" + ring("[0,0],[1,0],[1,1]"):                       "",
		ring("[-180,-60],[180,-60],[180,60],[-180,60]"):            "",
		ring("[35,-118],[36,-118],[36,-117]"):                      "swapped",
		ring("[0,0],[1,1],[2,2]"):                                  "no area",
		ring("[0,0],[null,1],[2,0]"):                               "null is not a number",
		ring("[0,0],[1],[2,2]"):                                    "not [longitude, latitude]",
		ring("[0,80],[120,80],[-120,80]"):                          "round the globe",
		ring(strings.Repeat("[0,0],[1,0],[1,1],", 7000) + "[0,0]"): "over 20000 points",
		`{"type":"Polygon","coordinates":[[0,0],[1,1]]}`:           "malformed",
		`{"type":"LineString","coordinates":[[0,0]]}`:              `"LineString"`,
		`{"type":"FeatureCollection","features":[]}`:               "no polygon",
		"-118 35\n": "not GeoJSON",
	} {
		path := filepath.Join(t.TempDir(), "area.geojson")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := catalog.ReadPolygon(path); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", text, err, want)
		}
	}
}

// A polygon that is read must survive being stored in a bundle, and lie within its bounds.
func FuzzPolygon(f *testing.F) {
	for _, text := range fijiSquares {
		f.Add(text, -15.0, 179.0)
	}
	f.Fuzz(func(t *testing.T, text string, latitude, longitude float64) {
		r := catalog.Region{Polygon: &catalog.Polygon{}}
		if r.Polygon.UnmarshalJSON([]byte(text)) != nil || math.Abs(longitude) > 360 {
			return
		}
		saved, _ := json.Marshal(r)
		if err := json.Unmarshal(saved, &r); err != nil {
			t.Fatal(err)
		}
		if r.ContainsPoint(latitude, longitude) && !r.Bounds().Contains(latitude, longitude) {
			t.Errorf("the point is outside the bounds %v", r.Bounds())
		}
	})
}

func TestDepthsAndMarginSelectEvents(t *testing.T) {
	r := catalog.Region{Box: &catalog.Box{South: -36, North: -32.5, West: -72.5, East: -70}, Depth: &catalog.Depths{Min: 0, Max: 70}}
	maule := catalog.Event{Time: time.Now(), Latitude: -36.122, Longitude: -72.898, Depth: 22.9, Mag: 8.8} // 38 km from the corner
	for margin, want := range map[float64]catalog.Exclusion{0: catalog.OutsideArea, 30: catalog.OutsideArea, 40: catalog.Included} {
		if r.MarginKm = margin; r.Exclude(&maule) != want {
			t.Errorf("with a margin of %g km, Maule is %s", margin, r.Exclude(&maule))
		}
	}
	r.MarginKm = 100
	for _, depth := range []float64{-1, 70.1, math.NaN()} {
		if maule.Depth = depth; r.Exclude(&maule) != catalog.OutsideDepths {
			t.Errorf("at a depth of %g km, the event is %s", depth, r.Exclude(&maule))
		}
	}
}

func TestBoxAroundTakesTheShortWayRound(t *testing.T) {
	for want, longitudes := range map[catalog.Box][]float64{
		{South: 9.9, North: 10.1, West: 178.9, East: 182.1}: {179, -178, 179.5},
		{South: 9.9, North: 10.1, West: -3.3, East: 4.3}:    {356.75, 4.25},
		{South: 9.9, North: 10.1, West: -71.3, East: -71.2}: {-71.27},
	} {
		var events []catalog.Event
		for _, longitude := range append(longitudes, math.NaN()) {
			events = append(events, catalog.Event{Time: time.Now(), Latitude: 10, Longitude: longitude, Mag: 5})
		}
		store, err := catalog.Load(catalog.Region{}, events)
		if err != nil {
			t.Fatal(err)
		}
		if got := catalog.BoxAround(store); *got != want {
			t.Errorf("%v: got %v, want %v", longitudes, *got, want)
		}
	}
}

func TestADetailedPolygonHoldsWhatOrbSaysItDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	jagged := func(points int, radius float64) (ring orb.Ring) {
		for i := range points {
			north, east := math.Sincos(2 * math.Pi * float64(i) / float64(points))
			r := radius * (1 + random.Float64())
			ring = append(ring, orb.Point{math.Round(100*r*east) / 100, math.Round(100*r*north) / 100})
		}
		return append(ring, ring[0])
	}
	want := orb.Polygon{jagged(500, 4), jagged(60, 1)}
	text, _ := json.Marshal(map[string]any{"type": "Polygon", "coordinates": want})
	var p catalog.Polygon
	if err := json.Unmarshal(text, &p); err != nil {
		t.Fatal(err)
	}
	points := slices.Concat(want...)
	for range 5000 {
		points = append(points, orb.Point{float64(random.IntN(1800)-900) / 100, float64(random.IntN(1800)-900) / 100})
	}
	for _, point := range points {
		if got := p.Contains(point.Lat(), point.Lon()); got != planar.PolygonContains(want, point) {
			t.Fatalf("at %v the answer is %t", point, got)
		}
	}
}
