package recording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/labquake/streamd/ingest/recording/internal/tdms"
	"github.com/labquake/streamd/wire"
)

// findTDMSStress returns the channel of shear stress in the group that is read, or else the only
// one in another group, or nil. The options may name it as "group/channel".
func (r *Reader) findTDMSStress(groups map[string][]*tdms.Channel) (*tdms.Channel, error) {
	var found []*tdms.Channel
	for _, group := range r.info.Groups {
		name, namesGroup := strings.CutPrefix(r.options.StressColumn, group+"/")
		column := tdmsTable(groups[group]).stressByName(name)
		if column < 0 || groups[group][column].Unreadable != "" {
			continue
		}
		if namesGroup {
			r.options.StressColumn = name
			return groups[group][column], nil
		}
		found = append(found, groups[group][column])
	}
	own := slices.IndexFunc(found, func(c *tdms.Channel) bool { return c.Group == r.info.Group })
	if !r.onlyStress {
		if own >= 0 {
			return found[own], nil
		}
		found = slices.DeleteFunc(found, func(c *tdms.Channel) bool { return isAnotherRun(groups[c.Group], groups[r.info.Group]) })
	}
	var paths []string
	for _, channel := range found {
		paths = append(paths, channel.Group+"/"+channel.Name)
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1 && (r.onlyStress || r.options.StressColumn != ""):
		return nil, fmt.Errorf("%w: it may be %s", ErrStressChoice, listNames(paths))
	case len(found) > 1:
		r.note("no shear stress is read, since it may be any of %s", listNames(paths))
	}
	return nil, nil
}

// isAnotherRun reports whether a group repeats a channel of another's, besides the time.
func isAnotherRun(a, b []*tdms.Channel) bool {
	t := tdmsTable(a)
	names := map[string]bool{}
	for column, channel := range a {
		names[channel.Name] = !channel.IsTime && !t.isNamed(column, timeNames...)
	}
	return slices.ContainsFunc(b, func(c *tdms.Channel) bool { return names[c.Name] })
}

// addSlowTDMSStress reads a stress that does not keep step with a table's rows, by its own times.
// column is its place in the table, or -1 if it is in another group.
func (r *Reader) addSlowTDMSStress(t *table, column int, file *tdms.File, group []*tdms.Channel, stress *tdms.Channel) error {
	own, source, err := newTDMSSource(file, group, stress)
	if err != nil {
		return err
	}
	use := Column{Name: stress.Group + "/" + stress.Name, Role: roleStress, Note: "it has times of its own"}
	rows, err := newTimedRows(own, source, []int{slices.Index(group, stress)})
	if err != nil || t.interval == 0 && t.findTime() == nil && r.options.Rate == 0 {
		r.note("%s is left out: it and the samples must each have a wf_increment or a channel of times", use.Name)
		return nil //nolint:nilerr // the samples can still be read
	}
	if rows.times == nil {
		use.Note = everyNote(stress.Interval)
	}
	t.slowStress = &slowStress{column: -1, more: func() ([]wire.StressSample, error) {
		at, values, err := rows.next()
		if err != nil {
			return nil, err
		}
		return []wire.StressSample{{Time: at, Value: values[0]}}, nil
	}}
	if column < 0 {
		t.slowStress.use = use
	} else {
		t.assign(column, use.Role, use.Note)
	}
	return nil
}
