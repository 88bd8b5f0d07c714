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
		p, worker := must(lab.NewModel(must(builtin.Open(name)))).Predictor(""), lab.NewWorker().Worker
		var results []lab.WindowResult
		var rows []float64
		for _, window := range b.windows() {
			var r lab.WindowResult
			p.Read(&r, worker, ingest.Complete, window)
			if p.Estimate(&r, worker); r.InRange && r.Estimates.Stack >= 0 {
				results = append(results, r)
				for _, feature := range p.Trees.Names() {
					rows = append(rows, r.Features[slices.Index(p.Names(), feature)])
				}
			}
		}
		results, rows = slices.Repeat(results, repeats), slices.Repeat(rows, repeats)
		ours := onThreads(1, func() {
			for i := range results {
				p.Estimate(&results[i], worker)
			}
		})
		t := b.alternate(5, len(results), ours, b.peer("ensemble", 1, arguments{
			"trees":    b.write(name+".txt", func(w io.Writer) { must(w.Write(p.Trees.Text())) }),
			"path":     b.writeArrays(name+".bin", rows),
			"networks": p.Spec.Networks, "inputs": len(p.Spec.NetworkFeatures),
		}))
		b.compare("the ensemble of `"+name+"`, a window", t[0], "LightGBM and PyTorch", t[1])
	}
}
