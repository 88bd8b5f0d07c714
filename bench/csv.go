//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/labquake/streamd/ingest/recording"
)

func (b *bench) readCSV() {
	rows := len(b.samples)
	path := b.write("contest.csv", func(w io.Writer) { writeContestCSV(w, b.samples) })
	ours := onThreads(1, func() {
		r := must(recording.Open(path, recording.Options{}))
		defer r.Close()
		labels := 0
		for block, err := r.Next(); !errors.Is(err, io.EOF); block, err = r.Next() {
			check(err)
			labels += len(block.Labels)
		}
		if labels != rows {
			check(fmt.Errorf("read %d labels of %d", labels, rows))
		}
	})
	command := b.onOneCore(b.streamd(), "features", "lab", path, "--set=core")
	t := b.alternate(5, rows, ours, command, b.peer("read_csv", 1, arguments{"path": path}))
	b.compare("reading a contest-format CSV, a row", t[0], "pandas", t[2])
	b.compare("… by `features lab`, with the core features too", t[1], "the same", t[2])
}
