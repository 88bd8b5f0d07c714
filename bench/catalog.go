//go:build linux

package main

import (
	"fmt"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/model/forecast"
)

// tsfreshSeconds was measured once, elsewhere, for a window of 50: tsfresh is not among the peers.
const tsfreshSeconds = 0.060

func (b *bench) catalogFeatures() {
	const window, mc = catalog.DefaultWindow, 3
	path := b.catalogPath
	if path == "" || b.quick {
		path = b.simulateCatalog(b.sized(40_000), ".csv")
	}
	store := must(catalog.Load(catalog.Region{Mc: mc}, must(format.ReadFile(path, format.Options{})).Events))
	days, mags := store.Times(), store.Mags()
	command := func(set string) side {
		return b.onOneCore(b.streamd(), "features", "catalog", path, fmt.Sprint("--mc=", mc), "--set="+set)
	}
	row := make([]float64, catalog.FeatureCount)

	seismic := onThreads(1, func() {
		x := catalog.NewExtractor(window, mc, nil)
		for i := window; i < len(mags); i++ {
			x.Extract(row, days, mags, i)
		}
	})
	reference := b.peer("catalog_features", 1, arguments{"path": b.writeArrays("events.bin", days, mags), "mc": mc})
	script := b.peer("catalog_table", 1, arguments{"path": path, "mc": mc})
	t := b.alternate(5, len(mags)-window, seismic, command("ssf"), reference, script)
	b.compare("the 60 catalogue features, an event", t[0], "Python reference", t[2])
	b.compare("… by the whole `features catalog` command", t[1], "the same, with pandas for the files", t[3])

	control := onThreads(1, func() {
		x := forecast.NewExtractor(window, mc, must(forecast.Columns(must(forecast.FeatureSet("generic")))), nil)
		for i := window; i < len(mags); i++ {
			x.Row(days[:i+1], mags[:i+1])
		}
	})
	t = b.alternate(1, len(mags)-window, control, command("generic"))
	b.compare("the 428 generic features, an event", t[0], "tsfresh, stated and not run", tsfreshSeconds)
	b.compare("… by the whole `features catalog` command", t[1], "the same", tsfreshSeconds)
}

// simulateCatalog writes about so many events over 40 years, in central Chile unless a flag says where.
func (b *bench) simulateCatalog(events int, extension string, flags ...string) string {
	const eventsPerUnitRate = 32_500
	path := b.path(fmt.Sprint("events", events, extension))
	args := []string{"simulate", "catalog", "--force", "--out", path, "--mc=4.4", "--max-mag=8", fmt.Sprint("--mu=", float64(events)/eventsPerUnitRate)}
	execute(b.command(b.streamd(), append(args, flags...)...))
	return path
}
