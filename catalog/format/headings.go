package format

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/labquake/streamd/internal/delimited"
)

// words cuts a heading into lower-case words with no accents. "lastUpdate" is two words.
func words(heading string) []string {
	var plain strings.Builder
	previous := ' '
	for _, r := range norm.NFKD.String(strings.ReplaceAll(heading, "º", "°")) {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			plain.WriteByte(' ')
		}
		switch previous = r; {
		case r == 'ı':
			plain.WriteByte('i')
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			plain.WriteRune(unicode.ToLower(r))
		case !unicode.IsMark(r):
			plain.WriteByte(' ')
		}
	}
	return strings.Fields(plain.String())
}

// key is a heading without its case, accents, spaces and punctuation.
func key(heading string) string { return strings.Join(words(heading), "") }

// The words that may stand beside a field's name without making it another thing.
var (
	utcWords   = strings.Fields("utc gmt ut z tu")
	localWords = strings.Fields("local locale lokal loc jst kst cst pst pdt est edt mst mdt cdt cet cest eet eest wib wita wit " +
		"msk nzst nzdt aest ist bjt pht clt trt akst hst beijing")
	emptyWords = strings.Fields("origin event preferred value decimal deg degree degrees dd km de")
	northWords = map[field][]string{fieldLatitude: {"n", "north"}, fieldLongitude: {"e", "east"}}
	southWords = map[field][]string{fieldLatitude: {"s", "south", "sur"}, fieldLongitude: {"w", "west", "o", "oeste"}}
	metreWords = strings.Fields("m metre metres meter meters")
	// notAZone matches what else may stand in brackets after a time: a pattern or a unit.
	notAZone = regexp.MustCompile(`^((yy+|aa+|jj+|mm+|dd+t?|tt|hh|ss+z?|ff+|\d)+|.|mon|iso\d*|sec|seconds?|days?|years?|yr|epoch|unix|since|am|pm|time|and)$`)
	// gluedUnit matches the unit in a heading such as "depthkm" or "TIMEUTC".
	gluedUnit = regexp.MustCompile(`^(utc)(.+)$|^(.+?)(utc|km|deg|value)$|^(depth)(m)$`)
)

// qualifies reports whether a word only says how a field is written.
func qualifies(word string, f field) bool {
	switch {
	case slices.Contains(emptyWords, word):
		return true
	case f.isTime() || f == fieldUpdated:
		return slices.Contains(utcWords, word) || slices.Contains(localWords, word)
	case f == fieldDepth:
		return slices.Contains(metreWords, word)
	}
	return slices.Contains(northWords[f], word) || slices.Contains(southWords[f], word)
}

const longestHeading = 80 // bytes

// usualMeaning finds a known name in a heading. The words around it must say no
// more than its unit or zone: "depth_km" is a depth, and "depth_error" is not.
func usualMeaning(heading string) meaning {
	if m, ok := usualNames[heading]; ok || heading == "" || isNumeric(heading) || len(heading) > longestHeading {
		return m
	}
	if m, ok := usualNames[key(heading)]; ok {
		return m
	}
	name, bracketed := splitBrackets(heading)
	all := words(name)
	if glued := gluedUnit.FindStringSubmatch(strings.Join(all, " ")); len(all) == 1 && glued != nil {
		all = slices.DeleteFunc(glued[1:], func(word string) bool { return word == "" })
	}
	const mostWords = 6
	for length := len(all); length > 0 && len(all) <= mostWords; length-- {
		for first := 0; first+length <= len(all); first++ {
			m, ok := usualNames[strings.Join(all[first:first+length], "")]
			others := slices.Concat(all[:first], all[first+length:])
			if ok && !slices.ContainsFunc(others, func(word string) bool { return !qualifies(word, m.field) }) {
				return m.withUnit(others, false).withUnit(words(bracketed), true)
			}
		}
	}
	if len(all) == 2 && usualNames[all[0]].field == fieldMag && usualNames[all[1]].field == fieldMag { // such as mag_ML
		return meaning{field: fieldMag, rank: usualNames["ml"].rank}
	}
	return meaning{}
}

// splitBrackets parts a heading such as "Depth (km)" or "Depth/km" from its unit.
func splitBrackets(heading string) (name, bracketed string) {
	i := strings.IndexAny(heading, "([/（")
	if _, isName := usualNames[key(heading[:max(i, 0)]+strings.SplitN(heading[i+1:], "(", 2)[0])]; i > 0 && heading[i] == '/' && isName {
		i = strings.IndexByte(heading, '(') // "Date/Time (UTC)"
	}
	if i <= 0 {
		return heading, ""
	}
	return heading[:i], heading[i:]
}

// withUnit returns the meaning as the words of a unit change it. In brackets
// after a time, a word that is not known is taken for the name of a zone.
func (m meaning) withUnit(unitWords []string, bracketed bool) meaning {
	says := func(known []string) bool {
		return slices.ContainsFunc(unitWords, func(word string) bool { return slices.Contains(known, word) })
	}
	switch {
	case m.field == fieldDepth && says(metreWords):
		m.unit = metres
	case says(southWords[m.field]) && !says(northWords[m.field]):
		m.unit = southWest
	case !m.field.isTime():
	case says(utcWords):
		m.unit, m.rank = inUTC, m.rank+rankZone
	case says(localWords), bracketed && slices.ContainsFunc(unitWords, func(word string) bool { return !notAZone.MatchString(word) }):
		m.unit, m.rank = inLocalTime, m.rank-rankZone
	case m.unit == noUnit && bracketed && m.field == fieldTime:
		m.unit = map[string]unit{"hhmm": hhmm, "hhmmss": hhmmss}[strings.Join(unitWords, "")]
	}
	return m
}

// vocabulary holds the user's own choice of columns.
type vocabulary struct {
	chosen   map[string]meaning // by the column's key, or its number from 1
	unwanted fieldSet           // the user has said that no column holds these
}

func newVocabulary(columns map[string]string) (vocabulary, error) {
	v := vocabulary{chosen: map[string]meaning{}}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		m := usualMeaning(name)
		switch {
		case m.rank == 0 || m.field == fieldHeartbeat:
			return v, fmt.Errorf("the column choice %s=%s must be FIELD=COLUMN, where FIELD is one of %s", name, columns[name], choosable)
		case key(columns[name]) == "":
			v.unwanted |= setOf(m.field)
		default:
			v.chosen[key(columns[name])] = meaning{m.field, m.unit, rankChosen}
		}
	}
	return v, nil
}

// hasNumbers reports whether the user has chosen a column by its number.
func (v vocabulary) hasNumbers() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(v.chosen)), delimited.IsValue)
}

// lookUp gives the meaning of a JSON key, or of a heading whose column has the number given.
func (v vocabulary) lookUp(heading string, number int) meaning {
	if len(v.chosen) > 0 {
		name, bracketed := splitBrackets(heading)
		for _, k := range [...]string{strconv.Itoa(number), key(heading), key(name)} {
			m, ok := v.chosen[k]
			if usual := usualMeaning(heading); ok && m.unit == noUnit { // the heading still says how its values are written
				m = m.withUnit(words(name)[min(1, len(words(name))):], false).withUnit(words(bracketed), true)
				if m.unit == noUnit && usual.field == m.field {
					m.unit = usual.unit
				}
			}
			if m.rank = rankChosen; ok {
				return m
			}
		}
	}
	if m := usualMeaning(heading); m.rank > 0 && !v.unwanted.has(m.field) {
		return m
	}
	return meaning{}
}
