package recording

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/labquake/streamd/internal/delimited"
)

// The roles of columns, besides [LeftOut].
const (
	roleChannel = "channel"
	roleTime    = "time"
	roleIndex   = "sample number"
	roleLabel   = "time to failure"
	roleStress  = "shear stress"
	roleTarget  = "target"
)

// A heading or unit that names a mechanical quantity marks a column that is not a piezo sensor's.
var (
	mechanicalHeading = regexp.MustCompile(`disp|stress|strain|slip|load|force|pressure|^temp[\dcf]*$|temperature|velocity|position|lvdt|dcdt|encoder|thick|dilat|torque|friction|humidity|^sigma`)
	mechanicalUnit    = regexp.MustCompile(`^([kmg]pa|bar|psi|kn|lbf|([mcuµμ]m|mic|microns?)(/s)?|°c|degc)$`)
	acousticHeading   = regexp.MustCompile(`piezo|pzt|acoustic|ultraso|^ae\d*$`)
)

func (t *table) isMechanical(column int) bool {
	key, _ := delimited.SplitUnit(t.heading(column))
	whole := delimited.Key(t.heading(column)) // as in Dev1/load
	return !acousticHeading.MatchString(key) && (mechanicalHeading.MatchString(key) || mechanicalHeading.MatchString(whole) || mechanicalUnit.MatchString(strings.ToLower(t.Unit(column))))
}

// isWanted reports whether the options name a column as a channel.
func (r *Reader) isWanted(t *table, column int) bool {
	heading := []string{token(t.heading(column), "")}
	return slices.ContainsFunc(r.options.Channels, func(name string) bool { return indexOfChannel(heading, name) == 0 })
}

// assignByHeadings gives columns the roles that their headings show, and returns the other columns.
func (c *frameReader) assignByHeadings() (candidates []int, err error) {
	t := c.table
	c.order, c.label, c.stress = t.assigned(roleIndex), -1, -1
	if c.times = t.findTime(); c.times != nil {
		c.order = c.times.column
		t.assign(c.order, roleTime, t.roles[c.order].Note)
		if c.times.date >= 0 {
			t.assign(c.times.date, "date", "")
		}
	}
	if c.extra, err = t.namedColumns(c.r.options.Extra, roleTarget); err != nil {
		return nil, err
	}
	stress, err := t.findStress(c.r.options.StressColumn)
	if err != nil {
		return nil, err
	}
	if use, taken := t.roles[stress]; taken && c.r.options.StressColumn != "" {
		return nil, fmt.Errorf("%w: %s is the %s", ErrStressChoice, t.describe(stress), use.Role)
	}
	label := t.Column(labelNames...)
	for column := range t.width {
		switch _, assigned := t.roles[column]; {
		case assigned:
		case column == stress && (c.r.options.StressColumn != "" || !c.r.isWanted(t, column)):
			c.stress = column
			t.assign(column, roleStress, "")
		case c.r.isWanted(t, column):
			candidates = append(candidates, column)
		case column == label:
			c.label = column
			t.assign(column, roleLabel, "")
		case t.isNamed(column, timeNames...):
			t.assign(column, LeftOut, repeatsTimes)
		case t.isNamed(column, slices.Concat(otherNames, labelNames)...):
			t.assign(column, LeftOut, "its heading is not a sensor's")
		case t.isMechanical(column):
			t.assign(column, LeftOut, "its heading or unit is that of a mechanical measurement")
		case t.isText(column) && t.width > 1:
			t.assign(column, LeftOut, "it does not start with a number")
		default:
			candidates = append(candidates, column)
		}
		if role := t.roles[column].Role; role == LeftOut || role == "date" {
			c.source.skip(column)
		}
	}
	return candidates, nil
}

// assignByValues checks the roles against the first batch, and picks the channels.
func (c *frameReader) assignByValues(candidates []int) error {
	t := c.table
	if c.times != nil {
		if rises, falls := trend(c.columns[c.order][:c.rows]); min(rises, falls) > 2 && 4*min(rises, falls) > max(rises, falls) {
			c.r.note("%s is not taken as the time, since it both rises and falls", t.describe(c.order))
			t.assign(c.order, LeftOut, "it is named like a time, but both rises and falls")
			c.order, c.times = t.assigned(roleIndex), nil
		}
	}
	// With a name for every column, the user has said that all are channels.
	if t.Header != nil || len(c.r.options.wantedChannels()) != len(candidates) {
		left := len(candidates)
		candidates = slices.DeleteFunc(candidates, func(column int) bool {
			taken := !c.r.isWanted(t, column) && c.takeRole(column, left == 1)
			if taken {
				left--
			}
			return taken
		})
	}
	if len(candidates) == 0 {
		return noSamples(t)
	}
	for column, use := range t.roles {
		if c.r.isWanted(t, column) { // or else another column would be renamed to it
			return fmt.Errorf("%w: %s is not a channel (%s)", ErrChannelChoice, t.describe(column), cmp.Or(use.Note, use.Role))
		}
	}
	picked, err := c.r.pickChannels(c.channelNames(candidates))
	if err != nil {
		return err
	}
	for _, column := range candidates {
		t.assign(column, LeftOut, notChosen)
	}
	for lane, i := range picked {
		c.channels = append(c.channels, candidates[i])
		t.assign(candidates[i], roleChannel, channelNote(t, candidates[i], c.r.info.Channels[lane]))
	}
	for column, use := range t.roles {
		if use.Role == LeftOut {
			c.source.skip(column)
		}
	}
	return nil
}

// The notes of the columns that a user need not be reminded of.
const (
	notChosen     = "other channels were chosen"
	isEmpty       = "it is empty"
	repeatsTimes  = "another column gives the time"
	holdsSettings = "it holds the instrument's settings"
)

func channelNote(t *table, column int, name string) string {
	var notes []string
	if name != t.heading(column) {
		notes = append(notes, "named "+name)
	}
	if unit := strings.Trim(cell(t.Units, column), "()[]"); unit != "" {
		notes = append(notes, "in "+unit)
	}
	return strings.Join(notes, ", ")
}

func noSamples(t *table) error {
	var reasons []string
	for _, use := range t.uses("") {
		reasons = append(reasons, fmt.Sprintf("%q (%s)", delimited.Excerpt(use.Name), cmp.Or(use.Note, use.Role)))
	}
	return fmt.Errorf("%w, only %s", ErrNoSamples, strings.Join(reasons[:min(len(reasons), 8)], ", "))
}

// A steady rise or fall is unlikely to be a signal in minTrendRows rows, and equal steps in
// minStepRows.
const (
	minTrendRows = 16
	minStepRows  = 5
)

// takeRole reports whether a column's values show that it is not a channel. The last column that
// could be one needs more evidence.
func (c *frameReader) takeRole(column int, last bool) bool {
	t, values := c.table, c.columns[column][:c.rows]
	unnamed := t.heading(column) == ""
	rises, falls := trend(values)
	counts := falls == 0 && rises == len(values)-1 && (rises == 0 || values[1]-values[0] == 1)
	long := len(values) >= minTrendRows
	onlyRises := long && t.Header == nil && falls == 0 && rises > 1 && (!last && column <= 1 || rises == len(values)-1)
	steps := (long || !last) && risesInEqualSteps(values)
	_, timeUnit := t.seconds(column)
	switch {
	case !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }):
		if !unnamed || last {
			return false
		}
		t.assign(column, LeftOut, isEmpty)
	case counts && !timeUnit && (steps || unnamed && t.Header != nil) || t.isNamed(column, indexNames...) && falls == 0 && rises == len(values)-1:
		if c.order >= 0 {
			t.assign(column, LeftOut, "it counts the rows")
			break
		}
		c.order = column
		t.assign(column, roleIndex, "it counts up")
	case (steps || onlyRises) && c.times == nil && (c.order < 0 || t.interval == 0):
		if c.order >= 0 {
			t.assign(c.order, LeftOut, "it counts the rows")
		}
		c.order, c.times = column, t.timeColumn(column, values[0])
		t.assign(column, roleTime, "it rises steadily")
	case steps || timeUnit && t.Unit(column) != "" && !last:
		t.assign(column, LeftOut, "it is another time or a counter")
	case !last && long && t.Header == nil && rises <= 1 && falls > 1 && c.label < 0 && slices.Min(values) >= 0:
		c.r.note("with no header, %s is taken as the time to failure, since it counts down", t.describe(column))
		c.label = column
		t.assign(column, roleLabel, "it counts down")
	case !last && long && risesInEqualSteps(negated(values)):
		t.assign(column, LeftOut, "it falls in equal steps")
	default:
		return false
	}
	return true
}

func negated(values []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(values)), -1, values)
}

// risesInEqualSteps reports whether values lie on a rising line, as times do. They may be rounded,
// have a few gaps, and start again after a sweep.
func risesInEqualSteps(values []float64) bool {
	const minSweep, minRoundedRises = 100, 8
	var rises []float64
	end := 1
	for ; end < len(values) && values[end] >= values[end-1]; end++ {
		if rise := values[end] - values[end-1]; rise > 0 {
			rises = append(rises, rise)
		}
	}
	if len(rises) < minStepRows-1 {
		return false
	}
	slices.Sort(rises)
	step, span := rises[len(rises)/2], values[end-1]-values[0]
	if end < len(values) && (end < minSweep || values[end] > values[0]+step) {
		return false
	}
	low, high := rises[len(rises)/20], rises[len(rises)-1-len(rises)/20]
	if len(rises) == end-1 && high-low < 0.01*step {
		return true
	}
	for i, v := range values[:end] {
		if math.Abs(v-values[0]-span*float64(i)/float64(end-1)) > step+0.002*span {
			return false
		}
	}
	return end >= minTrendRows && len(rises) >= minRoundedRises
}

func trend(values []float64) (rises, falls int) {
	for i := 1; i < len(values); i++ {
		if values[i] > values[i-1] {
			rises++
		} else if values[i] < values[i-1] {
			falls++
		}
	}
	return rises, falls
}

func (c *frameReader) channelNames(columns []int) []string {
	var names []string
	for i, column := range columns {
		stem := token(c.table.heading(column), numberedChannel(i))
		name := stem
		for n := 2; indexOfChannel(names, name) >= 0; n++ {
			name = stem + "_" + strconv.Itoa(n)
		}
		names = append(names, name)
	}
	return names
}
