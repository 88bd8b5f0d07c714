package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/wire"
)

const askTimeout = 5 * time.Second

// Streams asks for the status of every channel and region.
func Streams(ctx context.Context, conn *nats.Conn, subjects wire.Subjects) (wire.Streams, error) {
	var streams wire.Streams
	err := ask(ctx, conn, subjects.API(wire.RequestStreams), &streams)
	return streams, err
}

// ask makes an empty request, and decodes the answer into reply unless it is a refusal.
func ask(ctx context.Context, conn *nats.Conn, subject string, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	msg, err := conn.RequestWithContext(ctx, subject, nil)
	if err != nil {
		// A login that may not ask is told so only through the connection.
		return fmt.Errorf("no daemon answers on %s: %w", subject, cmp.Or(conn.LastError(), err))
	}
	var ack wire.Ack
	if err := json.Unmarshal(msg.Data, &ack); err != nil || !ack.OK {
		return cmp.Or(err, errors.New(ack.Error))
	}
	return json.Unmarshal(msg.Data, reply)
}

// WriteStreams prints a table of the channels, one of the regions, and one of the input that reached neither.
func WriteStreams(w io.Writer, streams wire.Streams) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(cells ...any) {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = delimited.Printable(fmt.Sprint(cell))
		}
		fmt.Fprintln(table, strings.Join(texts, "\t"))
	}
	switch {
	case len(streams.Lab) == 0 && len(streams.Refused) > 0:
		row("No rig's samples are being taken. See what was refused, below.")
	case len(streams.Lab) == 0:
		row("No rig is sending samples.")
	default:
		row("RIG", "CHANNEL", "STATUS", "MODEL", "CYCLES", "ERROR", "CLOCK ERROR", "INSTANCE", "WINDOWS", "SKIPPED", "LOST", "REJECTED", "NOTE")
	}
	for _, s := range streams.Lab {
		row(s.Rig, s.Channel, s.Status, s.Model, s.Cycles, seconds(cmp.Or(s.RecentError, s.LiveError)), seconds(s.ClockError),
			s.Instance, s.Windows, s.SkippedWindows, s.LostSamples, s.Rejected, note(s.Envelope, s.Service))
	}
	if len(streams.Catalog) > 0 {
		row()
		row("REGION", "FEED", "STATUS", "MODEL", "INSTANCE", "EVENTS", "CLOCK", "REJECTED", "NOTE")
	}
	for _, s := range streams.Catalog {
		clock := "-"
		if !s.Clock.IsZero() {
			clock = s.Clock.Format(time.RFC3339)
		}
		row(s.Region, s.Feed, s.Status, s.Model, s.Instance, s.Events, clock, s.Rejected, note(s.Envelope, s.Service))
	}
	if len(streams.Refused) > 0 {
		row()
		row("REFUSED ON", "MESSAGES", "LAST", "CAUSE")
	}
	for _, r := range streams.Refused {
		row(r.Subject, r.Count, r.Time.Format(time.RFC3339), r.Cause)
	}
	return table.Flush()
}

func seconds(value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.2f s", *value)
}

func note(envelope wire.Envelope, service wire.Service) string {
	var notes []string
	if service.Alert {
		notes = append(notes, "ALERT")
	}
	if envelope.Hint != "" {
		notes = append(notes, envelope.Hint)
	}
	if service.LastRejection != "" && !strings.Contains(envelope.Hint, service.LastRejection) {
		notes = append(notes, "last rejected: "+service.LastRejection)
	}
	return strings.Join(notes, "; ")
}
