// Package publish sends a rig's samples or inputs, failure marks and stress to streamd over NATS.
//
// A [Publisher] numbers the samples, names the run, states the rate and splits what it is given
// to fit the server's payload limit. By default it never waits for the daemon, as suits a live
// rig. With [Config.Acknowledged] it loses nothing, and goes only as fast as the daemon.
package publish

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// Config describes a rig. Rig is required, and so are Channels and Rate for samples, unless every chunk has its own.
type Config struct {
	Prefix   string // of the subjects; "streamd" by default
	Rig      string
	Channels []string // in the order in which their samples are interleaved
	Rate     float64  // samples a second of each channel
	Scale    float64  // multiplier to the model's unit; 0 leaves it to the daemon's settings

	// Acknowledged sends each chunk as a request, a few megabytes ahead of the answers.
	Acknowledged bool
	Timeout      time.Duration // to wait for an answer or a flush; 30 s by default
}

// Publisher sends one stream of frames. Any goroutine may call [Publisher.Stress] and
// [Publisher.MarkTime]. The other methods are not safe for concurrent use.
type Publisher struct {
	conn     *nats.Conn
	config   Config
	subjects wire.Subjects
	acks     *acks // nil unless acknowledged
	run      string
	index    int64
}

// New starts a fresh run at index 0.
func New(conn *nats.Conn, config Config) (*Publisher, error) {
	if err := cmp.Or(wire.CheckName("rig", config.Rig), checkChannels(config.Channels)); err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, 30*time.Second)
	p := &Publisher{conn: conn, config: config, subjects: cmp.Or(wire.Subjects(config.Prefix), wire.DefaultPrefix), run: FreshRun()}
	if !config.Acknowledged {
		return p, nil
	}
	var err error
	if p.acks, err = newAcks(conn, config.Timeout); err != nil {
		return nil, err
	}
	return p, nil
}

func checkChannels(names []string) error {
	for i, name := range names {
		if err := wire.CheckName("channel", name); err != nil {
			return err
		}
		if len(names) > ingest.MaxChannels || slices.Contains(names[:i], name) || len(names) > 1 && strings.Contains(name, ",") {
			return fmt.Errorf("the interleaved channels %.40q must have at most %d names, with none repeated or holding a comma", names, ingest.MaxChannels)
		}
	}
	return nil
}

// FreshRun returns a name that no run has had: the time and a few random letters.
func FreshRun() string {
	return time.Now().UTC().Format("20060102T150405") + "-" + strings.ToLower(rand.Text()[:6])
}

// NewRun starts a new experiment at index 0.
func (p *Publisher) NewRun() { p.run, p.index = FreshRun(), 0 }

// Run returns the name of the present run.
func (p *Publisher) Run() string { return p.run }

// Index returns the index that the next frame will have.
func (p *Publisher) Index() int64 { return p.index }

// Skip passes over frames that the rig did not capture, such as dead time or an overrun.
func (p *Publisher) Skip(frames int64) { p.index += frames }

// Samples sends whole frames: one sample of each channel in turn. They may be reused on return.
func Samples[T ingest.Sample](ctx context.Context, p *Publisher, samples []T) error {
	data, format := ingest.Encode(samples)
	return p.Send(ctx, ingest.Chunk{Data: data, Format: format})
}

// Send publishes a chunk of any size. The publisher supplies the index, run, rate, scale and
// channels that it leaves out. The index moves on even if sending fails, so that the daemon sees
// the loss. When acknowledged, the error may be the daemon's [*Refusal] of an earlier chunk.
func (p *Publisher) Send(ctx context.Context, c ingest.Chunk) error {
	c, err := p.complete(c.Compact())
	if err != nil {
		return err
	}
	frames := c.Frames()
	p.index = c.Index + int64(frames)

	subject := p.subjects.Samples(p.config.Rig)
	if len(c.Channels) == 1 {
		subject, c.Channels = p.subjects.Samples(p.config.Rig, c.Channels[0]), nil
	}
	most := p.framesPerMessage(c)
	if most < 1 {
		return fmt.Errorf("one frame and its headers do not fit the server's max_payload of %d bytes", p.conn.MaxPayload())
	}
	for from := 0; from == 0 || from < frames; from += most {
		part := c.Slice(from, min(from+most, frames))
		if err := p.publish(ctx, &nats.Msg{Subject: subject, Header: part.Header(), Data: part.Data}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Publisher) complete(c ingest.Chunk) (ingest.Chunk, error) {
	if !c.HasIndex {
		c.Index, c.HasIndex, c.Ordered = p.index, true, p.acks != nil
	}
	c.Run, c.Rate, c.Scale = cmp.Or(c.Run, p.run), cmp.Or(c.Rate, p.config.Rate), cmp.Or(c.Scale, p.config.Scale)
	if len(c.Channels) == 0 {
		c.Channels = p.config.Channels
	} else if err := checkChannels(c.Channels); err != nil {
		return c, err
	}
	switch {
	case len(c.Channels) == 0 || c.Rate == 0:
		return c, errors.New("the publisher's Config must give Channels and Rate")
	case !wire.ValidRun(c.Run):
		return c, fmt.Errorf("the run %.40q must be printable text of at most %d bytes", c.Run, wire.MaxRunLength)
	}
	return c, c.Check()
}

// framesPerMessage returns how many of c's frames fit one message. Headers count towards the limit.
func (p *Publisher) framesPerMessage(c ingest.Chunk) int {
	// The longest numbers and time, every header's name and the line ends come to under 300 bytes.
	headers := 320 + len(c.Run)
	for _, name := range c.Channels {
		headers += len(name) + 1
	}
	const natsDefault = 1 << 20
	limit := int(cmp.Or(p.conn.MaxPayload(), natsDefault)) // unknown before the first connection
	return (min(limit, natsDefault) - headers) / c.FrameSize()
}

// Inputs sends one row of the rig's own measurements, in place of samples, on a channel of the
// present run. NaN is a missing value, and "shear_stress" is taken as [Publisher.Stress] would be.
// When acknowledged, the error may be the daemon's [*Refusal] of an earlier row.
func (p *Publisher) Inputs(ctx context.Context, channel string, t time.Time, values map[string]float64) error {
	if err := wire.CheckName("channel", channel); err != nil {
		return err
	}
	row := wire.InputRow{Time: t, Run: p.run, Stress: math.NaN()}
	for name, value := range values {
		row.Names, row.Values = append(row.Names, name), append(row.Values, value)
	}
	data, err := json.Marshal(row)
	if err != nil {
		return err
	}
	return p.publish(ctx, &nats.Msg{Subject: p.subjects.Inputs(p.config.Rig, channel), Data: data})
}

func (p *Publisher) publish(ctx context.Context, message *nats.Msg) error {
	if p.acks != nil {
		return p.acks.request(ctx, message)
	}
	return p.conn.PublishMsg(message)
}

// MarkIndex says that the rig failed at a sample index of the present run.
func (p *Publisher) MarkIndex(index int64) error {
	return p.publishJSON(p.subjects.Failures(p.config.Rig), wire.Failure{Index: index, HasIndex: true})
}

// MarkTime says that the rig failed at a time.
func (p *Publisher) MarkTime(t time.Time) error {
	return p.publishJSON(p.subjects.Failures(p.config.Rig), wire.Failure{Time: t.UTC()})
}

// Stress sends one reading of the rig's shear stress.
func (p *Publisher) Stress(t time.Time, value float64) error {
	return p.publishJSON(p.subjects.Stress(p.config.Rig), wire.StressSample{Time: t.UTC(), Value: value})
}

func (p *Publisher) publishJSON(subject string, message any) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return p.conn.Publish(subject, data)
}

// Flush returns once the server has all that was sent and, when acknowledged, once the daemon
// has answered every chunk.
func (p *Publisher) Flush(ctx context.Context) error {
	if p.acks != nil {
		if err := p.acks.wait(ctx, 0, 0); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, p.config.Timeout)
	defer cancel()
	if err := p.conn.FlushWithContext(ctx); err != nil {
		return fmt.Errorf("flush to the NATS server: %w", err)
	}
	return nil
}

// Close frees the publisher without waiting: call [Publisher.Flush] first. The connection stays open.
func (p *Publisher) Close() {
	if p.acks != nil {
		_ = p.acks.replies.Unsubscribe() // it fails only if the connection has already closed
	}
}
