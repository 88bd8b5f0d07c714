//go:build linux

// Bench times streamd beside its peers, on the same inputs and threads, and
// prints Markdown tables. Run it from the repository, on an idle Linux machine:
//
//	go run ./bench [-rows REGEXP] [-scaling] [-quick]
//
// $STREAMD_PYTHON names a Python that has the peers, and $STREAMD_SHARED the
// real data. Without them it times streamd alone, on simulated input.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// A group is some rows that share their input. The name is what -rows matches.
type group struct {
	name string
	run  func(*bench)
}

var comparisons = []group{
	{"features", (*bench).windowFeatures},
	{"stft", (*bench).stft},
	{"ensemble", (*bench).ensemble},
	{"channels", (*bench).capacity},
	{"latency", (*bench).latency},
	{"catalog", (*bench).catalogFeatures},
	{"etas", (*bench).etasSpeed},
	{"region", (*bench).regionCosts},
	{"intake", (*bench).singleEvents},
	{"csv", (*bench).readCSV},
	{"instruments", (*bench).readInstruments},
	{"trees", (*bench).trainTrees},
	{"network", (*bench).trainNetwork},
	{"train", (*bench).trainLab},
	{"memory", (*bench).memory},
	{"chunks", (*bench).chunkSizes},
	{"broker", (*bench).brokerShare},
	{"transforms", (*bench).transforms},
	{"portable", (*bench).portable},
}

type options struct {
	rows           string
	scaling, quick bool
}

// bench is one run. Its methods panic with a failure if a measurement cannot be made.
type bench struct {
	options
	ctx context.Context
	log io.Writer
	dir string // scratch
	inputs
	python *python // nil without the peers

	versus, costs, growth table
}

func main() {
	var o options
	flag.StringVar(&o.rows, "rows", "", "run only the groups whose name this regular expression matches: "+
		names(comparisons)+"; with -scaling, "+names(scalings))
	flag.BoolVar(&o.scaling, "scaling", false, "time each command and subject at its usual size and at ten times that")
	flag.BoolVar(&o.quick, "quick", false, "use small inputs and short trials, whose figures are only rough")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out, log io.Writer) (err error) {
	defer catch(&err)
	groups, wanted := comparisons, must(regexp.Compile(o.rows))
	if o.scaling {
		groups = scalings
	}
	b := &bench{options: o, ctx: ctx, log: log, dir: must(os.MkdirTemp("", "streamd-bench"))}
	defer os.RemoveAll(b.dir)
	fmt.Fprintf(out, "%s, %d cores, %s.\n", procField("/proc/cpuinfo", "model name"), runtime.NumCPU(), runtime.Version())
	if !o.scaling {
		fmt.Fprintln(out, b.loadInputs())
		fmt.Fprintln(out, b.startPython())
		defer b.python.stop()
	}
	defer b.print(out) // what has been measured, even after an interrupt

	start, ran := time.Now(), false
	for _, g := range groups {
		if wanted.MatchString(g.name) {
			check(ctx.Err())
			fmt.Fprintf(log, "%4.0f s  %s\n", time.Since(start).Seconds(), g.name)
			err = errors.Join(err, g.attempt(b))
			ran = true
		}
	}
	if !ran {
		return fmt.Errorf("-rows %q matches none of %s", o.rows, names(groups))
	}
	return err
}

// attempt lets the run go on after one group has failed.
func (g group) attempt(b *bench) (err error) {
	defer catch(&err)
	g.run(b)
	return nil
}

func names(groups []group) string {
	var all []string
	for _, g := range groups {
		all = append(all, g.name)
	}
	return strings.Join(all, ", ")
}

// sized returns n, or a tenth of it in a quick run.
func (b *bench) sized(n int) int {
	if b.quick {
		return max(n/10, 1)
	}
	return n
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}
