//go:build linux

package main

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/labquake/streamd/dsp"
)

// commandRepeats makes a command's recording 36 s long: about three cycles of a rig.
const commandRepeats = 10

func (b *bench) pythonFeatures(set string) side {
	return b.peer("window_features", 1, arguments{"path": b.writeSamples(1), "paper": set == "paper"})
}

// pythonSeconds returns what the reference takes for the features of one window.
func (b *bench) pythonSeconds(set string) float64 {
	return b.alternate(3, len(b.samples)/dsp.WindowSize, b.pythonFeatures(set))[0]
}

func (b *bench) featuresCommand(program, set string) side {
	return b.onOneCore(program, "features", "lab", b.writeSamples(commandRepeats), "--format=int16le", "--set="+set)
}

func (b *bench) windowFeatures() {
	windows, workspace := b.windows(), dsp.NewWorkspace()
	for _, row := range []struct{ set, work string }{
		{"paper", "the paper's 33 features, a window"},
		{"core", "the core features, a window"},
	} {
		plan := must(dsp.NewPlan(must(dsp.FeatureSet(row.set)), dsp.Settings{}))
		values := make([]float64, plan.Len())
		ours := onThreads(1, func() {
			for _, window := range windows {
				workspace.Extract(values, plan, window)
			}
		})
		t := b.alternate(7, len(windows), ours, b.featuresCommand(b.streamd(), row.set), b.pythonFeatures(row.set))
		b.compare(row.work, t[0], "Python reference", t[2])
		b.compare("… by the whole `features lab` command", t[1]/commandRepeats, "the same", t[2])
	}
}

func (b *bench) stft() {
	const repeats, halfFrame = 300, 1024
	window := b.windows()[0]
	padded := slices.Concat(window[:halfFrame], window, window[:halfFrame])
	fftw := b.peer("fftw", 1, arguments{"path": b.writeArrays("padded.bin", padded), "repeats": repeats})
	ours := b.goBenchmark("./dsp/internal/kernel", "WindowSTFT", repeats)
	t := b.alternate(7, repeats, ours, fftw)
	b.compare("STFT and power, a window", t[0], "FFTW, the transforms only", t[1])
}

// goBenchmark times so many runs of a package's own benchmark, which can reach what the package does not export.
func (b *bench) goBenchmark(pkg, name string, runs int) side {
	program := b.built(path.Base(pkg)+".test", "test", "-c", pkg)
	return func() float64 {
		var out strings.Builder
		command := b.command(program, "-test.run=^$", "-test.bench="+name, fmt.Sprint("-test.benchtime=", runs, "x"), "-test.cpu=1")
		command.Stdout = &out
		execute(command)
		nanoseconds := must(strconv.ParseFloat(regexp.MustCompile(`(\S+) ns/op`).FindStringSubmatch(out.String())[1], 64))
		return float64(runs) * nanoseconds / 1e9
	}
}

func (b *bench) transforms() {
	const runs = 100
	t := b.alternate(5, runs, b.goBenchmark("./dsp", "Transforms", runs), b.goBenchmark("./dsp", "Paper/quiet", runs))
	b.costs.add("the transforms alone that the paper's features need, a simulated window",
		fmt.Sprintf("%s; all the features take %s that", duration(t[0]), times(t[1]/t[0])))
}

func (b *bench) portable() {
	program := b.built("streamd-noasm", "build", "-tags=noasm", "./cmd/streamd")
	for _, set := range []string{"paper", "core"} {
		t := b.alternate(5, commandRepeats*len(b.samples)/dsp.WindowSize, b.featuresCommand(program, set), b.featuresCommand(b.streamd(), set))
		b.costs.add("`features lab --set "+set+"` built with `noasm`, a window", fmt.Sprintf("%s, %s the usual build", duration(t[0]), times(t[0]/t[1])))
	}
}
