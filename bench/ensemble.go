//go:build linux

package main

import (
	"io"
	"slices"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/lab"
)

func (b *bench) ensemble() {
	const repeats = 10
	for _, name := range []string{"lanl", "lanl-mel"} {
		p, worker := must(lab.NewModel(must(builtin.Open(name)))).Predictor(""), lab.NewWorker()
		columns := must(lab.Columns(p.Names(), p.Trees.Names()))
		var readings []lab.Reading
		var rows []float64
		for _, window := range b.windows() {
			var r lab.Reading
			p.Read(&r, worker, ingest.Complete, window)
			if p.Estimate(&r, worker); r.InRange && r.Estimates.Stack >= 0 {
				readings = append(readings, r)
				for _, column := range columns {
					rows = append(rows, r.Features[column])
				}
			}
		}
		readings, rows = slices.Repeat(readings, repeats), slices.Repeat(rows, repeats)
		ours := onThreads(1, func() {
			for i := range readings {
				p.Estimate(&readings[i], worker)
			}
		})
		t := b.alternate(5, len(readings), ours, b.peer("ensemble", 1, arguments{
			"trees":    b.write(name+".txt", func(w io.Writer) { must(w.Write(p.Trees.Text())) }),
			"path":     b.writeArrays(name+".bin", rows),
			"networks": p.Spec.Networks, "inputs": len(p.Spec.NetworkFeatures),
		}))
		b.compare("the ensemble of `"+name+"`, a window", t[0], "LightGBM and PyTorch", t[1])
	}
}
