package format

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/labquake/streamd/internal/delimited"
)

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
	fieldType
	fieldStatus
	fieldDeleted
	fieldHeartbeat
	fieldCount
)

// fieldNames lists what agencies call each field, as [delimited.Key] gives it,
// best first. The first is our own name. Names joined by | are equally good.
var fieldNames = [fieldCount]string{
	fieldID:        "id eventid evid unid publicid eqid quakeid eventpublicid",
	fieldIDs:       "ids",
	fieldTime:      "time origintime datetime timestring timeutc utctime datetimeutc utcdatetime origintimeutc origindatetime eventtime timestamp ot utc hhmmssss hhmmss epoch decimalyear decyear",
	fieldDate:      "date origindate eventdate dateutc utcdate yyyymmdd yyymmdd",
	fieldYear:      "year yr yyyy yy",
	fieldMonth:     "month mon mo mm",
	fieldDay:       "day days dy da dd",
	fieldHour:      "hour hours hr ho hh",
	fieldMinute:    "minute minutes min mn mi",
	fieldSecond:    "second seconds sec se sc ss",
	fieldUpdated:   "updated lastupdate lastupdated updatetime modificationtime modified",
	fieldLatitude:  "latitude lat latitudedeg latdeg evla",
	fieldLongitude: "longitude lon long lng longitudedeg londeg evlo",
	fieldDepth:     "depth depthkm dep depthm evdp",
	fieldMag:       "mag magnitude magnitudevalue prefmag preferredmagnitude m mw|ml|mb|ms|md|mj|mjma",
	fieldType:      "type eventtype evtype etype et",
	fieldStatus:    "status action quality",
	fieldDeleted:   "deleted",
	fieldHeartbeat: "heartbeat",
}

// choosable are the fields that [Options.Columns] can map.
const choosable = "id, ids, time, date, year, month, day, hour, minute, second, updated, latitude, longitude, depth, mag, type, status and deleted"

func (f field) String() string {
	name, _, _ := strings.Cut(fieldNames[f], " ")
	return name
}

// meaning is what a name stands for. A higher rank wins; 0 is an unknown name.
type meaning struct {
	field  field
	rank   uint8
	metres bool
}

const (
	rankGeometry = 1
	rankUsual    = 100
	rankChosen   = 200
)

var usualNames = func() map[string]meaning {
	names := map[string]meaning{}
	for f := range fieldCount {
		rank := uint8(rankUsual)
		for group := range strings.FieldsSeq(fieldNames[f]) {
			for name := range strings.SplitSeq(group, "|") {
				names[name] = meaning{field: f, rank: rank, metres: name == "depthm"}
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

// vocabulary holds the user's own names, by key.
type vocabulary map[string]field

func newVocabulary(columns map[string]string) (vocabulary, error) {
	v := vocabulary{}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		m, key := usualNames[delimited.Key(name)], delimited.Key(columns[name])
		if m.rank == 0 || key == "" {
			return nil, fmt.Errorf("the column choice %s=%s must be FIELD=COLUMN, where FIELD is one of %s", name, columns[name], choosable)
		}
		v[key] = m.field
	}
	return v, nil
}

// lookUp gives the meaning of a heading or a JSON key.
func (v vocabulary) lookUp(name string) meaning {
	whole := delimited.Key(name)
	key, unit := delimited.SplitUnit(name)
	m := usualNames[whole]
	if m.rank == 0 {
		m = usualNames[key]
	}
	for _, k := range [...]string{key, whole} {
		if f, ok := v[k]; ok {
			m = meaning{field: f, rank: rankChosen}
		}
	}
	m.metres = m.field == fieldDepth && (m.metres || strings.EqualFold(unit, "m"))
	return m
}
