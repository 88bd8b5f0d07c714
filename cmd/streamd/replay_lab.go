package main

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/model/lab/scan"
)

// maxReplayChunk bounds the memory of --chunk. A message is cut to the server's limit in any case.
const maxReplayChunk = 1 << 24

type replayLabCmd struct {
	Files   []string      `arg:"" name:"file" help:"Recordings, or directories of them; - is standard input. Each is a new run."`
	Rig     string        `default:"rig1" help:"Rig to publish as."`
	Channel string        `placeholder:"NAME" help:"Name for a recording's only channel. By default it keeps its heading, or is ch1."`
	Speed   float64       `default:"1" help:"Times the data's own rate; 0 is as fast as the daemon takes it."`
	Chunk   int           `default:"32768" help:"Samples of each channel in a message."`
	Timeout time.Duration `default:"30s" help:"How long to wait for the daemon's answer to a chunk."`

	recordingFlags
	spanFlags
	inputsFlag
	logFlags
	natsFlags
}

func (c *replayLabCmd) Validate() error {
	switch {
	case !(c.Speed >= 0) || math.IsInf(c.Speed, 0):
		return fmt.Errorf("--speed is %g: give a positive number, or 0 for as fast as possible", c.Speed)
	case c.Chunk < 1 || c.Chunk > maxReplayChunk:
		return fmt.Errorf("--chunk is %d: give 1 to %d samples", c.Chunk, maxReplayChunk)
	case c.Timeout <= 0:
		return errors.New("--timeout must be positive")
	}
	return nil
}

func (c *replayLabCmd) Run(a *app) error {
	options, err := c.optionsWithin(c.spanFlags)
	if err != nil {
		return err
	}
	paths, err := recording.Expand(c.Files)
	if err != nil {
		return err
	}
	logs, err := c.readLogs(a, len(paths), &options)
	if err != nil {
		return err
	}
	conn, err := c.dial(a, "replay")
	if err != nil {
		return err
	}
	defer conn.Close()
	settings := client.LabReplay{Prefix: c.Prefix, Rig: c.Rig, Channel: c.Channel, Speed: c.Speed, Chunk: c.Chunk, Timeout: c.Timeout}
	options.Inputs = c.Inputs
	for i, path := range paths {
		settings.Marks, settings.Stress = logs[i].Marks, logs[i].Stress
		if settings.Start, err = replayRecording(a, conn, path, options, settings); err != nil {
			return err
		}
	}
	return nil
}

// replayRecording returns the time at which the recording ends.
func replayRecording(a *app, conn *nats.Conn, path string, options recording.Options, settings client.LabReplay) (time.Time, error) {
	file, err := recording.Open(path, options)
	if err != nil {
		return time.Time{}, err
	}
	defer file.Close()
	log, info := a.logger(), file.Info()
	// A replay lasts as long as its recording, so a wrong rate or role is best seen at the start.
	knownAtStart := info.Kind == recording.KindRecording && !info.AsArrived
	if knownAtStart {
		log.Info().Msg(file.Report().Line())
		if !info.HasStress && !info.HasLabels && settings.Marks == nil && settings.Stress == nil {
			log.Info().Msgf("%s has no shear stress or failures, so the daemon cannot learn from it: give --stress-column, --stress or --failures", info.Name)
		}
	}
	sent, err := client.ReplayLab(a.ctx, conn, file, settings)
	if !knownAtStart {
		log.Info().Msg(file.Report().Line())
	}
	for _, note := range file.Notes() {
		log.Warn().Msg(note)
	}
	if err == nil && settings.Marks != nil && sent.Marks == 0 {
		log.Warn().Msgf("%s: %v", info.Name, withLabAdvice(scan.ErrClocksDiffer))
	}
	if err == nil {
		log.Info().Str("file", info.Name).Int64("samples", sent.Samples).Msg("replayed")
	}
	return sent.End, withLabAdvice(err)
}
