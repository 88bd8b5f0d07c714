// Package store keeps the daemon's state in JetStream: events, forecasts, alerts, charts and what has
// been fitted or learned on disk, and recent lab predictions, statuses and leases in memory.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/wire"
)

// FormatVersion is the version of the file streams' messages. It is in each stream's metadata.
const FormatVersion = 1

const (
	formatKey = "streamd.format"
	// statusLifetime is how long the status of a stream that nobody serves any more is listed.
	statusLifetime = 5 * time.Second
	// smallStreamBytes bounds each stream that holds one message a subject.
	smallStreamBytes = 16 << 20

	// Together, the attempts at a write last longer than a leader election.
	writeAttempts = 5
	writeTimeout  = 3 * time.Second
)

// ErrDamaged means that stored data is missing or unreadable.
var ErrDamaged = errors.New("the stored data is damaged")

// ErrNewerFormat means that a later streamd wrote the data.
var ErrNewerFormat = errors.New("upgrade streamd: the stored data has a newer format")

// Store is safe for concurrent use.
type Store struct {
	js       jetstream.JetStream
	subjects wire.Subjects
	limits   config.Storage
	// diskError says why the server cannot write, since it gives a publisher no answer then.
	diskError func() error

	events, regions, forecasts, alerts, learned, charts, history, statuses, leases string // stream names
}

// New returns the store under a subject prefix. Ensure creates it.
func New(conn *nats.Conn, subjects wire.Subjects, limits config.Storage, diskError func() error) (*Store, error) {
	s := named(subjects, limits)
	s.diskError = diskError
	var err error
	s.js, err = jetstream.New(conn)
	return s, err
}

func named(subjects wire.Subjects, limits config.Storage) *Store {
	name := namePrefix(subjects)
	return &Store{
		subjects: subjects, limits: limits,
		events: name + "events", regions: name + "regions", forecasts: name + "forecasts", learned: name + "learned",
		alerts: name + "alerts", charts: name + "charts", history: name + "history", statuses: name + "statuses", leases: name + "leases",
	}
}

func namePrefix(subjects wire.Subjects) string {
	return strings.ReplaceAll(string(subjects), ".", "_") + "_"
}

// Layout describes the streams, for repairing their files while no server runs.
type Layout struct {
	Streams           []jetstream.StreamConfig
	Events, Forecasts string // the names of two of them
	Pollers           string // the name of the stream in which FDSN pollers keep their progress
}

// NewLayout returns the layout under a subject prefix.
func NewLayout(subjects wire.Subjects, limits config.Storage) Layout {
	s := named(subjects, limits)
	return Layout{Streams: s.streams(), Events: s.events, Forecasts: s.forecasts, Pollers: "KV_" + namePrefix(subjects) + "feeds"}
}

// CheckFormat returns an error that wraps ErrNewerFormat if a later streamd made the stream.
func CheckFormat(stream *jetstream.StreamConfig) error {
	if format, _ := strconv.Atoi(stream.Metadata[formatKey]); format > FormatVersion {
		return fmt.Errorf("%w (%d; this streamd reads %d)", ErrNewerFormat, format, FormatVersion)
	}
	return nil
}

// MemoryBytes returns the room that the memory streams need: the history, the statuses and the leases.
func MemoryBytes(limits config.Storage) int64 { return limits.HistoryMiB<<20 + 2*smallStreamBytes }

// Ensure creates what is missing, and returns the bucket of leases. It must be called again
// after a reconnection, since a server that restarts forgets its memory streams.
func (s *Store) Ensure(ctx context.Context) (jetstream.KeyValue, error) {
	// A leaf node reports a cluster's name even if it stands alone, so only JetStream can say
	// whether it keeps several copies.
	const notClustered = 10074
	bucket, err := s.ensure(ctx, cmp.Or(s.limits.Replicas, 3))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == notClustered && s.limits.Replicas == 0 {
		return s.ensure(ctx, 1)
	}
	return bucket, err
}

func (s *Store) ensure(ctx context.Context, replicas int) (jetstream.KeyValue, error) {
	for _, stream := range s.streams() {
		if stream.Storage == jetstream.FileStorage && s.diskError() != nil {
			continue
		}
		stream.Replicas = replicas
		if err := s.ensureStream(ctx, stream); err != nil {
			return nil, explain(stream.Name, err)
		}
	}
	bucket, err := s.js.KeyValue(ctx, s.leases)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		bucket, err = s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket: s.leases, Storage: jetstream.MemoryStorage, MaxBytes: smallStreamBytes, Replicas: replicas,
		})
	}
	if err != nil {
		return nil, explain(s.leases, err)
	}
	return bucket, nil
}

func (s *Store) streams() []jetstream.StreamConfig {
	format := map[string]string{formatKey: strconv.Itoa(FormatVersion)}
	return []jetstream.StreamConfig{{
		// A full stream refuses new events: catalogue history is never aged out.
		Name: s.events, Subjects: []string{s.subjects.Store("feeds", ">")}, Metadata: format,
		MaxBytes: s.limits.EventsMiB << 20, Discard: jetstream.DiscardNew,
	}, {
		// This is separate from the forecasts, so that a busy region cannot push out a quiet one's state.
		Name: s.regions, Subjects: []string{s.subjects.Store("regions", "*")}, Metadata: format,
		MaxBytes: smallStreamBytes, MaxMsgsPerSubject: 1,
	}, {
		Name: s.forecasts, Subjects: []string{s.subjects.Store("forecasts", "*")}, Metadata: format,
		MaxBytes: s.limits.ForecastsMiB << 20,
	}, {
		Name: s.learned, Subjects: []string{s.subjects.Store("learned", "*", "*")}, Metadata: format,
		MaxBytes: learnedBytes, MaxMsgsPerSubject: 1,
	}, {
		Name: s.charts, Subjects: []string{s.subjects.Store("charts", ">")}, Metadata: format,
		MaxBytes: chartsBytes, AllowRollup: true,
	}, {
		// The server keeps each channel's last alert, so that one which outlives its instance can be cleared.
		Name: s.alerts, Subjects: []string{s.subjects.Alerts(wire.Lab, ">")}, Metadata: format,
		MaxBytes: smallStreamBytes, MaxMsgsPerSubject: 1, NoAck: true,
	}, {
		Name: s.history, Subjects: []string{s.subjects.Predictions(wire.Lab, ">"), s.subjects.Predictions(wire.Rig, ">")},
		Storage: jetstream.MemoryStorage, MaxBytes: s.limits.HistoryMiB << 20, NoAck: true,
	}, {
		Name: s.statuses, Subjects: []string{s.subjects.Status(">")},
		Storage: jetstream.MemoryStorage, MaxBytes: smallStreamBytes, MaxMsgsPerSubject: 1, MaxAge: statusLifetime, NoAck: true,
	}}
}

// ensureStream only ever grows an existing stream. The server would delete messages to fit a
// smaller size, which may be just the default of an instance that has joined.
func (s *Store) ensureStream(ctx context.Context, want jetstream.StreamConfig) error {
	stream, err := s.js.Stream(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = s.js.CreateStream(ctx, want)
		return err
	}
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	if err := CheckFormat(&info.Config); err != nil {
		return err
	}
	if unlimited := info.Config.MaxBytes < 0; unlimited || info.Config.MaxBytes >= want.MaxBytes {
		return nil
	}
	info.Config.MaxBytes = want.MaxBytes
	_, err = s.js.UpdateStream(ctx, info.Config)
	return err
}

// Transient reports whether err is one that the end of an election or a reconnection would cure.
func Transient(err error) bool {
	// stillInProcess is the answer to a write that is sent again while the first try waits for a quorum.
	const clusterUnavailable, stillInProcess = 10008, 10158
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.ErrorCode == clusterUnavailable || refusal.ErrorCode == stillInProcess
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, nats.ErrDisconnected) || errors.Is(err, nats.ErrTimeout)
}

func explain(stream string, err error) error {
	if Transient(err) {
		return fmt.Errorf("the JetStream stream %s does not answer: look in the server's log for a full disk or a lost quorum (%w)", stream, err)
	}
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) ||
		errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return fmt.Errorf("the NATS server has no JetStream: start it with -js, or look in its log for a full disk (%w)", err)
	}
	const noMemory, noDisk = 10028, 10047
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && (refusal.ErrorCode == noMemory || refusal.ErrorCode == noDisk) {
		return fmt.Errorf("the NATS server has no room for the stream %s: raise its JetStream limits, or lower the settings under storage (%w)", stream, err)
	}
	return fmt.Errorf("JetStream stream %s: %w", stream, err)
}

// publish stores a message in a file stream. Its id makes it safe to send again when no answer comes.
func (s *Store) publish(ctx context.Context, stream, subject string, data []byte, options ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	return s.publishMsg(ctx, stream, &nats.Msg{Subject: subject, Data: data}, options...)
}

func (s *Store) publishMsg(ctx context.Context, stream string, msg *nats.Msg, options ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	options = append(options, jetstream.WithMsgID(rand.Text()), jetstream.WithRetryAttempts(int(writeTimeout/jetstream.DefaultPubRetryWait)))
	var err error
	for range writeAttempts {
		if s.diskError() != nil {
			break
		}
		var ack *jetstream.PubAck
		attempt, cancel := context.WithTimeout(ctx, writeTimeout)
		ack, err = s.js.PublishMsg(attempt, msg, options...)
		cancel()
		if err == nil {
			return ack, nil
		}
		if !Transient(err) || ctx.Err() != nil || !s.js.Conn().IsConnected() {
			break
		}
	}
	return nil, cmp.Or(s.diskError(), explain(stream, err))
}

// namesUnder returns, in order, the tokens that follow a path in the subjects that a stream holds.
func (s *Store) namesUnder(ctx context.Context, name string, path ...string) ([]string, error) {
	stream, err := s.js.Stream(ctx, name)
	if err != nil {
		return nil, explain(name, err)
	}
	prefix := s.subjects.Store(path...) + "."
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(prefix+"*"))
	if err != nil {
		return nil, explain(name, err)
	}
	var names []string
	for subject := range info.State.Subjects {
		names = append(names, strings.TrimPrefix(subject, prefix))
	}
	slices.Sort(names)
	return names, nil
}

// last returns the newest message on a subject, or nil.
func (s *Store) last(ctx context.Context, name, subject string) (*jetstream.RawStreamMsg, error) {
	stream, err := s.js.Stream(ctx, name)
	if err != nil {
		return nil, cmp.Or(s.diskError(), explain(name, err))
	}
	msg, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return msg, err
}
