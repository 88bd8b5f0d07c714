package client

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/labquake/streamd/internal/client/fdsn"
	"github.com/labquake/streamd/wire"
)

// FDSNFeed polls an FDSN event service and sends what it finds to a feed.
//
// Its resume point is kept in JetStream beside the daemon's events, so that the
// two survive together: a daemon that starts afresh is backfilled afresh.
type FDSNFeed struct {
	Poller fdsn.Poller // Run sets its Resume and its callbacks
	Conn   *nats.Conn
	// ResumeConn, if set, is used in place of Conn for the resume point.
	ResumeConn *nats.Conn
	Subjects   wire.Subjects
	Feed       string
	Log        zerolog.Logger
	// StopIfRefused ends Run if the service or the daemon refuses the first
	// request, which suits a person at a terminal. Otherwise every failure is retried.
	StopIfRefused bool

	failures int  // in a row
	started  bool // a request has succeeded
	live     bool
	unsaved  bool
	// forbidden says that the login may not use JetStream. The server answers such a
	// request with silence, so each further one would hold the poller up.
	forbidden bool
}

// Run returns nil when ctx ends. The caller has checked the feed's name.
func (f *FDSNFeed) Run(ctx context.Context) error {
	sender := &EventSender{Conn: f.Conn, Subject: f.Subjects.Events(f.Feed), Source: f.Poller.Query(), Answered: f.logAnswer}
	f.Log = f.Log.With().Str("feed", f.Feed).Logger()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var refusal error
	f.Poller.Resume = f.loadResume(ctx)
	f.Poller.Checkpoint = func(r fdsn.Resume) { f.checkpoint(ctx, r) }
	f.Poller.Failed = func(err error, retry time.Duration) {
		if f.StopIfRefused && !f.started && (errors.Is(err, fdsn.ErrRefused) || errors.Is(err, errEventsRefused)) {
			refusal = err
			stop()
		} else if f.failures++; f.failures == 1 {
			f.Log.Warn().Err(err).Stringer("retry_in", retry).Msg("polling failed; retrying until it works")
		}
	}
	f.Poller.Rejected = func(reason string) { f.Log.Warn().Str("cause", reason).Msg("the service sent a bad event") }
	err := f.Poller.Run(ctx, sender.Send)
	return errors.Join(err, refusal)
}

func (f *FDSNFeed) logAnswer(events int, ack wire.EventsAck) {
	if events > 0 {
		f.Log.Info().Int("stored", ack.Stored).Int("rejected", ack.Rejected).Msg("sent events")
	}
	for _, reason := range ack.Rejections {
		f.Log.Warn().Str("cause", reason).Msg("the daemon rejected an event")
	}
}

func (f *FDSNFeed) checkpoint(ctx context.Context, r fdsn.Resume) {
	if f.failures > 0 {
		f.Log.Info().Int("failures", f.failures).Msg("polling works again")
	}
	if !f.live && time.Since(r.Listed) < time.Hour {
		f.live = true
		f.Log.Info().Msg("caught up; following new events")
	}
	if f.failures, f.started = 0, true; f.forbidden {
		return
	}
	err := f.saveResume(ctx, r)
	if err != nil && !f.unsaved && ctx.Err() == nil {
		f.Log.Warn().Err(err).Msg("cannot keep the resume point; a restart will backfill again")
	}
	f.unsaved = err != nil
}

// resumeKey differs between the queries that may share one feed.
func (f *FDSNFeed) resumeKey() string {
	return base64.RawURLEncoding.EncodeToString([]byte(f.Feed)) + "." + f.Poller.Query()
}

func (f *FDSNFeed) bucket(ctx context.Context) (jetstream.KeyValue, error) {
	const maxBytes = 32 << 20
	name := strings.ReplaceAll(string(f.Subjects), ".", "_") + "_feeds"
	js, err := jetstream.New(cmp.Or(f.ResumeConn, f.Conn))
	if err != nil {
		return nil, err
	}
	bucket, err := js.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, MaxBytes: maxBytes})
	}
	return bucket, err
}

// loadResume gives the zero point if there is none: starting over is always safe.
func (f *FDSNFeed) loadResume(ctx context.Context) (r fdsn.Resume) {
	bucket, err := f.bucket(ctx)
	if err != nil {
		if f.forbidden = errors.Is(cmp.Or(f.ResumeConn, f.Conn).LastError(), nats.ErrPermissionViolation); f.forbidden {
			f.Log.Info().Msg("this login may not keep a resume point, so every start backfills again; repeats change nothing")
		}
		return r
	}
	entry, err := bucket.Get(ctx, f.resumeKey())
	if err != nil || json.Unmarshal(entry.Value(), &r) != nil {
		return fdsn.Resume{}
	}
	f.Log.Info().Time("listed_to", r.Listed).Msg("resuming")
	return r
}

func (f *FDSNFeed) saveResume(ctx context.Context, r fdsn.Resume) error {
	value, err := json.Marshal(r)
	if err != nil {
		return err
	}
	bucket, err := f.bucket(ctx)
	if err != nil {
		return fmt.Errorf("open the bucket: %w", err)
	}
	_, err = bucket.Put(ctx, f.resumeKey(), value)
	return err
}
