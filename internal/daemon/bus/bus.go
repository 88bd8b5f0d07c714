// Package bus publishes results and replies, and logs errors without flooding the log.
package bus

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"
	"time"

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
	// OnAlert, if set, is given each alert just before it is published.
	OnAlert func(message []byte)
	// OnRefusal, if set, is what Refused calls.
	OnRefusal func(subject string, cause error)
}

// Refused notes input that was refused, and that no channel's or region's status will tell of.
func (b *Bus) Refused(subject string, cause error) {
	if b.OnRefusal != nil {
		b.OnRefusal(subject, cause)
	}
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

// Inbox returns the subject on which to answer msg, or "" if there is none. It must be an
// inbox, or a rig could make the daemon publish on a subject that the rig itself may not use.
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

// RigAccountsServer is the name of an embedded server whose rigs send samples from accounts of
// their own. Every instance learns from the name that it must answer them on RigInboxes.
const RigAccountsServer = "streamd-with-rig-accounts"

// RigInboxes returns the prefix that stands for "_INBOX." in the accounts of a rig's logins. The
// name is in hexadecimal, because the server would read one such as $1 as a pattern.
func RigInboxes(rig string) string { return "_RIG." + hex.EncodeToString([]byte(rig)) + "." }

// ReplyToRig is Reply for a rig's message. The message does not say whether it came from the rig's
// own account or from an admin, so the answer goes to both.
func (b *Bus) ReplyToRig(rig, inbox string, ack wire.Ack) {
	if inbox == "" {
		return
	}
	data, _ := json.Marshal(ack) // strings always encode
	b.PublishJSON(inbox, data)
	if rest, ok := strings.CutPrefix(inbox, "_INBOX."); ok && b.Conn.ConnectedServerName() == RigAccountsServer {
		b.PublishJSON(RigInboxes(rig)+rest, data)
	}
}

// PublishAlert completes and sends an alert whose Active, Key, Value and Threshold are set.
func (b *Bus) PublishAlert(alert wire.Alert, path ...string) {
	alert.State, alert.Issued = "cleared", time.Now().UTC()
	if alert.Active {
		alert.State = "raised"
	}
	message, err := json.Marshal(alert)
	if err != nil {
		b.Errors.Report("publishing", err)
		return
	}
	if b.OnAlert != nil {
		b.OnAlert(message)
	}
	b.PublishJSON(b.Subjects.Alerts(path...), message)
}

// PublishFeatures sends one flat object that holds the keys of head and the finite feature values.
func (b *Bus) PublishFeatures(head any, names []string, values []float64, path ...string) {
	if len(values) == 0 {
		return
	}
	var object map[string]json.RawMessage
	text, err := json.Marshal(head)
	if err := errors.Join(err, json.Unmarshal(text, &object)); err != nil {
		b.Errors.Report("publishing", err)
		return
	}
	for i, name := range names {
		if number, err := json.Marshal(values[i]); err == nil { // JSON has no NaN or infinity
			object[name] = number
		}
	}
	b.Publish(b.Subjects.Features(path...), object)
}
