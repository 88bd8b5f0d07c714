package format

import "strings"

// field is one thing that a record can say about an event.
type field uint8

const (
	fieldID field = iota
	fieldIDs
	fieldTime
	fieldDate
	fieldYear
	fieldMonth
	fieldDay
	fieldHour
	fieldMinute
	fieldSecond
	fieldUpdated
	fieldLatitude
	fieldLongitude
	fieldDepth
	fieldMag
	fieldMagType
	fieldType
	fieldStatus
	fieldDeleted
	fieldHeartbeat
	fieldCount
)

// fieldNames lists what agencies call each field, as [key] gives it, best
// first. The first is our own name. Names joined by | are equally good.
var fieldNames = [fieldCount]string{
	fieldID:  "id eventid evid unid publicid eqid quakeid eventpublicid idevento evento depremkodu",
	fieldIDs: "ids",
	fieldTime: "time origintime datetime timestring origindatetime eventtime timestamp ot utc hhmmssss hhmmss hhmm hrmn " +
		"origintimes dateandtime fechahora fechayhora hora heure uhrzeit zeit saat oluszamani waktu " +
		"发震时刻 地震時間 地震の発生時刻 epoch decimalyear decyear",
	fieldDate:      "date origindate eventdate yyyymmdd yyymmdd yymmdd fecha data datum tarih olustarihi tanggal tgl 地震の発生日",
	fieldYear:      "year yr yyyy yy ano anio anno annee jahr yil",
	fieldMonth:     "month mon mo mm mes mese mois monat",
	fieldDay:       "day days dy da dd dia giorno jour dayofyear doy jday excelday mjd datenum",
	fieldHour:      "hour hours hr ho hh",
	fieldMinute:    "minute minutes min mn mi minuto",
	fieldSecond:    "second seconds sec se sc ss segundo",
	fieldUpdated:   "updated lastupdate lastupdated updatetime modificationtime modified",
	fieldLatitude:  "latitude lat evla latitud breite enlem lintang 纬度 緯度",
	fieldLongitude: "longitude lon long lng longtitude evlo longitud lange laenge boylam bujur 经度 經度 経度",
	fieldDepth: "depth dep focaldepth evdp profundidad profundidade profondita profondeur prof tiefe derinlik der " +
		"kedalaman 深度 震源深度 深さ",
	fieldMag: "mag magnitude prefmag preferredmagnitude magnitud magnitudo buyukluk xm 震级 規模 m " +
		"mw|ml|mb|ms|md|mj|mjma|mlv|mblg",
	fieldMagType:   "magtype magnitudetype magt tipomag tipomagnitud",
	fieldType:      "type eventtype evtype etype et",
	fieldStatus:    "status action quality",
	fieldDeleted:   "deleted",
	fieldHeartbeat: "heartbeat",
}

// choosable are the fields that [Options.Columns] can map.
const choosable = "id, ids, time, date, year, month, day, hour, minute, second, updated, latitude, longitude, depth, mag, magtype, type, status and deleted"

func (f field) String() string {
	name, _, _ := strings.Cut(fieldNames[f], " ")
	return name
}

// isTime is true of the fields that make up the origin time.
func (f field) isTime() bool { return f >= fieldTime && f <= fieldSecond }

// fieldSet is a set of fields.
type fieldSet uint32

func setOf(fields ...field) (s fieldSet) {
	for _, f := range fields {
		s |= 1 << f
	}
	return s
}

func (s fieldSet) has(f field) bool { return s&(1<<f) != 0 }

// unit is what a heading says about its values, beyond their field.
type unit uint8

const (
	noUnit    unit = iota
	metres         // of depth
	southWest      // degrees that count south or west
	inUTC
	inLocalTime // of a zone that the user must name
	hhmm        // a time of day with no colon
	hhmmss
	dayOfYear
	excelDays // these three count days from a date of their own
	modifiedJulianDays
	matlabDays
)

// meaning is what a name stands for. A higher rank wins; 0 is an unknown name.
type meaning struct {
	field field
	unit  unit
	rank  int16
}

const (
	rankGeometry = 1
	rankUsual    = 200
	rankZone     = 100 // is gained by a time in UTC, and lost by a local time
	rankChosen   = 1000
)

var usualNames = func() map[string]meaning {
	units := map[string]unit{
		"hhmm": hhmm, "hrmn": hhmm, "hhmmss": hhmmss, "hhmmssss": hhmmss, "utc": inUTC,
		"dayofyear": dayOfYear, "doy": dayOfYear, "jday": dayOfYear,
		"excelday": excelDays, "mjd": modifiedJulianDays, "datenum": matlabDays,
		// The agencies of China, Taiwan and Japan write local time under these headings.
		"发震时刻": inLocalTime, "地震時間": inLocalTime, "地震の発生時刻": inLocalTime,
	}
	names := map[string]meaning{}
	for f := range fieldCount {
		rank := int16(rankUsual)
		for group := range strings.FieldsSeq(fieldNames[f]) {
			for name := range strings.SplitSeq(group, "|") {
				names[name] = meaning{f, units[name], rank}
			}
			rank--
		}
	}
	// A bare "type" beside one of these is the magnitude's.
	for _, name := range []string{"eventtype", "evtype"} {
		names[name] = meaning{field: fieldType, rank: rankUsual + 1}
	}
	return names
}()
