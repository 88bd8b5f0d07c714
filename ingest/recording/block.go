package recording

import (
	"io"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/wire"
)

// Options say what a file does not say about itself.
type Options struct {
	Rate   float64 // samples a second; overrides the file's
	Format string  // of a raw binary file, as [ingest.ParseFormat] reads it

	// DefaultRate and Start, the time of the first sample, are for a file that gives none. They are
	// not put in its blocks: see [Reader.Rate] and [Reader.Start].
	DefaultRate float64
	Start       time.Time
	// Span leaves out the samples, rows, marks and stress that lie outside it.
	Span Span

	// Channels picks some of the file's channels by name, or else names all of them. A lone
	// number N names them ch1 to chN. For a raw file it says how many are interleaved.
	Channels []string

	// Group picks a group of a TDMS file, by its name or its number from 1. The default is the
	// one with the most samples.
	Group string

	// StressColumn names the column or channel of shear stress, or gives its number from 1. By
	// default it is one with a heading such as "shear_stress". In a TDMS file it may be in any group.
	StressColumn string

	// Inputs says that the file is a table of the user's own measurements, with their times,
	// and names the columns to read. They are given as [Row]s of the channel ch1.
	Inputs []string
	// Extra names further columns of any table, for [Row.Extra] or [Block.Extra].
	Extra []string

	// Deviation, if set, refuses a feature table whose rows state another [Row.Deviation].
	Deviation string

	Features []string  // the column names that make a table a feature table
	Stdin    io.Reader // read for the path "-"; by default the process's
}

// The kinds of file.
const (
	KindRecording = "recording"
	KindFeatures  = "feature table"
	KindInputs    = "table of inputs"
	KindFailures  = "failure log"
	KindStress    = "stress log"
)

// Column says what a column is used for, and why.
type Column = delimited.ColumnUse

// LeftOut is the role of a [Column] that is not used.
const LeftOut = delimited.LeftOut

// Info is what is known about a file once it is open.
type Info struct {
	Name    string   // for messages: the path, or "standard input"
	Format  string   // such as "WAV" or "Rigol CSV"
	Kind    string   // one of the Kind constants
	Columns []Column // every column, or channel of a binary file, and what it is used for
	Groups  []string // of a TDMS file: those that hold numbers
	Group   string   // the one that is read

	// Channels are a recording's channels. It is nil where each block names its own: in feature
	// tables and in streamd's own recordings.
	Channels   []string
	Rate       float64 // from the options, else the file's header or time column; else 0
	RateSource string  // where Rate came from, such as "stated as Delta_X"

	Features  []string // not nil in a feature table: the names of each [Row]'s values
	HasLabels bool     // there is a time-to-failure column
	HasStress bool     // there is a shear stress column
	AsArrived bool     // as in streamd's own recordings: there may be disorder and repeats, and marks after their samples
	Unrelated bool     // each window is a run of its own, in no order
}

// Block is the next piece of a file. Any part of it may be empty.
type Block struct {
	// Chunk has its index, its run and the names of its channels. Its rate is 0 and its time is
	// zero if the file has none. Times given in seconds count from [Epoch].
	Chunk ingest.Chunk

	// Labels (seconds to failure) and Stress have a value for each frame of Chunk, or are nil.
	// An empty cell is NaN.
	Labels, Stress []float64
	Extra          [][]float64 // likewise, for each of [Options.Extra]

	Rows     []Row               // of a feature table
	Marks    []wire.Failure      // stored in streamd's own recordings
	Readings []wire.StressSample // stress samples, stored likewise
}

// keepFrames leaves the block its frames from from to to (exclusive).
func (b *Block) keepFrames(from, to int) {
	b.Chunk = b.Chunk.Slice(from, to)
	for _, column := range []*[]float64{&b.Labels, &b.Stress} {
		if *column != nil {
			*column = (*column)[from:to]
		}
	}
	for i, column := range b.Extra {
		b.Extra[i] = column[from:to]
	}
}

// Row is the features of one window.
type Row struct {
	Channel, Run string
	ID           string    // from a "segment" column
	Index        int64     // where the window ends; in a table of inputs, the row's number from 1
	Time         time.Time // likewise; zero if unknown
	Rate         float64   // 0 if unknown
	Scale        float64   // what the samples were multiplied by for their features; 0 if unknown
	Label        float64   // seconds to failure; NaN if unknown
	Stress       float64   // NaN if unknown
	Values       []float64 // in the order of [Info.Features]; NaN for an empty cell
	Extra        []float64 // in the order of [Options.Extra]

	Deviation string // that set the denoiser's threshold, "mean" or "median"; "" if unknown
	Clipped   bool   // the converter was saturated
	// UnclippedStd is a clipped window's standard deviation as it would be without clipping; 0 if unknown.
	UnclippedStd float64
}
