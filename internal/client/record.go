package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

// syncInterval is the most that a power cut takes from a recording.
const syncInterval = time.Second

// RecordSettings say what to record.
type RecordSettings struct {
	Prefix   wire.Subjects
	Rig      string
	Dir      string
	Defaults ingest.Defaults // for the headers that the rig leaves out

	// With Extract, the recording holds each complete window's features in place of the samples.
	// It returns them with the scale that it gave the samples, or false for a window that has none.
	FeatureNames []string
	Extract      func(channel string, w ingest.Window) (row recording.Row, ok bool)

	// Report is called when the recorder is listening, and then every second.
	Report func(RecordStatus)
	// Refused is called for the first refusal of each kind on each subject.
	Refused func(subject string, cause error)
}

// RecordStatus is what a recording holds so far, and what it lacks.
type RecordStatus struct {
	Path            string
	Channels        int
	Samples, Rows   int64 // the rows are of features
	Inputs          int64 // rows
	Marks, Readings int64
	LostSamples     int64 // in gaps too long to join, by the rig's own indices
	UnusableWindows int64 // left out of a recording of features
	DroppedMessages int64 // because the recorder fell behind
	Reconnects      int64 // what was sent meanwhile is missing
	Rejected        int64
	LastRejection   string
	AssumedFormat   bool // some chunk stated no format
}

// Record writes a rig's samples, inputs, marks and stress to a new file in a directory until ctx ends.
// It answers no request: the daemon does that.
func Record(ctx context.Context, conn *nats.Conn, settings RecordSettings) (RecordStatus, error) {
	if err := wire.CheckName("rig", settings.Rig); err != nil {
		return RecordStatus{}, err
	}
	name := publish.FreshRun()
	file, err := createRecording(settings.Dir, url.QueryEscape(settings.Rig)+"-"+name+recording.Extension)
	if err != nil {
		return RecordStatus{}, err
	}
	r := &recorder{
		RecordSettings: settings, defaultRun: name, channels: map[string]*recordedChannel{}, reported: map[refusalKind]bool{},
		writer: recording.NewWriter(file, settings.FeatureNames), status: RecordStatus{Path: file.Name()},
	}
	err = r.listen(ctx, conn, file)
	r.finish()
	err = errors.Join(cmp.Or(err, r.err, r.writer.Close(), file.Sync()), file.Close())
	status := r.tally()
	if status.Samples+status.Inputs+status.Marks+status.Readings == 0 {
		err = errors.Join(cmp.Or(err, nothingRecorded(settings, status)), os.Remove(file.Name()))
	}
	return status, err
}

func createRecording(dir, name string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func nothingRecorded(settings RecordSettings, status RecordStatus) error {
	if status.Rejected > 0 {
		return fmt.Errorf("nothing was recorded, as every message was rejected; the last: %s", status.LastRejection)
	}
	return fmt.Errorf("nothing was recorded: no message came on %s or %s", settings.Prefix.Samples(settings.Rig, "*"), settings.Prefix.Inputs(settings.Rig, "*"))
}

func (r *recorder) listen(ctx context.Context, conn *nats.Conn, file *os.File) error {
	if err := r.writer.Flush(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var err error
	r.inbox, err = openInbox(ctx, conn, r.Prefix.Samples(r.Rig), r.Prefix.Samples(r.Rig, ">"), r.Prefix.Inputs(r.Rig, "*"), r.Prefix.Failures(r.Rig), r.Prefix.Stress(r.Rig))
	if err != nil {
		return err
	}
	r.Report(r.tally())
	ticker := time.NewTicker(syncInterval)
	defer ticker.Stop()
	for r.err == nil {
		select {
		case message, open := <-r.inbox.queue:
			if !open {
				return nil
			}
			r.take(message)
			if r.inbox.done(message) {
				r.err = cmp.Or(r.err, r.writer.Flush())
			}
		case <-ticker.C:
			r.err = cmp.Or(r.writer.Flush(), file.Sync())
			r.Report(r.tally())
		}
	}
	return r.err
}
