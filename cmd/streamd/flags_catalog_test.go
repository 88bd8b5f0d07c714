package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
)

var advisedFlag = regexp.MustCompile(`--columns \S+|--zone|--mc`)

// followAdvice does as a user would: it adds the flag that each error advises, until try succeeds.
// answers has what only the user knows: the zone, and the column for each NAME or NUMBER.
func followAdvice(t *testing.T, flags []string, answers string, try func(flags []string) error) (added string) {
	t.Helper()
	given, left := len(flags), strings.Fields(answers)
	answer := func(string) string {
		if len(left) == 0 {
			t.Fatalf("with %v, the advice leaves the user a question", flags)
		}
		next := left[0]
		left = left[1:]
		return next
	}
	for err := try(flags); err != nil; err = try(flags) {
		advice := advisedFlag.FindString(err.Error())
		if advice == "" || len(flags) > given+6 {
			t.Fatalf("with %v: %v", flags, err)
		}
		if advice == "--zone" || advice == "--mc" {
			advice += " NAME"
		}
		flags = append(flags, strings.Fields(regexp.MustCompile(`NAME|NUMBER`).ReplaceAllStringFunc(advice, answer))...)
	}
	return strings.Join(flags[given:], " ")
}

func TestAwkwardCataloguesGiveTheCleanFilesFeatures(t *testing.T) {
	type options struct{ flags, answers, advice string }
	special := map[string]options{
		"cat_date_only_flag.csv":     {flags: "--columns time=Fecha,mag=Magnitud", advice: "--columns date=Fecha,time=Hora"},
		"cat_date_only_unsorted.csv": {flags: "--mc 3.5 --window 20 --columns time=Tarih,mag=xM", advice: "--columns date=Tarih,time=Saat"},
		"cat_named_zone.csv":         {answers: "Asia/Shanghai", advice: "--zone Asia/Shanghai"},
		"cat_south_west_heading.csv": {flags: "--box=-36,-32.5,-72.5,-70"},
		"cat_excel_serial.csv":       {advice: "--columns excel_day=time"},
	}
	files, _ := filepath.Glob("testdata/catalogs/cat_*")
	if len(files) < 19 {
		t.Fatal(files)
	}
	for _, file := range files {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			var stdout string
			o := special[name]
			added := followAdvice(t, strings.Fields(o.flags), o.answers, func(flags []string) (err error) {
				stdout, _, err = streamd(t, append([]string{"features", "catalog", file, "--mc=3"}, flags...)...)
				return err
			})
			rows, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
			check(t, err)
			got := []string{added, strconv.Itoa(len(rows) - 1)}
			for _, column := range []string{"time", "t_days", "m_mean", "b_mle"} {
				got = append(got, rows[len(rows)-1][slices.Index(rows[0], column)])
			}
			want := []string{o.advice, "10", "2021-04-07T23:53:20Z", "31.6504976852", "3.36", "1.20637356084"}
			switch name {
			case "cat_date_only_unsorted.csv":
				got, want = got[:2], []string{o.advice, "60"}
			case "cat_hhmm.csv":
				got[3], want[2], want[3] = got[3][:5], "2021-04-07T23:53:00Z", "31.65"
			}
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

// layout is a way to write the events of cat_good.csv, moved to the south-west. In a row, {2006-01-02} is
// the time in UTC, {+9 15:04} that in Japan, and the other braces are as in fill. The values are invented.
type layout struct {
	top, row        string
	answers, advice string
}

var layouts = map[string]layout{
	"ISC": {
		top: "DATA_TYPE EVENT_CATALOGUE\nISC Bulletin\n--EVENT--|-----ORIGIN (PRIME HYPOCENTRE)-----|---MAGNITUDES---...\n" +
			"  EVENTID,TYPE,AUTHOR   ,DATE      ,TIME       ,LAT     ,LON      ,DEPTH,DEPFIX,AUTHOR   ,TYPE  ,MAG",
		row: "  6{n},  ke,ISC      ,{2006-01-02},{15:04:05.00},{lat},{lon},{depth},      ,ISC      ,mb    , {mag}{odd ,NEIC     ,MS    , 1.0,IDC      ,mb1   , 1.1}",
	},
	"ISC-GEM": {
		top: "#  date , lat , lon , smajax, sminax, strike, q , depth , unc , q , mw , unc , q , s , mo , fac , mo_auth , mpp , mpr , eventid",
		row: " {2006-01-02 15:04:05.00} , {lat} , {lon} , 9.1 , 7.2 , 40.0 , B , {depth} , 5.0 , A , {mag} , 0.20 , B , d , 1.20 , 18 , gcmt , 0.1 , 0.2 , 9{n}",
	},
	"ANSS, with blank cells": {
		top: "Date       Time             Lat       Lon  Depth   Mag Magt  Nst Gap  Clo  RMS  SRC   Event ID\n" + strings.Repeat("-", 94),
		row: "{2006/01/02 15:04:05.00}  {lat}   {lon} {depth 6}   {mag}   ML   63 {odd  34    6}{even         } 0.10 NCSN   2121{n}",
	},
	"Athens": {
		top: "      DATE         TIME     LAT.   LONG.  DEPTH    MAGNITUDE\n                   (GMT)    (N)    (E)    (km)       (Local)",
		row: " {2006 Jan _2   15 04 05.0} {lat} {lon}  {depth}         {mag}",
	},
	"Kandilli's list": {
		top: "Tarih      Saat      Enlem(N)  Boylam(E) Derinlik(km)  MD   ML   Mw    Yer                  Çözüm Niteliği\n" +
			"---------- --------  --------  -------   ----------    ------------    --------------       --------------",
		row:    "{2006.01.02 15:04:05}  {lat}   {lon}       {depth}      -.-  {mag}  -.-   AKDENIZ{odd -KAS (ANTALYA) ACIKLARI}        İlksel",
		advice: "--columns mag=ML",
	},
	"Kandilli's search": {
		top: "No    \tDeprem Kodu\tOlus tarihi\tOlus zamani\tEnlem\tBoylam\tDer(km)\txM\tMD\tML\tMw\tMs\tMb\tTip\tYer",
		row: "{n}\t{20060102150405}\t{2006.01.02}\t{15:04:05.00}\t{lat}\t{lon}\t{depth}\t{mag}\t0.0\t1.0\t\t0.0\t0.0\tKe\tEGE DENIZI",
	},
	"AFAD": {top: "Date,Longitude,Latitude,Depth,Rms,Type,Magnitude,Location,EventID", row: "{02/01/2006 15:04:05},{lon},{lat},{depth},0.4,ML,{mag},Ege,5{n}"},
	"Mexico": {
		top: "\"Catalogo de sismos\"\n\"Total: 60 eventos\"\n" +
			`"Fecha","Hora","Magnitud","Latitud","Longitud","Profundidad","Referencia de localizacion","Fecha UTC","Hora UTC","Estatus"`,
		row: `{+9 2006-01-02},{+9 15:04:05},{mag},{lat},{lon},{depth},"12 km al SUR de PINOTEPA, OAX",{2006-01-02},{15:04:05},revisado`,
	},
	"Spain": {
		top: "Evento;Fecha;Hora;Latitud;Longitud;Prof. (Km);Inten.;Mag.;Tipo Mag.;Localización",
		row: " es2021{n};  {02/01/2006};  {15:04:05};  {lat};  {lon};  {depth};   ;  {mag};  4;W MAR",
	},
	"Colombia": {top: "FECHA - HORA UTC,LATITUD (°),LONGITUD (°),PROF. (Km),MAGNITUD,TIPO MAGNITUD", row: "{2006-01-02 15:04:05},{lat},{lon},{depth},{mag},MLr_3"},
	"Chile":    {top: "Fecha Local,Fecha UTC,Latitud,Longitud,Profundidad,Magnitud", row: "{+9 2006-01-02 15:04:05},{2006-01-02 15:04:05},{lat},{lon},{depth} km,{mag} Mlv"},
	"Japan": {
		top: "地震の発生日,地震の発生時刻,震央地名,緯度,経度,深さ,Ｍ,最大震度", row: "{+9 2006/01/02},{+9 15:04:05.0},沖,{lat °′}S,{lon °′}W,{depth} km,{mag},震度１",
		answers: "Asia/Tokyo", advice: "--zone Asia/Tokyo",
	},
	"Taiwan": {
		top: "編號,地震時間,經度,緯度,規模,深度,最大震度,位置", row: "小區域有感地震,{+9 2006-01-02 15:04:05},{lon},{lat},{mag},{depth},2,海域",
		answers: "+09:00", advice: "--zone +09:00",
	},
	"China": {top: "序号,发震时刻,经度(°),纬度(°),震源深度(Km),震级(M),参考位置", row: "{n},{+9 2006-01-02 15:04:05},{lon},{lat},{depth},{mag},海域", answers: "+09:00", advice: "--zone +09:00"},
	"Philippines": {
		top: "Date - Time (Philippine Time),Latitude (ºN),Longitude (ºE),Depth (km),Mag,Location", row: "{+9 02 January 2006 - 03:04:05 PM},{lat},{lon},{depth},{mag},004 km N",
		answers: "+09:00", advice: "--zone +09:00",
	},
	"Indonesia":   {top: "tgl,ot,lat,lon,depth,mag,remark", row: "{2006/01/02},{15:04:05.000},{lat},{lon},{depth},{mag},Java"},
	"Netherlands": {top: "YYMMDD,TIME,LOCATION,LAT,LON,DEPTH,MAG,EVALMODE", row: "{20060102},{150405.00},Dorp,{lat},{lon},{depth},{mag},manual"},
	"EMSC": {
		top: "Date;Time UTC;Latitude;Longitude;Depth;Depth Type;Magnitude Type;Magnitude;Region Name;Last Update;Eqid;",
		row: "{2006-01-02};{15:04:05};{lat};{lon};{depth}; ;ML;{mag};SEA;2022-01-01 05:30;3{n};",
	},
	"SCEDC's service": {
		top: "#EventID  | Time | Latitude | Longtitude | Depth/km | Author | Catalog | ET | GT | MagType | Magnitude | MagAuthor | EventLocationName",
		row: "3{n} | {2006/01/02 15:04:05.0000} | {lat} | {lon} | {depth} | CI | SCEDC | eq | l | l | {mag} | CI | 3 km N of Town, CA",
	},

	"metres, unsaid":           {top: "time,lat,lon,depth,mag", row: "{2006-01-02T15:04:05},{lat},{lon},{metres},{mag}"},
	"units in names":           {top: "origin_time_utc,lat_deg_S,LonW,depth_error,depth_m,mag_type,mag_ML", row: "{2006-01-02T15:04:05},{-lat},{-lon},1,{metres},ML,{mag}"},
	"signed under west":        {top: "time,Lat (S),Lon (W),depth,mag", row: "{2006-01-02T15:04:05},{lat},{lon},{depth},{mag}"},
	"hemisphere columns":       {top: "time,lat,NS,lon,EW,depth,mag", row: "{2006-01-02T15:04:05},{-lat},S,{-lon},W,{depth},{mag}"},
	"minutes in columns":       {top: "time,lat_deg,lat_min,,lon_deg,lon_min,,depth,mag", row: "{2006-01-02T15:04:05},{lat ,},S,{lon ,},W,{depth},{mag}"},
	"a date at 00:00":          {top: "date,time,lat,lon,depth,mag", row: "{2006-01-02} 00:00:00,{15:04:05},{lat},{lon},{depth},{mag}"},
	"dots in the clock":        {top: "date,time,lat,lon,depth,mag", row: "{2006-01-02},{15.04.05},{lat},{lon},{depth},{mag}"},
	"hhmm and seconds":         {top: "date hrmn sec lat lon depth mag", row: "{20060102 1504 05.00} {lat} {lon} {depth} {mag}"},
	"letters":                  {top: "Y M D H M S ms lat lon dep M", row: "{2006 1 2 15 4 5} 0 {lat} {lon} {depth} {mag}"},
	"letters in another order": {top: "S,Lat,Month,M,Lon,Year,H,Depth,Day,Magnitude", row: "{5},{lat},{1,4},{lon},{2006,15},{depth},{2},{mag}"},
	"a column of AM and PM":    {top: "date,time,half,lat,lon,depth,mag", row: "{2006-01-02,3:04:05,PM},{lat},{lon},{depth},{mag}"},
	"AM and PM after a space":  {top: "date time lat lon depth mag", row: "{2006-01-02 3:04:05 PM} {lat} {lon} {depth} {mag}"},
	"names of months":          {top: "year,month,day,time,lat,lon,depth,mag", row: "{2006,Jan,2,15:04:05},{lat},{lon},{depth},{mag}"},
	"one heading, spaced time": {top: "Origin Time Lat Lon Focal Depth Mag Region", row: "{2006-01-02 15:04:05} {lat} {lon} {depth} {mag} OFF THE COAST"},
	"an offset in the heading": {top: "Date/Time (UTC+9),lat,lon,depth,mag", row: "{+9 2006-01-02 15:04:05},{lat},{lon},{depth},{mag}"},
	"a zone in the heading":    {top: "Time (Asia/Tokyo),lat,lon,depth,mag", row: "{+9 2006-01-02 15:04:05},{lat},{lon},{depth},{mag}"},
	"local, with offsets":      {top: "local_time,lat,lon,depth,mag", row: "{+9 2006-01-02T15:04:05Z07:00},{lat},{lon},{depth},{mag}"},
	"ids that start again":     {top: "id,time,lat,lon,depth,mag", row: "{2},{2006-01-02T15:04:05},{lat},{lon},{depth},{mag}"},
	"a spreadsheet's clock":    {top: "date,time,lat,lon,depth,mag", row: "{2006-01-02},{fraction},{lat},{lon},{depth},{mag}"},

	"an unknown abbreviation": {top: "Time (MYT),lat,lon,depth,mag", row: "{+9 2006-01-02 15:04:05},{lat},{lon},{depth},{mag}", answers: "+09:00", advice: "--zone +09:00"},
	"a zone in each cell":     {top: "time,lat,lon,depth,mag", row: "{+9 2006-01-02 15:04:05} JST,{lat},{lon},{depth},{mag}", answers: "+09:00", advice: "--zone +09:00"},
	"a column of zones":       {top: "time,timezone,lat,lon,depth,mag", row: "{+9 2006-01-02 15:04:05},JST,{lat},{lon},{depth},{mag}", answers: "+09:00", advice: "--zone +09:00"},
	"local JSON":              {row: `{"time_jst":"{+9 2006-01-02 15:04:05}","lat":{lat},"lon":{lon},"depth":{depth},"mag":{mag}}`, answers: "+09:00", advice: "--zone +09:00"},
	"a clock in JSON":         {row: `{"date":"{2006-01-02}","klo":"{15:04:05}","lat":{lat},"lon":{lon},"depth":{depth},"mag":{mag}}`, advice: "--columns time=klo"},
	"unknown names": {
		top: "Päivä,Kello,lat,x,depth,Koko", row: "{2006-01-02,15:04:05},{lat},{lon},{depth},{mag}",
		answers: "Koko x", advice: "--columns date=paiva,time=Kello,mag=Koko,longitude=x",
	},
	"an unknown date":   {top: "Dags,time,lat,lon,depth,mag", row: "{2006-01-02,15:04:05},{lat},{lon},{depth},{mag}", advice: "--columns date=Dags"},
	"an unknown clock":  {top: "date,Timi,lat,lon,depth,mag", row: "{2006-01-02,150405},{lat},{lon},{depth},{mag}", advice: "--columns time=Timi"},
	"unknown parts":     {top: "year,month,day,Std,Mnt,Sek,lat,lon,depth,mag", row: "{2006,1,2,15,4,5},{lat},{lon},{depth},{mag}", advice: "--columns hour=Std,minute=Mnt,second=Sek"},
	"unknown minutes":   {top: "year,month,day,hour,Mnt,Sek,lat,lon,depth,mag", row: "{2006,1,2,15,4,5},{lat},{lon},{depth},{mag}", advice: "--columns minute=Mnt,second=Sek"},
	"only a known year": {top: "year,a,b,c,e,f,lat,lon,depth,mag", row: "{2006,1,2,15,4,5},{lat},{lon},{depth},{mag}", advice: "--columns month=a,day=b,hour=c,minute=e,second=f"},
	"an unknown whole time": {
		top: "date,lat,lon,depth,mag,t0", row: "{2006-01-02},{lat},{lon},{depth},{mag},{2006-01-02T15:04:05}", advice: "--columns time=t0",
	},
	"days of the year": {top: "year,day,hour,min,sec,lat,lon,depth,mag", row: "{2006,002,15,4,5},{lat},{lon},{depth},{mag}", advice: "--columns day_of_year=day"},
	"days since 1970":  {top: "time,lat,lon,depth,mag", row: "{days 0},{lat},{lon},{depth},{mag}", advice: "--columns day=time"},
	"Julian days":      {top: "time,lat,lon,depth,mag", row: "{days 40587},{lat},{lon},{depth},{mag}", advice: "--columns mjd=time"},
	"MATLAB's days":    {top: "time,lat,lon,depth,mag", row: "{days 719529},{lat},{lon},{depth},{mag}", advice: "--columns datenum=time"},
	"a spreadsheet's days and a clock": {
		top: "date,time,lat,lon,depth,mag", row: "{whole days 25569},{15:04:05},{lat},{lon},{depth},{mag}", advice: "--columns excel_day=date",
	},
	"no header": {
		row: "{2006-01-02T15:04:05},{lat},{lon},{depth},{mag}", answers: "1 2 3 4 5", advice: "--columns time=1,latitude=2,longitude=3,depth=4,mag=5",
	},
}

var placeholder = regexp.MustCompile(`\{[^{}"]+\}`)

func fill(row string, n int, e catalog.Event) string {
	return placeholder.ReplaceAllStringFunc(row, func(braces string) string {
		inside := braces[1 : len(braces)-1]
		name, detail, _ := strings.Cut(inside, " ")
		number, _ := strconv.ParseFloat(detail[strings.LastIndex(detail, " ")+1:], 64)
		values := map[string]float64{"lat": e.Latitude, "lon": e.Longitude, "-lat": -e.Latitude, "-lon": -e.Longitude}
		if degrees, ok := values[name]; ok && detail != "" {
			whole, fraction := math.Modf(-degrees)
			return fmt.Sprintf(map[string]string{"°′": "%.0f°%05.2f′", ",": "%.0f,%.2f"}[detail], whole, 60*fraction)
		} else if ok {
			return fmt.Sprintf("%.3f", degrees)
		}
		text, ok := map[string]string{
			"n": fmt.Sprintf("%04d", n), "mag": fmt.Sprintf("%.1f", e.Mag),
			"depth": fmt.Sprintf("%*.1f", int(number), e.Depth), "metres": fmt.Sprintf("%.0f", 1000*e.Depth),
			"days": fmt.Sprintf("%.9f", catalog.Days(e.Time)+number), "whole": fmt.Sprintf("%.0f", math.Floor(catalog.Days(e.Time))+number),
			"fraction": fmt.Sprintf("%.8f", math.Mod(catalog.Days(e.Time), 1)),
			"odd":      strings.Repeat(detail, n%2), "even": strings.Repeat(detail, 1-n%2),
			"+9": e.Time.In(time.FixedZone("", 9*3600)).Format(detail),
		}[name]
		if !ok {
			return e.Time.Format(inside)
		}
		return text
	})
}

func TestEachLayoutIsReadRightOrWithTheFlagThatItsErrorAdvises(t *testing.T) {
	good, err := format.ReadFile("testdata/catalogs/cat_good.csv", format.Options{})
	check(t, err)
	for i := range good.Events {
		e := &good.Events[i]
		e.Latitude, e.Longitude = -e.Latitude, -e.Longitude
	}
	for name, l := range layouts {
		t.Run(name, func(t *testing.T) {
			lines := []string{l.top}
			for n, e := range good.Events {
				lines = append(lines, fill(l.row, n, e))
			}
			text := strings.Join(lines, "\n") + "\n"
			var got catalog.Batch
			added := followAdvice(t, nil, l.answers, func(args []string) (err error) {
				var flags catalogFlags
				_, err = kong.Must(&flags, kong.WithHyphenPrefixedParameters(true)).Parse(args)
				check(t, err)
				got, _, err = flags.readFrom("file", strings.NewReader(text))
				return err
			})
			store, err := catalog.Load(catalog.Region{}, got.Events)
			check(t, err)
			if added != l.advice || store.Len() != len(good.Events) {
				t.Fatalf("%d events with %q, want %d with %q: %v", store.Len(), added, len(good.Events), l.advice, got.Rejected)
			}
			for i, want := range good.Events {
				e := store.At(i)
				distance := math.Abs(e.Latitude-want.Latitude) + math.Abs(e.Longitude-want.Longitude) + math.Abs(e.Depth-want.Depth)
				if e.Time.Sub(want.Time).Abs() > time.Millisecond || !(distance < 1e-9) || e.Mag != want.Mag {
					t.Fatalf("event %d is %+v, want %+v", i, e, want)
				}
			}
		})
	}
}

func TestTheOrderOfDayAndMonthCanBeGiven(t *testing.T) {
	for flags, want := range map[catalogOrder]time.Month{{day: true}: time.February, {month: true}: time.January} {
		const text = "time,mag\n01/02/2024 10:00,4\n"
		if _, _, err := new(catalogFlags).readFrom("file", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), "--day-first or --month-first") {
			t.Errorf("with no flag: %v", err)
		}
		b, _, err := (&catalogFlags{DayFirst: flags.day, MonthFirst: flags.month}).readFrom("file", strings.NewReader(text))
		if err != nil || b.Events[0].Time.Month() != want {
			t.Errorf("%+v: %v, %v", flags, b.Events, err)
		}
	}
}

type catalogOrder struct{ day, month bool }

func TestAdviceOnHoursLocationsAndMcWorks(t *testing.T) {
	text := []byte("date,time,y,x,mag\n")
	for day := 1; day <= 20; day++ {
		text = fmt.Appendf(text, "2021-03-%02d,%d,-34,-71,4.%d\n2021-03-%02[1]d,23,10,10,6\n", day, day, day%10)
	}
	path := filepath.Join(t.TempDir(), "events.csv")
	check(t, os.WriteFile(path, text, 0o600))
	var stdout string
	added := followAdvice(t, nil, "y x 4", func(flags []string) (err error) {
		stdout, _, err = streamd(t, append([]string{"features", "catalog", path, "--window=19", "--box=-36,-33,-72,-70"}, flags...)...)
		return err
	})
	if want := "--columns hour=time --columns latitude=y,longitude=x --mc 4"; added != want || !strings.Contains(stdout, ",2021-03-20T20:00:00Z,18.75,") {
		t.Errorf("%q gives %s", added, stdout)
	}
}
