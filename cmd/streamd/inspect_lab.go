package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"
	"unicode"

	"github.com/labquake/streamd/ingest/recording"
)

// labDescription is what `inspect` says of a recording, a table of windows or inputs, or a log.
type labDescription struct {
	description

	Channels      []string  `json:"channels,omitempty"`
	Samples       int64     `json:"samples,omitempty"` // of each channel
	Rate          float64   `json:"rate,omitempty"`
	RateSource    string    `json:"rate_source,omitempty"`
	Rows          int64     `json:"rows,omitempty"`
	Runs          int       `json:"runs,omitempty"`
	Failures      int       `json:"failures,omitempty"`
	StressSamples int       `json:"stress_samples,omitempty"`
	Group         string    `json:"group,omitempty"`
	Groups        []string  `json:"groups,omitempty"`
	First         time.Time `json:"first,omitzero"`
	Last          time.Time `json:"last,omitzero"`
}

func describeReport(r recording.Report) labDescription {
	d := labDescription{
		description: description{File: r.Name, Kind: r.Kind, Format: r.Format, Summary: r.Summary(), Columns: r.Columns},
		Channels:    r.Channels, Samples: r.Samples, Rate: r.Rate, RateSource: r.RateSource, Rows: r.Rows, Runs: r.Runs,
		Failures: r.Marks, StressSamples: r.StressSamples, Group: r.Group, Groups: r.Groups, First: r.First, Last: r.Last,
	}
	for _, note := range r.Notes {
		letters := []rune(note)
		d.Notes = append(d.Notes, string(unicode.ToUpper(letters[0]))+string(letters[1:])+".")
	}
	if r.Rate == 0 && (r.Kind == recording.KindRecording || r.Kind == recording.KindFeatures) {
		d.Notes = append(d.Notes, "The file gives no rate, so commands assume their model's, or 4 MHz. Give the true one with --rate.")
	}
	if len(r.Groups) > 1 {
		d.Notes = append(d.Notes, "--group picks another group, by name or number:")
		for i, group := range r.Groups {
			d.Notes = append(d.Notes, fmt.Sprintf("  %d  %s", i+1, group))
		}
	}
	return d
}

// describeLabFile reads a file as a recording, or else as the log that it looks like.
func (c *inspectCmd) describeLabFile(a *app) (labDescription, error) {
	d, err := c.describeRecording(a, c.File, nil)
	if c.Kind != "" || len(c.Channels)+len(c.Inputs) > 0 || c.Rate != 0 || c.Format != "" {
		return d, err
	}
	// A log has no column of samples, or times that are too far apart for samples.
	if !errors.Is(err, recording.ErrNoSamples) && !errors.Is(err, recording.ErrUnknownRate) && !errors.Is(err, recording.ErrMessages) {
		return d, err
	}
	for _, kind := range []string{"stress", "failures"} {
		log, logErr := c.describeLog(kind)
		if log.Format == "JSON" && logErr == nil || isLogTable(log.Columns) {
			return log, logErr
		}
	}
	return d, err
}

// logHeading matches the headings of a log, and the names that columns without one are given.
var logHeading = regexp.MustCompile(`(?i)^column \d|time|date|index|sample|run|cycle|drop|duration|interval|comment|note|shear|^stress|tau|friction|value`)

// isLogTable reports whether a table has the columns that its reader needs, and only a log's.
func isLogTable(columns []recording.Column) bool {
	return slices.ContainsFunc(columns, func(c recording.Column) bool { return c.Role != recording.LeftOut }) &&
		!slices.ContainsFunc(columns, func(c recording.Column) bool { return !logHeading.MatchString(c.Name) })
}

func (c *inspectCmd) describeLog(kind string) (labDescription, error) {
	var report recording.Report
	var err error
	if kind == "stress" {
		_, report, err = recording.ReadStressWithReport(c.File, c.StressColumn)
	} else {
		_, report, err = recording.ReadMarksWithReport(c.File)
	}
	return describeReport(report), err
}

func (c *inspectCmd) describeRecording(a *app, path string, stdin io.Reader) (labDescription, error) {
	options, err := c.recordingFlags.options()
	if err != nil {
		return labDescription{}, err
	}
	options.Stdin, options.Inputs = stdin, c.Inputs
	r, err := recording.Open(path, options)
	if err != nil {
		return labDescription{}, err
	}
	defer r.Close()
	for err == nil {
		if _, err = r.Next(); a.ctx.Err() != nil {
			err = a.ctx.Err()
		}
	}
	if !errors.Is(err, io.EOF) {
		return labDescription{}, err
	}
	return describeReport(r.Report()), nil
}
