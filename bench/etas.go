//go:build linux

package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/forecast"
)

// The Python package etas is not among the peers. These CPU times were measured once, on
// one machine: its fit of its own example, its 1,000 simulations of one day, and
// reference/etas_scores.py, by which the other two are scaled to this machine.
const statedFit, statedSimulations, statedScores = 72, 64, 6.7

// etasSpeed takes the package's example as it does: Mc 3.6 in a polygon, history from 1971, and
// the events of 1981 to 2006 fitted.
func (b *bench) etasSpeed() {
	const mc, peer = 3.6, "Python `etas`, stated and not run"
	if b.catalogPath == "" {
		fmt.Fprintln(b.log, "the ETAS rows need the real data")
		return
	}
	data := filepath.Dir(b.catalogPath)
	path, polygon := filepath.Join(data, "etas_example.csv"), filepath.Join(data, "etas_example.geojson")
	newYear := func(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }
	region := catalog.Region{Mc: mc, Polygon: must(catalog.ReadPolygon(polygon)), To: newYear(2007)}
	simulate := func(catalogues int) side {
		return b.onOneCore(b.streamd(), "forecast", path, "--model=example.zip", "--at=2007-01-01", "--days=1",
			fmt.Sprint("--magnitude=", mc), "--format=csep-catalogs", fmt.Sprint("--simulations=", catalogues))
	}
	t := b.alternate(3, 1,
		b.fitETAS(path, region, catalog.Days(newYear(1981))),
		b.onOneCore(b.streamd(), "train", "catalog", path, "--polygon", polygon, fmt.Sprint("--mc=", mc), "--set=none", "--out=example.zip"),
		simulate(1000), simulate(10_000))

	scale := math.NaN()
	if b.python != nil && !b.quick {
		script := b.command(b.python.process.Path, "-B", filepath.Join(testenv.Root(), "bench", "reference", "etas_scores.py"), filepath.Join(data, "san_jacinto_qtm.csv"))
		script.Env = b.python.process.Env
		scale = execute(script).seconds / statedScores
	}
	b.compare("one space-time ETAS fit of 2,350 events", t[0], peer, scale*statedFit)
	b.compare("… the whole `train catalog --set none`: two fits and the scores, on all 4,454", t[1], "the same one fit", scale*statedFit)
	b.compare("1,000 simulated days, by the whole `forecast` command", t[2], peer, scale*statedSimulations)
	b.compare("… 10,000 of them", t[3], "ten times that", 10*scale*statedSimulations)
}

// fitETAS reads a region's events, and returns the work of fitting those from a day on.
func (b *bench) fitETAS(path string, region catalog.Region, from float64) side {
	store := must(catalog.Load(forecast.Surroundings(region), must(format.ReadFile(path, format.Options{})).Events))
	events := make([]etas.Event, store.Len())
	for i := range events {
		events[i] = forecast.RateEvent(region, store, i)
	}
	period := etas.Period{From: from, To: events[len(events)-1].Day}
	return onThreads(1, func() { must(etas.Fit(b.ctx, events, forecast.Area(region), region.Mc, period)) })
}

func (b *bench) scaleETAS() {
	region := catalog.Region{Mc: 4.4, Box: &catalog.Box{South: -36, North: -32.5, West: -72.5, East: -70}}
	for _, size := range []int{5000, 50_000} {
		b.scale(size, "events", func(n int) []step {
			path := b.simulateCatalog(n, ".csv")
			fit := b.fitETAS(path, region, math.Inf(-1))
			debug.FreeOSMemory()
			check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // resets the peak: see proc(5)
			return []step{
				{"one ETAS fit", usage{fit(), peakMB(os.Getpid())}},
				b.step(", `--set none`", "train", "catalog", path, "--mc=4.4", "--magnitude=7", "--set=none", "--out=region.zip"),
				{"`forecast`, 1,000 catalogues", execute(b.command(b.streamd(), "forecast", path, "--model=region.zip", "--format=csep-catalogs"))},
			}
		})
	}
}
