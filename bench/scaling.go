//go:build linux

package main

import "fmt"

var scalings = []group{
	{"recordings", (*bench).scaleRecordings},
	{"lab", (*bench).scaleLab},
	{"catalogues", (*bench).scaleCatalogues},
	{"forecast", (*bench).scaleForecast},
	{"etas", (*bench).scaleETAS},
	{"samples", (*bench).scaleSamples},
	{"streams", (*bench).scaleStreams},
	{"inputs", (*bench).scaleInputs},
	{"events", (*bench).scaleEvents},
}

// A step is one job's usage at one size.
type step struct {
	job string
	usage
}

// scale runs jobs at a size and at ten times that, and adds a row for each.
func (b *bench) scale(size int, unit string, jobs func(size int) []step) {
	size = b.sized(size)
	usual, tenfold := jobs(size), jobs(10*size)
	for i, small := range usual {
		large := tenfold[i]
		b.growth.add(small.job, fmt.Sprint(size, " ", unit), duration(small.seconds), duration(large.seconds),
			times(large.seconds/small.seconds), fmt.Sprintf("%.0f → %.0f MB", small.megabytes, large.megabytes))
	}
}

// step runs a command, and names it by its first two words and a remark.
func (b *bench) step(remark string, args ...string) step {
	return step{fmt.Sprintf("`%s %s`%s", args[0], args[1], remark), execute(b.command(b.streamd(), args...))}
}

// during returns the CPU time that a daemon spends during some work, and its peak memory so far.
func (d *daemon) during(job string, work func()) step {
	return d.each(job, 1, func(int) { work() })
}

// each is like during, for the mean of several repetitions of the work.
func (d *daemon) each(job string, repetitions int, work func(i int)) step {
	before := d.usage()
	for i := range repetitions {
		work(i)
	}
	after := d.usage()
	return step{job, usage{(after.seconds - before.seconds) / float64(repetitions), after.megabytes}}
}
