package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/labquake/streamd/internal/delimited"
)

type inspectCmd struct {
	File   string   `arg:"" help:"A recording, a feature table, a log or a catalogue; - is standard input."`
	Kind   string   `enum:",recording,catalog,failures,stress" default:"" placeholder:"KIND" help:"Read the file as a recording, a catalogue, or a log of failures or stress. By default its content decides."`
	Inputs []string `group:"Recording" placeholder:"COLUMN" help:"Read the file as a table of your own measurements, with these columns."`
	JSON   bool     `help:"Print one JSON object."`

	recordingFlags
	catalogFlags
}

// description says how a file of any kind was read.
type description struct {
	File    string                `json:"file"`
	Kind    string                `json:"kind"`
	Format  string                `json:"format"`
	Summary string                `json:"summary"`
	Columns []delimited.ColumnUse `json:"columns,omitempty"`
	Notes   []string              `json:"notes,omitempty"`
}

// line is what every command says of a file that it reads.
func (d description) line() string {
	return delimited.Printable(d.File + ": " + d.Format + ", " + d.Summary)
}

func (d description) print(w io.Writer) error {
	var page strings.Builder
	fmt.Fprintln(&page, d.line())
	if len(d.Columns) > 0 {
		table := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
		fmt.Fprint(table, "\ncolumn\trole\tnote\n")
		for _, c := range d.Columns {
			fmt.Fprintf(table, "%s\t%s\t%s\n", delimited.Printable(delimited.Excerpt(c.Name)), c.Role, delimited.Printable(c.Note))
		}
		_ = table.Flush() // a strings.Builder cannot fail
	}
	if len(d.Notes) > 0 {
		fmt.Fprintln(&page)
	}
	for _, note := range d.Notes {
		fmt.Fprintln(&page, delimited.Printable(note))
	}
	var text strings.Builder
	for line := range strings.Lines(page.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// printable is a description with the further keys of its kind.
type printable interface{ print(w io.Writer) error }

func (c *inspectCmd) Run(a *app) error {
	d, err := c.describeFile(a)
	if err != nil {
		return err
	}
	if !c.JSON {
		return d.print(a.stdout)
	}
	out := json.NewEncoder(a.stdout)
	out.SetIndent("", "  ")
	return out.Encode(d)
}

// sniffSize is how much of a file tells its kind.
const sniffSize = 64 << 10

func (c *inspectCmd) describeFile(a *app) (printable, error) {
	file := os.Stdin
	if c.File != "-" {
		var err error
		if file, err = os.Open(c.File); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a directory: name one file in it", c.File)
	}
	if c.Kind == "failures" || c.Kind == "stress" {
		return c.describeLog(c.Kind)
	}
	in := bufio.NewReaderSize(file, sniffSize)
	if c.Kind == "catalog" || c.Kind == "" && c.Inputs == nil && (c.given() || startsCatalog(in)) {
		return c.describe(c.File, in)
	}
	if c.File == "-" || !info.Mode().IsRegular() {
		return c.describeRecording(a, "-", in) // a pipe can be read only once
	}
	return c.describeLabFile(a)
}
