package recording

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/wire"
)

// featureReader streams a table with a row for each window, a row to a block.
type featureReader struct {
	r      *Reader
	table  *table
	filter channelFilter
	times  *timeColumn

	extra                                                       []int // columns
	features                                                    []int // columns
	index, window, label, stress, rate, scale, channel, run, id int   // columns, or -1

	deviation, clipped, unclipped int // likewise

	labelUnit float64 // seconds

	counts map[[2]string]int64 // rows so far of each channel and run
	rows   int64
	row    [1]Row
}

func (r *Reader) startFeatures(t *table) error {
	f := &featureReader{
		r: r, table: t, times: t.findTime(), counts: map[[2]string]int64{},
		index: t.Column("index"), window: t.Column("window"), label: t.Column(labelNames...),
		rate: t.Column("rate"), scale: t.Column("scale"), channel: t.Column("channel"), run: t.Column("run"), id: t.Column(idNames...),
		deviation: t.Column("deviation"), clipped: t.Column("clipped"), unclipped: t.Column("unclipped_std"),
	}
	f.labelUnit, _ = t.seconds(f.label)
	if f.channel >= 0 {
		f.filter.want = r.options.wantedChannels()
	}
	var err error
	if f.extra, err = t.namedColumns(r.options.Extra, roleTarget); err != nil {
		return err
	}
	if f.stress, err = t.findStress(r.options.StressColumn); err != nil {
		return err
	}
	if err := f.findFeatures(); err != nil {
		return err
	}
	t.assignAll(f.times, map[string]int{
		"end of the window": f.index, "window number": f.window, roleLabel: f.label, roleStress: f.stress,
		"rate": f.rate, "scale": f.scale, "channel name": f.channel, "run": f.run, "segment": f.id,
		"deviation": f.deviation, "clipped": f.clipped, "standard deviation without clipping": f.unclipped,
	})
	r.info.Kind, r.info.Columns = KindFeatures, t.uses("it is not named like a feature")
	r.info.HasLabels, r.info.HasStress = f.label >= 0, f.stress >= 0
	r.info.Unrelated = f.id >= 0 && f.index < 0 && f.window < 0 && f.label < 0 && f.run < 0
	r.fill = f.fill
	return nil
}

// findFeatures takes the columns that the options name, or without such names all that have no other role.
func (f *featureReader) findFeatures() error {
	t, known := f.table, f.r.options.Features
	taken := []int{f.index, f.window, f.label, f.stress, f.rate, f.scale, f.channel, f.run, f.id, f.deviation, f.clipped, f.unclipped}
	for column, name := range t.Header {
		key, _ := delimited.SplitUnit(name)
		if i := slices.IndexFunc(known, func(k string) bool { return delimited.Key(k) == key }); i >= 0 {
			name = known[i]
		} else if len(known) > 0 || name == "" || slices.Contains(taken, column) || t.isText(column) ||
			t.isNamed(column, slices.Concat(otherNames, timeNames, indexNames)...) {
			continue
		}
		if slices.Contains(f.r.info.Features, name) {
			return fmt.Errorf("%s is there twice", t.describe(column))
		}
		f.features, f.r.info.Features = append(f.features, column), append(f.r.info.Features, name)
		t.assign(column, "feature", "")
	}
	if len(f.features) == 0 {
		return errors.New("the table has a row for each window, but no column is named as `streamd features lab` names a feature")
	}
	return nil
}

func (f *featureReader) fill(b *Block) error {
	for {
		if err := f.table.readRow(f.parseRow); err != nil {
			return f.filter.explain(err)
		}
		if f.filter.keeps(f.row[0].Channel) {
			b.Rows = f.row[:]
			return nil
		}
	}
}

func (f *featureReader) parseRow(fields []string) error {
	var errs error
	number := func(column int) float64 {
		v, err := f.table.number(fields, column)
		errs = cmp.Or(errs, err)
		return v
	}
	positive := func(column int) float64 {
		if v := number(column); v > 0 {
			return v
		}
		return 0
	}
	text := func(column int) string {
		if column < 0 {
			return ""
		}
		return strings.Clone(fields[column])
	}
	row := Row{
		Channel: text(f.channel), Run: cmp.Or(text(f.run), f.r.run), ID: text(f.id),
		Rate: positive(f.rate), Scale: positive(f.scale), Label: number(f.label) * f.labelUnit, Stress: number(f.stress),
		Values: make([]float64, len(f.features)), Deviation: strings.ToLower(text(f.deviation)), UnclippedStd: positive(f.unclipped),
	}
	if !slices.Contains([]string{"", "mean", "median"}, row.Deviation) {
		return fmt.Errorf("%s: %q is neither mean nor median", f.table.describe(f.deviation), delimited.Excerpt(row.Deviation))
	}
	if clipped := cell(fields, f.clipped); !strings.EqualFold(clipped, "false") {
		row.Clipped = strings.EqualFold(clipped, "true") || positive(f.clipped) > 0
	}
	if wire.CheckName("channel", row.Channel) != nil {
		row.Channel = token(row.Channel, numberedChannel(0))
	}
	for i, column := range f.features {
		row.Values[i] = number(column)
	}
	for _, column := range f.extra {
		row.Extra = append(row.Extra, number(column))
	}
	if f.r.info.Unrelated {
		row.Run = token(row.ID, f.r.run+"-"+strconv.FormatInt(f.rows, 10))
	}
	index, window := number(f.index), number(f.window)
	var err error
	if row.Time, err = f.times.read(fields); errs != nil || err != nil {
		return cmp.Or(errs, err)
	}
	row.Index, err = f.windowEnd(&row, index, window)
	f.row[0] = row
	f.rows++
	return err
}

// windowEnd places a row by its index, else its window number, else its position among the rows.
func (f *featureReader) windowEnd(row *Row, index, window float64) (int64, error) {
	switch {
	case f.r.info.Unrelated:
		return ingest.DefaultWindow, nil
	case f.rows == 0 && index < ingest.DefaultWindow && f.window < 0:
		f.index, f.window, window = -1, f.index, index // no window ends so soon: the column numbers them
		index = math.NaN()
	}
	if f.index < 0 && f.window < 0 {
		key := [2]string{row.Channel, row.Run}
		f.counts[key]++
		return f.counts[key] * ingest.DefaultWindow, nil
	}
	given, column := index, f.index
	if f.index < 0 {
		given, column, index = window, f.window, (window+1)*ingest.DefaultWindow
	}
	if !isIndex(given) || !isIndex(index) {
		return 0, fmt.Errorf("%s: %g is not a whole number from 0 up", f.table.describe(column), given)
	}
	return int64(index), nil
}

func isIndex(v float64) bool { return v >= 0 && v <= ingest.MaxIndex && v == math.Trunc(v) }
