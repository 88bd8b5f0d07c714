package store

import "context"

// learnedBytes holds the states of some hundreds of channels. Beyond it, those saved longest ago are dropped.
const learnedBytes = 64 << 20

// SaveLearned replaces what a channel has learned. The data carries its own format version.
func (s *Store) SaveLearned(ctx context.Context, rig, channel string, data []byte) error {
	_, err := s.publish(ctx, s.learned, s.subjects.Store("learned", rig, channel), data)
	return err
}

// Learned returns what a channel has learned, or nil.
func (s *Store) Learned(ctx context.Context, rig, channel string) ([]byte, error) {
	msg, err := s.last(ctx, s.learned, s.subjects.Store("learned", rig, channel))
	if msg == nil {
		return nil, err
	}
	return msg.Data, nil
}

// LearnedChannels returns the names of a rig's channels that have learned something, in order.
func (s *Store) LearnedChannels(ctx context.Context, rig string) ([]string, error) {
	return s.namesUnder(ctx, s.learned, "learned", rig)
}
