package format_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
)

// Every spelling below is of these two made-up events.
const (
	plain = `{"time":"2010-02-03T06:34:11.5Z","latitude":-36.125,"longitude":-72.9,"depth":23,"mag":4.8}
{"time":"2010-02-27T18:00:00Z","latitude":1.5,"longitude":2,"depth":0,"mag":0}
`
	header = "time,latitude,longitude,depth,mag\n"
	row1   = "2010-02-03T06:34:11.5Z,-36.125,-72.9,23,4.8\n"
	row2   = "2010-02-27T18:00:00Z,1.5,2,0,0\n"
	table  = header + row1 + row2
)

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func withTimes(names, first, second string) string {
	return replace(table, "time", names, "2010-02-03T06:34:11.5Z", first, "2010-02-27T18:00:00Z", second)
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

const quakeML = `<?xml version="1.0" encoding="ISO-8859-1"?>
<q:quakeml xmlns:q="http://quakeml.org/xmlns/quakeml/1.2" xmlns="http://quakeml.org/xmlns/bed/1.2"><eventParameters>
<event><description><text>Concepci` + "\xf3" + `n</text><type>region name</type></description>
<preferredOriginID> o2 </preferredOriginID><preferredMagnitudeID>m2</preferredMagnitudeID>
<origin publicID="o1"><time><value>2001-01-01T00:00:00Z</value></time></origin>
<origin publicID="o2"><time><value>2010-02-03T06:34:11.5</value></time><latitude><value>-36.125</value></latitude>
<longitude><value>-72.9</value></longitude><depth><value>23000</value></depth></origin>
<magnitude publicID="m1"><mag><value>7</value></mag></magnitude><magnitude publicID="m2"><mag><value>4.8</value></mag><type>mb</type></magnitude></event>
<event><origin><time><value>2010-02-27T18:00:00Z</value></time><latitude><value>1.5</value></latitude>
<longitude><value>2</value></longitude><depth><value>0</value></depth></origin><magnitude><mag><value>0</value></mag></magnitude></event>
</eventParameters></q:quakeml>`

var spellings = map[string]string{
	"table":            table,
	"gzip":             gzipped(table),
	"byte-order mark":  "\ufeff" + table,
	"UTF-16":           utf16(replace(table, ",", "\t")),
	"CRLF":             replace(table, "\n", "\r\n"),
	"CR":               replace(table, "\n", "\r"),
	"decimal commas":   replace(table, ",", ";", ".", ","),
	"quoted commas":    `"` + strings.TrimSuffix(replace(table, ",", `","`, ".", ",", "\n", "\"\n\""), `"`),
	"title and blanks": "Events by time and magnitude\nExported 2024-01-01\n\n" + header + "UTC,deg,deg,km,\n" + row1 + ",,,,\n \n" + row2,
	"files joined":     header + row1 + header + row2,
	"headings":         replace(table, header, "Origin Time (UTC), LAT , Long,Depth [km],Magnitude\n"),
	"metres":           replace(table, "depth", "Depth (m)", ",23,", ",23000,"),
	"metres in units":  replace(table, header, header+"UTC,deg,deg,m,\n", ",23,", ",23000,"),
	"full width":       replace(table, "4.8", "４．８"),
	"hemispheres":      replace(table, "-36.125", "36.125°S", "-72.9", "72.9 W", "1.5,2", "1.5N,2E"),
	"free text":        replace(table, "time,", "place,time,", row1, "\"a, \"\"b\"\"\nc\","+row1, row2, "\"stray,"+row2),
	"offset":           withTimes("time", "2010-02-03 15:34:11.5+09:00", "2010-02-27T13:00:00-0500"),
	"zone in heading":  withTimes("Time (UTC+9)", "2010-02-03 15:34:11.5", "2010-02-28 03:00"),
	"day first":        withTimes("time", "03/02/2010 06:34:11.5", "27/02/2010 18:00"),
	"month first":      withTimes("time", "2/3/2010 6:34:11.5 AM", "2/27/2010 6:00 PM"),
	"date and time":    withTimes("date,time", "03.02.2010,06:34:11.5", "27 Feb 2010,17:59:60"),
	"packed columns":   withTimes("date,time", "20100203,63411.5", "20100227,180000"),
	"six columns":      withTimes("yyyy,MM,dd,hh,mm,ss", "2010,2,3,6,34,11.5", "2010,02,27,17,60,0"),
	"epoch seconds":    withTimes("time", "1265178851.5", "1267293600"),
	"epoch millis":     withTimes("timestamp", "1265178851500", "1267293600000"),
	"compact":          withTimes("time", "20100203063411.5", "20100227180000"),
	"ZMAP":             "-72.9 -36.125 2010.0911 2 3 4.8 23 6 34 11.5\n2 1.5 2010 2 27 0 0 18 0 0\n",
	"FDSN text": "#EventID | Time | Latitude | Longitude | Depth/km | MagType | Magnitude | EventLocationName\n" +
		"|2010-02-03T06:34:11.500|-36.125|-72.9|23|mb|4.8|A, B\n|2010-02-27T18:00:00|1.5|2|0||0|\n",
	"FDSN text with no header": "|2010-02-03T06:34:11.5|-36.125|-72.9|23|A|||||4.8||X\n|2010-02-27T18:00:00|1.5|2|0||||||0||Y\n",
	"SCEDC": "#YYY/MM/DD HH:mm:SS.ss GT MAG  M    LAT     LON     DEPTH Q\n2010/02/03 06:34:11.50  l 4.80 c   -36.125 -72.9   23.0 D\n" +
		"2010/02/27 17:60:00.00  l 0.00 l   1.5 2   0.0 A\n\n### Number of events: 2\n",
	"JSON lines":             plain,
	"JSON array":             "[\n" + strings.Replace(plain, "\n", ",\n", 1) + "]",
	"JSON from Python":       replace(plain, `{`, `{"a":NaN,"b":[-Infinity, Infinity],"type": NaN,`),
	"JSON with spare commas": replace(plain, "}", ",},", "4.8", "+.48e1", "23", "23."),
	"JSON as text":           replace(plain, "4.8", `"4.8"`, "latitude", "Lat"),
	"JSON in a batch":        `{"events":[` + strings.Replace(plain, "\n", ",", 1) + `],"count":2}`,
	"GeoJSON": `{"type":"FeatureCollection","metadata":{"status":200},"features":[
		{"type":"Feature","properties":{"mag":4.8,"time":1265178851500,"tz":null},"geometry":{"type":"Point","coordinates":[-72.9,-36.125,23]}},
		{"geometry":{"coordinates":[2,1.5,0]},"properties":{"time":1267293600000,"mag":0},"type":"Feature"}],"bbox":[1,2]}`,
	"EMSC": `{"action":"create","data":{"geometry":{"coordinates":[-72.9,-36.125,-23]},"properties":{"time":"2010-02-03T06:34:11.5Z","mag":4.8,"flynn_region":"X"}}}
		{"action":"update","data":{"geometry":{"coordinates":[2,1.5,-0.0]},"properties":{"time":"2010-02-27T18:00:00Z","mag":0,"depth":0}}}`,
	"QuakeML": quakeML,
	"QuakeML-RT": `<q:quakeml xmlns="http://quakeml.org/xmlns/bed-rt/1.2" xmlns:q="http://quakeml.org/xmlns/quakeml-rt/1.2"><eventParameters>
<magnitude publicID="m1"><mag><value>7</value></mag></magnitude><magnitude publicID="m2"><mag><value>4.8</value></mag></magnitude>
<event><magnitudeReference>m1</magnitudeReference><preferredOriginID>o1</preferredOriginID><preferredMagnitudeID>m2</preferredMagnitudeID></event>
<event><originReference>o2</originReference><magnitudeReference>m3</magnitudeReference></event>
<origin publicID="o1"><time><value>2010-02-03T06:34:11.5Z</value></time><latitude><value>-36.125</value></latitude>
<longitude><value>-72.9</value></longitude><depth><value>23000</value></depth></origin>
<origin publicID="o2"><time><value>2010-02-27T18:00:00Z</value></time><latitude><value>1.5</value></latitude>
<longitude><value>2</value></longitude><depth><value>0</value></depth></origin>
<magnitude publicID="m3"><mag><value>0</value></mag></magnitude></eventParameters></q:quakeml>`,
	"an id before the time":        "Event Time Lat Lon Depth Mag\n" + replace("7,"+row1+"8,"+row2, ",", " "),
	"heights":                      replace(table, ",23,", ",-23,"),
	"degrees, minutes and seconds": replace(table, "-36.125", `36°07'30"S`, "-72.9", "W72 54"),
	"a weekday":                    withTimes("time", "Wed 03 Feb 2010 06:34:11.5", "Saturday 27 February 2010 18:00"),
	"padded with spaces":           withTimes("time", "2010/ 2/ 3  6:34:11.5", "2010/ 2/27 18: 0: 0"),
}

func mustParse(t *testing.T, text string, o format.Options) catalog.Batch {
	t.Helper()
	b, err := format.Parse([]byte(text), o)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestEverySpellingGivesTheSameEvents(t *testing.T) {
	for name, text := range spellings {
		t.Run(name, func(t *testing.T) {
			b := mustParse(t, text, format.Options{})
			if got := string(format.Marshal(b)); got != plain || len(b.Rejected) > 0 {
				t.Errorf("got\n%s%v", got, b.Rejected)
			}
		})
	}
}

func TestOptions(t *testing.T) {
	tokyo := time.FixedZone("", 9*3600)
	for text, o := range map[string]format.Options{
		withTimes("time", "2010-02-03 15:34:11.5", "2010-02-27T18:00Z"):      {Zone: tokyo},
		withTimes("Time (JST)", "2010-02-03 15:34:11.5", "2010-02-28 03:00"): {Zone: tokyo},
		withTimes("time", "03/02/2010 06:34:11.5", "2010-02-27T18:00Z"):      {DateOrder: format.DayFirst},
		replace(table, "time", "Fecha UTC", "mag", "Magnitud"):               {Columns: map[string]string{"time": "fecha utc", "mag": "Magnitud"}},
		replace(plain, "mag", "size"):                                        {Columns: map[string]string{"mag": "size"}},
		replace(table, "mag", "Mw,ML", "4.8\n", "1,4.8\n", ",0\n", ",1,0\n"): {Columns: map[string]string{"mag": "ML"}},
	} {
		if got := string(format.Marshal(mustParse(t, text, o))); got != plain {
			t.Errorf("%s gives\n%s", text, got)
		}
	}
}

func TestWhatAnEventMaySay(t *testing.T) {
	const at = `"time":"2020-01-01T00:00:00Z"`
	for text, want := range map[string]string{
		`{"id":7,` + at + `,"mag":null}`:                                                      `{"id":"7",` + at + `}`,
		`{"id":"a\"é",` + at + `,"mag":NaN}`:                                                  `{"id":"a\"é",` + at + `}`,
		`{` + at + `,"mag":-1.6,"type":"qb"}`:                                                 `{` + at + `,"mag":-1.6,"type":"qb"}`,
		`{` + at + `,"mag":-9.99}`:                                                            `{` + at + `}`,
		`{"time":"2019-12-31T23:59:60Z"}`:                                                     `{` + at + `}`,
		`{"id":"a","deleted":true}`:                                                           `{"id":"a","deleted":true}`,
		`{"id":"a","properties":{"status":"deleted"},"geometry":null}`:                        `{"id":"a","deleted":true}`,
		`{"id":"a",` + at + `,"ids":",a,b,"}`:                                                 `{"id":"a",` + at + `,"ids":["b"]}`,
		`{"id":"a",` + at + `,"updated":1577836801000}`:                                       `{"id":"a",` + at + `,"updated":"2020-01-01T00:00:01Z"}`,
		`{"heartbeat":"2020-01-01T09:00:00+09:00"}`:                                           `{"heartbeat":"2020-01-01T00:00:00Z"}`,
		`{"properties":{"time":-1000,"ids":",a,"}}`:                                           `{"id":"a","time":"1969-12-31T23:59:59Z","ids":["a"]}`,
		`{"type":"feature","properties":{"time":1267293600,"type":"qb"}}`:                     `{"time":"2010-02-27T18:00:00Z","type":"qb"}`,
		"id,time,mag\n12.0,2020-01-01,1":                                                      `{"id":"12",` + at + `,"mag":1}`,
		"id,time,mag\n1.23E+11,2020-01-01,1":                                                  `{` + at + `,"mag":1}`,
		"year,mag\n2020.0,1":                                                                  `{` + at + `,"mag":1}`,
		`{"time":"2020-01-01T00:00:00Z","nst":12,"gap":40,"received":"2020-01-01T00:03:00Z"}`: `{` + at + `}`,
		`{"time":"2020-01-01T10:00:00Z","nst":12}`:                                            `{"time":"2020-01-01T10:00:00Z"}`,
		`{"evento":"sismo",` + at + `,"type":"mi"}`:                                           `{` + at + `,"type":"mi"}`,
		`{"properties":{"time":1577836800,"updated":1577836801,"ids":"a,b"}}`:                 `{"id":"a",` + at + `,"updated":"2020-01-01T00:00:01Z","ids":["b"]}`,
		"[]":   "",
		header: "",
	} {
		b := mustParse(t, text, format.Options{})
		if got := strings.TrimSpace(string(format.Marshal(b))); got != want || len(b.Rejected) > 0 {
			t.Errorf("%s gives %s %v, want %s", text, got, b.Rejected, want)
		}
	}
}

func TestOneBadRecordIsReportedAndTheRestKept(t *testing.T) {
	first, second, _ := strings.Cut(plain, "\n")
	inTable := func(bad string) string { return header + bad + "\n" + row1 + row2 }
	inLines := func(bad string) string { return first + "\n" + bad + "\n" + second }
	for text, want := range map[string]string{
		inTable("2010-01-01,1,2,3,big"):           `mag: "big" is not a number`,
		inTable("2010-02-30,1,2,3,4"):             "not a date and time that exists",
		inTable("2010-01-01,95,2,3,4"):            "latitude 95",
		inTable("2010-01-01,,2,3,4"):              "only one of latitude and longitude",
		inTable("2010-01-01,1,2,3,inf"):           "magnitude +Inf",
		inTable("2010-01-01,1,5,2,3,4"):           "6 fields",
		inTable("2010-01-01,1,2"):                 "3 fields",
		inTable("40212.5,1,2,3,4"):                "no clear unit",
		inTable("720301,1,2,3,4"):                 "two-digit years",
		inTable("2/27/10,1,2,3,4"):                "two-digit year",
		inLines(`{"id":"x","mag":4}`):             `event "x": the event has no origin time`,
		inLines(`{"time":"2010-01-01","mag":[]}`): "mag must be a single value",
		inLines(`{"time":"2010-01-01","ma`):       "bad JSON",
		inLines(`{"time":"2010-01-01",`):          "bad JSON",
		inLines(`42`):                             "must be a JSON object",
		inLines(`{"heartbeat":"soon"}`):           "heartbeat",
		inLines(`{"deleted":true}`):               "needs the event's id",
	} {
		b := mustParse(t, text, format.Options{})
		if got := fmt.Sprint(b.Rejected); string(format.Marshal(b)) != plain || !strings.HasPrefix(got, "[line 2: ") || !strings.Contains(got, want) {
			t.Errorf("%s\ngives %d events and %s, want %s", text, len(b.Events), got, want)
		}
	}
}

func TestInputThatCannotBeTrustedNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                    "empty",
		"// events\n" + plain: "remove what stands before the JSON",
		withTimes("date,klo", "2010-02-03,06:34", "2010-02-04,06:34"):                                "seems to hold the rest of the time",
		"date time lat lon rms depth mag\n2010-02-03 06:34 1 2 3 4\n":                                "does not fit the rows",
		"time,lat,lon,mag\n7,2010-02-03,1,2,3\n":                                                     "does not fit the rows",
		"date Num Stations mag place\n" + strings.Repeat("2010-02-03 12 3.1 7 NEAR THE COAST\n", 20): "whole number",
		withTimes("date,time", "2010-02-03,23651.5", "2010-02-27,68800"):                             "not hhmm or hhmmss",
		withTimes("date,time", "2010-02-03,6.57", "2010-02-27,18"):                                   "not hhmm or hhmmss",
		withTimes("date,time", "2010-02-03,6", "2010-02-27,18"):                                      "whole hours",
		"\xb9\xd6,\xb8\xd5\n2010-02-03,4\n":                                                          "save the file as UTF-8",
		"time,mag" + strings.Repeat(",a", 3000) + "\n2010-02-03,4" + strings.Repeat(",1", 3000):      "2000 columns",
		"hello":                                              "not a catalogue",
		"PK\x03\x04":                                         "not text",
		"<html><body>Error":                                  "<html> is not QuakeML",
		replace(table, "mag", "size"):                        "no mag column",
		replace(table, "longitude", "x"):                     "no longitude column",
		"time,Mw,ML\n2020-01-01,1,2":                         "are magnitudes",
		withTimes("time", "03/02/2010", "04/02/2010"):        "day first or month first",
		withTimes("time", "13/02/2010", "02/13/2010"):        "opposite order",
		withTimes("Time (JST)", "2010-02-03", "2010-02-04"):  "not in UTC",
		header + "JST,deg,deg,km,\n2010-02-03 06:34,1,2,3,4": "not in UTC",
		spellings["GeoJSON"][:280]:                           "line 3",
		quakeML[:len(quakeML)-30]:                            "bad XML",
		gzipped(table)[:60]:                                  "cut short",
		strings.Repeat("[", 100):                             "nested more than 32",
		"<quakeml>" + strings.Repeat("<a>", 100):             "nested more than 32",
		header + strings.Repeat("x", 2<<20):                  "line 2: longer than the limit",
		strings.Repeat("{}\n", 20000):                        "most records are bad",
	} {
		if _, err := format.Parse([]byte(text), format.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
	if _, err := format.Parse([]byte(table), format.Options{Columns: map[string]string{"depth": "z"}}); err == nil {
		t.Error("a mapped column that is not there is accepted")
	}
}

// Rows are read from a buffer that later ones overwrite.
func TestEventsOfALongTableKeepTheirText(t *testing.T) {
	const rows, start = 3000, 1_600_000_000
	text := []byte("id,ids,time,mag,type,magType,place\n")
	for i := range rows {
		text = fmt.Appendf(text, "a%[1]d,b%[1]d,%[2]d,3,t%[1]d,m%[1]d,\"two\nlines\"\n", i, start+i)
		text = fmt.Appendf(text, "c%[1]d,d%[1]d,%[2]d,3,t%[1]d,m%[1]d,one line\n", i, start+i)
	}
	events := mustParse(t, string(text), format.Options{}).Events
	if len(events) != 2*rows {
		t.Fatalf("got %d events", len(events))
	}
	for n, e := range events {
		want := fmt.Sprintf("%[1]c%[3]d [%[2]c%[3]d] t%[3]d m%[3]d %[4]d", "ac"[n%2], "bd"[n%2], n/2, start+n/2)
		if got := fmt.Sprintf("%s %v %s %s %d", e.ID, e.IDs, e.Type, e.MagType, e.Time.Unix()); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestUnpackedSizeIsLimited(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks 16 MiB")
	}
	bomb := gzipped("[" + strings.Repeat(" ", format.MaxMessageSize) + "]")
	if _, err := format.Parse([]byte(bomb), format.Options{}); !errors.Is(err, format.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestEqualRowsOfDaysAndMagnitudesAreDifferentEvents(t *testing.T) {
	store := catalog.NewStore(catalog.Region{})
	for _, text := range []string{"day,mag\n0,4\n1,5\n1,4\n1,4\n1,3\n", "day,mag\n1,3\n1,4\n1,4\n1,5\n0,4\n", "day,mag\n1,5\n1,4\n0,4\n1,4\n1,3\n"} {
		for _, e := range mustParse(t, text, format.Options{}).Events {
			store.Apply(e)
		}
		if got := fmt.Sprint(store.Mags()); got != "[4 5 4 4 3]" {
			t.Errorf("after %q: %s", text, got)
		}
	}
}

func TestReadingAccountsForEveryColumn(t *testing.T) {
	const text = "id,date,year,Lat (S),lon,depth,type,mag,Mw,place\n9,2010-02-03 06:34,2010,36,72,23000,ML,4.8,5,Sea\n9,2011-02-03 06:34,2011,36,72,9000,mb,4,,Sea,MS,5\n"
	_, reading, err := format.Read(strings.NewReader(text), format.Options{})
	want := `{table UTC (assumed) [{id id } {date date } {year left out other columns give the whole time} {Lat (S) latitude counted south or west} ` +
		`{lon longitude } {depth depth in metres, since its values run to thousands} {type magtype } {mag mag } ` +
		`{Mw left out the mag is taken from "mag"} {place left out not a name that is read}] ` +
		`[2 events share their ids with others that lie far away in time, and are taken as different events. ` +
		`Values after the last named column are left out, in 1 of the rows.]}`
	if got := fmt.Sprint(reading); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAJSONEventWithTwoMagnitudesNeedsAChoice(t *testing.T) {
	event := func(keys string) string { return `{"time":"2020-01-01T00:00:00Z",` + keys + "}\n" }
	for _, keys := range []string{`"mw":5,"ml":4,"mag":6`, `"ml":null,"mw":6`, `"ml":"NA","mw":6`, `"mw":6,"ml":"-.-"`, `"mw":6,"ml":6`} {
		if got := mustParse(t, event(keys), format.Options{}).Events[0].Mag; got != 6 {
			t.Errorf("%s gives M%g", keys, got)
		}
	}

	text := event(`"ml":3`) + event(`"ml":5.4,"Mw":6`)
	_, err := format.Parse([]byte(text), format.Options{})
	if doubt, ok := errors.AsType[*format.ColumnError](err); !ok || doubt.Choice != "mag=ml" || !strings.Contains(err.Error(), `line 2: both "ml" and "Mw"`) {
		t.Fatalf("got %v", err)
	}
	for choice, want := range map[string]float64{"ml": 5.4, "mw": 6} {
		b := mustParse(t, text, format.Options{Columns: map[string]string{"mag": choice}})
		if b.Events[0].Mag != 3 || b.Events[1].Mag != want {
			t.Errorf("mag=%s gives %+v", choice, b.Events)
		}
	}
	_, reading, err := format.Read(strings.NewReader(text), format.Options{Columns: map[string]string{"mag": "mw"}})
	if got := fmt.Sprint(reading.Columns); err != nil || got != `[{time time } {ml mag only where an event has no "Mw"} {Mw mag }]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestMagnitudeTypeIsKeptAsWritten(t *testing.T) {
	for _, text := range []string{spellings["FDSN text"], quakeML, replace(plain, `"mag"`, `"magType":"mb","mag"`), "time,type,mag\n2010-02-03,mb,4"} {
		if e := mustParse(t, text, format.Options{}).Events[0]; e.MagType != "mb" || e.Type != "" {
			t.Errorf("%.40q gives %+v", text, e)
		}
	}
}

func TestAFieldCanBeLeftUnread(t *testing.T) {
	const text = "date,mag,entered\n2010-02-03,4,2020-01-01 10:30\n"
	if _, err := format.Parse([]byte(text), format.Options{}); err == nil {
		t.Error("the unused times are not noticed")
	}
	if b := mustParse(t, text, format.Options{Columns: map[string]string{"time": ""}}); b.Events[0].Time.Year() != 2010 {
		t.Error(b.Events)
	}
}

func TestSniff(t *testing.T) {
	for name, text := range spellings {
		if name != "gzip" && name != "UTF-16" && name != "byte-order mark" && !format.Sniff([]byte(text)) {
			t.Errorf("%s is not seen to be a catalogue", name)
		}
	}
	for _, text := range []string{"", "acoustic_data,time_to_failure\n1,2\n", "time,m\n0,1\n", "1\n2\n", `{"time":1.5}`, "RIFF\x00\x01"} {
		if format.Sniff([]byte(text)) {
			t.Errorf("%q is taken for a catalogue", text)
		}
	}
}

// Fuzzing seldom finds a header that is known, so this draws tables from words that mean something.
func TestAnyMixOfKnownHeadingsAndCellsGivesValidEventsOrAnError(t *testing.T) {
	headings := strings.Split("id|time|date|year|month|day|doy|mjd|h|m|s|hour|min|sec|hhmm|lat|lat_min|lon|Lon (W)|depth|mag|ML|Mw|type|Event|ID|x||Time (JST)|tz", "|")
	cells := strings.Split("|-|0|1|7|12|59|2021|2021.5|0.25|-3.5|1720|63411.5|44256|1e300|20210301|2021-03-01|01/02/2021|2021-03-01 10:00|10:00|6:34:11|PM|JAN|S|3 km|ML|a b|34°5′N", "|")
	rapid.Check(t, func(t *rapid.T) {
		delimiter := rapid.SampledFrom([]string{",", " ", "|"}).Draw(t, "delimiter")
		header := append(rapid.SliceOfN(rapid.SampledFrom(headings), 1, 7).Draw(t, "header"), "mag")
		lines := []string{strings.Join(header, delimiter)}
		for _, row := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(cells), len(header)-1, len(header)+2), 0, 3).Draw(t, "rows") {
			lines = append(lines, strings.Join(row, delimiter))
		}
		text := strings.Join(lines, "\n")
		columns := rapid.MapOfN(rapid.SampledFrom([]string{"time", "date", "excel_day", "hour", "mag"}), rapid.SampledFrom([]string{"x", "time", "2", ""}), 0, 1)
		b, _, _ := format.Read(strings.NewReader(text), format.Options{Columns: columns.Draw(t, "columns")})
		if _, err := catalog.Load(catalog.Region{}, b.Events); err != nil {
			t.Fatal(err)
		}
	})
}

// fuzz checks that whatever is accepted is valid, and survives the plain form.
func fuzz(f *testing.F, starts func(first byte) bool) {
	for _, text := range spellings {
		if starts(text[0]) {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := format.Parse(data, format.Options{})
		if err != nil || len(b.Events) == 0 {
			return
		}
		for _, e := range b.Events {
			if err := e.Validate(); err != nil {
				t.Fatal(err)
			}
		}
		again, err := format.Parse(format.Marshal(b), format.Options{})
		if err != nil || len(again.Events) != len(b.Events) {
			t.Fatalf("%s reads back as %d events, %v %v", format.Marshal(b), len(again.Events), again.Rejected, err)
		}
	})
}

func FuzzJSON(f *testing.F)    { fuzz(f, func(b byte) bool { return b == '{' || b == '[' }) }
func FuzzQuakeML(f *testing.F) { fuzz(f, func(b byte) bool { return b == '<' }) }
func FuzzTable(f *testing.F) {
	fuzz(f, func(b byte) bool { return !strings.ContainsRune("{[<", rune(b)) })
}

func BenchmarkParse(b *testing.B) {
	const events = 20_000
	start, end := strings.Index(quakeML, "<event>"), strings.Index(quakeML, "</eventParameters>")
	for name, text := range map[string]string{
		"table":   header + strings.Repeat(row1+row2, events/2),
		"ZMAP":    strings.Repeat(spellings["ZMAP"], events/2),
		"JSON":    strings.Repeat(plain, events/2),
		"QuakeML": quakeML[:start] + strings.Repeat(quakeML[start:end], events/2) + quakeML[end:],
	} {
		b.Run(name, func(b *testing.B) {
			data := []byte(text)
			for b.Loop() {
				if _, err := format.Parse(data, format.Options{}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/events, "ns/event")
		})
	}
}

func BenchmarkParseOneEvent(b *testing.B) {
	data := []byte(`{"id":"a1","time":"2010-02-27T06:34:11Z","latitude":-36.1,"longitude":-72.9,"depth":23,"mag":8.8}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := format.Parse(data, format.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func ExampleParse() {
	batch, err := format.Parse([]byte("Date;Time;Lat;Lon;Mag\n27.02.2010;06:34:11;-36,1;-72,9;8,8\n28.02.2010;;;;big\n"), format.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s%s\n", format.Marshal(batch), batch.Rejected[0])
	// Output:
	// {"time":"2010-02-27T06:34:11Z","latitude":-36.1,"longitude":-72.9,"mag":8.8}
	// line 3: mag: "big" is not a number
}
