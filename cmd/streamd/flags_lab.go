package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/report/labreport"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/labtrain"
	"github.com/labquake/streamd/model/lab/scan"
)

// windowFlags is embedded in every command that cuts recordings into windows.
type windowFlags struct {
	recordingFlags
	spanFlags
	Hop     int       `group:"Recording" default:"150000" help:"Samples from one window to the next."`
	JoinGap int       `group:"Recording" default:"256" help:"The longest gap, in samples, that a window may span."`
	Start   time.Time `group:"Recording" placeholder:"TIME" help:"RFC 3339 time of the first sample, if the file does not say."`
}

// scanConfig expands directories among the files, and says how to read them.
func (f *windowFlags) scanConfig(a *app, files []string) ([]string, scan.Config, error) {
	c := scan.Config{Hop: f.Hop, JoinGap: f.JoinGap, Note: a.note}
	if f.Hop < 1 {
		return nil, c, fmt.Errorf("--hop is %d; it must be 1 or more", f.Hop)
	}
	if f.JoinGap == 0 {
		c.JoinGap = -1 // to a stream, 0 is the default
	}
	var err error
	if c.Options, err = f.optionsWithin(f.spanFlags); err != nil {
		return nil, c, err
	}
	c.Options.Start = f.Start
	paths, err := recording.Expand(files)
	return paths, c, err
}

// labelFlags is embedded in every command that needs the true time to failure.
type labelFlags struct {
	windowFlags
	logFlags
}

// load reads and labels the files. adjust says what to make of their windows.
func (f *labelFlags) load(a *app, files []string, adjust func(*scan.Config), show model.Progress) ([]*scan.Series, error) {
	progress := startReading(show)
	defer progress.Done()
	paths, c, err := f.scanConfig(a, files)
	if err != nil {
		return nil, err
	}
	labels, err := f.labels(&c.Options)
	if err != nil {
		return nil, err
	}
	adjust(&c)
	series, err := scan.Load(a.ctx, paths, c, labels, func() { progress.Add(1) })
	return series, withLabAdvice(err)
}

// labAdvice says which flag deals with each of the lab packages' errors.
var labAdvice = []struct {
	cause  error
	advice string
}{
	{client.ErrSeveralChannels, "pick one with --channels"},
	{scan.ErrTooManyChannels, "pick some with --channels"},
	{scan.ErrNoAmplitude, "make it with `streamd features lab --set all`"},
	{scan.ErrClocksDiffer, "set --clock-offset, or --start if the recording has no times"},
	{labtrain.ErrNoLabels, "give --failures or --stress"},
	{labtrain.ErrNoCycle, "give --failures or --stress, on the files' clock (--clock-offset)"},
	{labtrain.ErrNoTarget, "--target names a column of the file; with --learn, the file must be a feature table or be read with --inputs"},
	{scan.ErrTooShort, "for a table of your own measurements, give --inputs"},
	{labtrain.ErrPace, "set it with --rate"},
	{labtrain.ErrScale, "use one --scale throughout"},
	{labtrain.ErrChannel, "--channels picks other channels"},
}

func withLabAdvice(err error) error {
	for _, a := range labAdvice {
		if errors.Is(err, a.cause) {
			return fmt.Errorf("%w; %s", err, a.advice)
		}
	}
	return err
}

// labFilesError names the files that an error is about, and adds any advice. It returns nil for no error.
func labFilesError(files []string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", baseNames(files), withLabAdvice(err))
}

func startReading(show model.Progress) model.Stage { return show.Start("Reading windows", 0) }

// denoiseFlags is embedded in the commands that choose how features are computed.
type denoiseFlags struct {
	Deviation string `default:"mean" enum:"mean,median" help:"The absolute deviation that sets the denoiser's threshold: mean or median."`
}

func (f *denoiseFlags) settings() dsp.Settings { return dsp.Settings{Deviation: f.Deviation} }

// labBundleFlags is embedded in the commands that make a lab model.
type labBundleFlags struct {
	denoiseFlags
	Name  string   `placeholder:"NAME" help:"The model's name in messages. The default is that of its file."`
	About string   `placeholder:"TEXT" help:"What the data is, for 'model show'. The default is the files' names."`
	Limit []string `sep:"none" placeholder:"TEXT" help:"A limit of the model, for 'model show'. It may be repeated."`
}

func (f *labBundleFlags) trainConfig(a *app, out string, files []string) labtrain.Config {
	c := labtrain.Config{Name: modelName(f.Name, out), Data: f.About, Limits: f.Limit, Settings: f.settings(), Progress: a.progress}
	if c.Data == "" {
		c.Data = baseNames(files)
	}
	return c
}

// labScoreFlags is embedded in the commands that score a lab model.
type labScoreFlags struct {
	HeldOut string `placeholder:"FILE" help:"Write the predictions that the scores come from, as CSV."`
	Report  string `placeholder:"DIR" help:"Write a page of scores and plots."`
	JSON    bool   `help:"Print the scores as JSON."`
}

func (f *labScoreFlags) write(a *app, result *labtrain.Result) error {
	var err error
	if f.JSON {
		err = result.WriteJSON(a.stdout)
	} else {
		err = labreport.WriteText(a.stdout, result)
	}
	if err == nil && f.HeldOut != "" {
		var table bytes.Buffer
		err = cmp.Or(result.WriteHeldOut(&table), os.WriteFile(f.HeldOut, table.Bytes(), 0o666))
	}
	if err != nil || f.Report == "" {
		return err
	}
	path, err := labreport.Page(result).Save(f.Report)
	if err == nil {
		fmt.Fprintln(a.stderr, "wrote", path)
	}
	return err
}

func openLabModel(nameOrPath string) (*model.Bundle, *lab.Model, error) {
	bundle, err := builtin.Open(nameOrPath)
	if err != nil {
		return nil, nil, err
	}
	m, err := lab.NewModel(bundle)
	return bundle, m, err
}
