// Command streamd predicts laboratory fault failure from piezo samples, and
// earthquake probabilities from event catalogues, over NATS.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

// commands is the command tree. Each leaf is in a file of its own.
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Demo   demoCmd   `cmd:"" help:"Serve simulated rigs and a simulated catalogue, and show the predictions."`
	Serve  serveCmd  `cmd:"" help:"Run the daemon."`
	Status statusCmd `cmd:"" help:"List the channels and regions of a running daemon."`
	Reload reloadCmd `cmd:"" help:"Make a running daemon read its settings and bundles again."`

	Replay struct {
		Lab     replayLabCmd     `cmd:"" help:"Publish recordings as a rig would."`
		Catalog replayCatalogCmd `cmd:"" help:"Send catalogues to a feed, in time order."`
	} `cmd:"" help:"Publish files to a running daemon."`

	Feed struct {
		FDSN feedFDSNCmd `cmd:"" name:"fdsn" help:"Backfill a region from an FDSN event service, then follow it."`
	} `cmd:"" help:"Publish events from a web service to a running daemon."`

	Record recordCmd `cmd:"" help:"Write what a rig publishes to a file that train reads."`

	Failures failuresCmd `cmd:"" help:"Print the failures in a record of shear stress, as CSV that --failures reads."`

	Simulate struct {
		Lab     simulateLabCmd     `cmd:"" help:"Write a simulated rig's samples, failures and shear stress."`
		Catalog simulateCatalogCmd `cmd:"" help:"Write a simulated catalogue, with aftershocks."`
	} `cmd:"" help:"Write a simulated recording or catalogue."`

	Inspect inspectCmd `cmd:"" help:"Show how a recording, a log or a catalogue is read."`

	Features struct {
		Lab     featuresLabCmd     `cmd:"" help:"Print a row for each window of 150,000 samples."`
		Catalog featuresCatalogCmd `cmd:"" help:"Print a row for each event of a catalogue, after the first window."`
	} `cmd:"" help:"Print the features of files as CSV."`

	Predict struct {
		Lab     predictLabCmd     `cmd:"" help:"Print the time to failure for each window of recordings."`
		Catalog predictCatalogCmd `cmd:"" help:"Print a forecast for each event of a catalogue, or for each day."`
	} `cmd:"" help:"Print the messages that the daemon would publish for files."`

	Forecast forecastCmd `cmd:"" help:"Print one forecast from a catalogue: a summary, a map, or a CSEP or USGS file."`

	Train struct {
		Lab     trainLabCmd     `cmd:"" help:"Fit the time-to-failure model of a rig."`
		Catalog trainCatalogCmd `cmd:"" help:"Fit the forecast model of a region."`
	} `cmd:"" help:"Fit a model and score it on held-out data."`

	Evaluate struct {
		Lab     evaluateLabCmd     `cmd:"" help:"Score a time-to-failure model on labelled recordings."`
		Catalog evaluateCatalogCmd `cmd:"" help:"Score a forecast model on a catalogue."`
	} `cmd:"" help:"Score a model on labelled data."`

	Model struct {
		List modelListCmd `cmd:"" help:"List the built-in models."`
		Show modelShowCmd `cmd:"" help:"Print a model's data, scores and limits."`
		Save modelSaveCmd `cmd:"" help:"Write what a running daemon has learned about a rig, as a bundle."`

		Import struct {
			Lab     importLabCmd     `cmd:"" help:"Make a time-to-failure model from LightGBM trees."`
			Catalog importCatalogCmd `cmd:"" help:"Make a forecast model from XGBoost trees and their catalogue."`
		} `cmd:"" help:"Make a bundle from trees trained elsewhere."`
	} `cmd:"" help:"List, show, save and import models."`

	Config struct {
		Init  configInitCmd  `cmd:"" help:"Write a config for a lab's network, with logins."`
		Print configPrintCmd `cmd:"" help:"Print the settings that serve would use, without secrets."`
		Check configCheckCmd `cmd:"" help:"Check the settings and load their models."`
	} `cmd:"" help:"Write, print and check the daemon's settings."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := run(&app{ctx: ctx, stdout: os.Stdout, stderr: os.Stderr}, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "streamd:", err)
		os.Exit(1)
	}
}

func run(a *app, args []string) error {
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help" || args[0] == "version":
		args = append(slices.Clone(args[1:]), "--"+args[0])
	}
	parser, err := kong.New(reflect.New(branch(reflect.TypeFor[commands](), args)).Interface(),
		kong.Name("streamd"),
		kong.Description("Rolling predictions of laboratory fault failure and of earthquakes, over NATS."),
		kong.WithHyphenPrefixedParameters(true), // --mc -1
		kong.Vars{"version": "streamd " + programVersion()},
		kong.Writers(a.stdout, a.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	if err != nil {
		return err
	}
	command, err := parser.Parse(args)
	if err != nil {
		return explainUsage(err)
	}
	return runAbortable(*a, command)
}

// branch returns a tree of commands without those that the arguments cannot lead to. Reading
// the flags of them all would be half the time that the program takes to start.
func branch(tree reflect.Type, args []string) reflect.Type {
	var flags, named []reflect.StructField
	for field := range tree.Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); !isCommand {
			flags = append(flags, field)
		} else if len(args) > 0 && strings.ToLower(field.Name) == args[0] {
			field.Type = branch(field.Type, args[1:])
			named = append(named, field)
		}
	}
	if named == nil {
		return tree
	}
	return reflect.StructOf(append(flags, named...))
}

func runAbortable(a app, command *kong.Context) error {
	signals := a.ctx
	a.ctx, a.abort = context.WithCancelCause(signals)
	defer a.abort(nil)
	err := withRecordingAdvice(command.Run(&a))
	if a.ctx.Err() != nil && signals.Err() == nil {
		return context.Cause(a.ctx)
	}
	return err
}

// explainUsage adds what may follow an unfinished command, or where its flags are listed.
func explainUsage(err error) error {
	var parseError *kong.ParseError
	if !errors.As(err, &parseError) || parseError.Context.Selected() == nil {
		return fmt.Errorf("%w (see `streamd --help`)", err)
	}
	node := parseError.Context.Selected()
	if node.Leaf() {
		return fmt.Errorf("%w (see `%s --help`)", err, node.FullPath())
	}
	names := make([]string, len(node.Children))
	for i, child := range node.Children {
		names[i] = child.Name
	}
	return fmt.Errorf("%w (write `%s %s ...`)", err, node.FullPath(), strings.Join(names, "|"))
}
