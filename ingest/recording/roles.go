package recording

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// minTrendRows is the fewest rows in which a steady rise or fall is unlikely to be a signal.
const minTrendRows = 16

// assignRoles decides from the headings and the first batch which columns are channels, and stops
// reading those that have no role.
func (c *csvReader) assignRoles() error {
	var candidates []int
	for column, values := range c.columns {
		if values != nil && column != c.order && column != c.label && column != c.stress {
			candidates = append(candidates, column)
		}
	}
	// With a name for every column, the user has said that all are channels.
	allNamed := c.table.Header == nil && len(c.r.options.wantedChannels()) == len(candidates)
	for _, column := range slices.Clone(candidates) {
		if len(candidates) > 1 && !allNamed && !c.isWanted(column) && c.takeRole(column) {
			candidates = slices.DeleteFunc(candidates, func(other int) bool { return other == column })
		}
	}
	if len(candidates) == 0 {
		return fmt.Errorf("line %d and those before it have no column of samples", c.table.Line())
	}
	picked, err := c.r.pickChannels(c.channelNames(candidates))
	if err != nil {
		return err
	}
	for _, i := range picked {
		c.channels = append(c.channels, candidates[i])
	}
	for column := range c.columns {
		if column == c.order || column == c.label || column == c.stress || slices.Contains(c.channels, column) {
			continue
		}
		if c.columns[column] == nil && len(c.r.options.Channels) == 0 && !c.table.isNamed(column, otherNames...) {
			c.r.note("%s is left out, as it does not start with a number", c.table.describe(column))
		}
		c.columns[column] = nil
	}
	return c.startClock()
}

// takeRole reports whether a column's values show that it is not a channel.
func (c *csvReader) takeRole(column int) bool {
	values := c.columns[column][:c.Row]
	unnamed := c.table.heading(column) == ""
	rises, falls := trend(values)
	counts := falls == 0 && rises == len(values)-1 && (rises == 0 || values[1]-values[0] == 1)
	steady := c.table.Header == nil && len(values) >= minTrendRows
	switch {
	case !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }):
		return unnamed
	case counts && (c.table.isNamed(column, indexNames...) || unnamed && (steady || c.table.Header != nil)):
		if c.order < 0 {
			c.order = column
		}
	case steady && falls == 0 && rises > 1 && c.times == nil && column <= 1:
		c.r.note("with no header, %s is taken as the time, since it only rises", c.table.describe(column))
		c.order, c.times = column, &timeColumn{table: c.table, column: column, date: -1, unit: unixUnit(values[0])}
	case steady && rises <= 1 && falls > 1 && c.label < 0 && slices.Min(values) >= 0:
		c.r.note("with no header, %s is taken as the time to failure, since it counts down", c.table.describe(column))
		c.label = column
	default:
		return false
	}
	return true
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

func (c *csvReader) channelNames(columns []int) []string {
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

func (c *csvReader) startClock() (err error) {
	if c.order < 0 {
		return nil
	}
	if c.clock, err = newClock(c.columns[c.order][:c.Row]); err != nil || c.times == nil {
		return err
	}
	if c.clock.step == 1 && !c.times.stated && !c.times.text {
		c.times = nil // the column counts samples
		return nil
	}
	c.r.info.Rate = c.clock.rate(c.times.unit)
	if c.r.info.Rate == 0 && c.clock.step > 0 && c.r.options.Rate == 0 {
		return fmt.Errorf(`%w in seconds, and their heading states no other unit, as "time (ns)" would`, ErrUnknownRate)
	}
	return nil
}
