package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/model"
)

// The keys of a fitted model's metadata.
const (
	settingsKey = "settings"
	eventsKey   = "events"
)

// FittedModel is a model that a region has fitted to its own feed.
type FittedModel struct {
	Bundle *model.Bundle
	// Settings is a digest of the region's settings, and Events is how many versions of events it had seen.
	Settings string
	Events   int
}

// SaveModel replaces a region's model. It creates the bucket of models on first use.
func (s *Store) SaveModel(ctx context.Context, region string, m FittedModel) error {
	bucket, err := s.openModels(ctx)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		bucket, err = s.createModels(ctx)
	}
	if err != nil {
		return explain(s.modelsBucket(), err)
	}
	zip, err := m.Bundle.Bytes()
	if err != nil {
		return err
	}
	metadata := map[string]string{settingsKey: m.Settings, eventsKey: strconv.Itoa(m.Events)}
	_, err = bucket.Put(ctx, jetstream.ObjectMeta{Name: region, Metadata: metadata}, bytes.NewReader(zip))
	return err
}

func (s *Store) createModels(ctx context.Context) (jetstream.ObjectStore, error) {
	events, err := s.js.Stream(ctx, s.events)
	if err != nil {
		return nil, err
	}
	return s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
		Bucket: s.modelsBucket(), Replicas: events.CachedInfo().Config.Replicas, Metadata: map[string]string{formatKey: strconv.Itoa(FormatVersion)},
	})
}

// openModels refuses a bucket that a later streamd made.
func (s *Store) openModels(ctx context.Context) (jetstream.ObjectStore, error) {
	bucket, err := s.js.ObjectStore(ctx, s.modelsBucket())
	if err != nil {
		return nil, err
	}
	status, err := bucket.Status(ctx)
	if err != nil {
		return nil, err
	}
	return bucket, CheckFormat(&jetstream.StreamConfig{Metadata: status.Metadata()})
}

// Model returns a region's model. Its Bundle is nil if the region has none.
func (s *Store) Model(ctx context.Context, region string) (m FittedModel, err error) {
	bucket, err := s.openModels(ctx)
	var object jetstream.ObjectResult
	if err == nil {
		object, err = bucket.Get(ctx, region)
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrObjectNotFound) {
		return m, nil
	} else if err != nil {
		return m, explain(s.modelsBucket(), err)
	}
	defer object.Close()
	info, _ := object.Info() // an error would be that of the reading, too
	zip, err := io.ReadAll(object)
	if err == nil {
		m.Settings = info.Metadata[settingsKey]
		m.Events, _ = strconv.Atoi(info.Metadata[eventsKey]) // 0 only brings the next fit forward
		m.Bundle, err = model.Read(bytes.NewReader(zip), int64(len(zip)))
	}
	return m, err
}

func (s *Store) modelsBucket() string { return strings.TrimSuffix(s.events, "events") + "models" }
