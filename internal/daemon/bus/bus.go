// Package bus publishes results and replies, and logs errors without flooding the log.
package bus

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/labquake/streamd/wire"
)

// Bus is safe for concurrent use.
type Bus struct {
	Conn     *nats.Conn
	Subjects wire.Subjects
	Instance string
	Log      zerolog.Logger
	Errors   *ErrorLog
	Faults   *ErrorLog // the same as Errors
}

// Publish sends message as JSON.
func (b *Bus) Publish(subject string, message any) {
	data, err := json.Marshal(message)
	if err != nil {
		b.Errors.Report("publishing", err)
		return
	}
	b.PublishJSON(subject, data)
}

// PublishJSON sends a message that is already encoded.
func (b *Bus) PublishJSON(subject string, data []byte) {
	if err := b.Conn.Publish(subject, data); err != nil {
		b.Errors.Report("publishing", err)
	}
}

// Inbox returns the subject on which to answer msg, or "" if there is none. Only an inbox
// will do: otherwise a rig could have the daemon publish on a subject that is closed to it.
func Inbox(msg *nats.Msg) string {
	// _R_ is what a server puts in place of an inbox of another account.
	if strings.HasPrefix(msg.Reply, "_INBOX") || strings.HasPrefix(msg.Reply, "_R_.") {
		return msg.Reply
	}
	return ""
}

// Reply answers on an inbox, if there is one.
func (b *Bus) Reply(inbox string, answer any) {
	if inbox != "" {
		b.Publish(inbox, answer)
	}
}

// PublishAlert completes and sends an alert whose Active, Key, Value and Threshold are set.
func (b *Bus) PublishAlert(alert wire.Alert, path ...string) {
	alert.State = "cleared"
	if alert.Active {
		alert.State = "raised"
	}
	b.Publish(b.Subjects.Alerts(path...), alert)
}

// PublishFeatures sends feature values as one flat object, after the keys of head.
func (b *Bus) PublishFeatures(head any, names []string, values []float64, path ...string) {
	if len(values) > 0 {
		b.Publish(b.Subjects.Features(path...), features{head, names, values})
	}
}

type features struct {
	head   any
	names  []string
	values []float64
}

func (f features) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(f.head)
	if err != nil {
		return nil, err
	}
	object := map[string]any{}
	for i, name := range f.names {
		if number := wire.Number(f.values[i]); number != nil {
			object[name] = number
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(head))
	decoder.UseNumber() // a sample index may not fit a float64
	if err := decoder.Decode(&object); err != nil {
		return nil, err
	}
	return json.Marshal(object)
}
