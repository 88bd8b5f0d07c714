package daemon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/wire"
)

const (
	defaultHistory = 500
	maxHistory     = 5000
	// apiWorkers requests run at once, and apiWaiting more may wait; the rest are told to retry.
	apiWorkers = 4
	apiWaiting = 2048
)

// namesInPath is how many names follow each kind of stream in a subject.
var namesInPath = map[string]int{wire.Lab: 2, wire.Rig: 1, wire.Catalog: 1}

// serveAPI answers from the shared streams, so any instance can answer for all. It joins no
// queue group, in which a frozen instance would leave its share unanswered. The first answer wins.
func (d *Daemon) serveAPI() error {
	requests := make(chan *nats.Msg, apiWaiting)
	_, err := d.bus.Conn.Subscribe(d.bus.Subjects.API(">"), func(msg *nats.Msg) {
		if d.watch(msg) || bus.Inbox(msg) == "" {
			return
		}
		select {
		case requests <- msg:
		default:
			d.bus.Reply(msg.Reply, wire.Refusal(wire.CodeBusy, fmt.Errorf("over %d requests are waiting", apiWaiting)))
		}
	})
	for range apiWorkers {
		d.inBackground(func(ctx context.Context) {
			for {
				select {
				case <-ctx.Done():
					return
				case msg := <-requests:
					if reply := d.answer(ctx, msg); reply != nil {
						d.reply(msg, reply)
					}
				}
			}
		})
	}
	return err
}

// reply sends a refusal in place of an answer that the server would not carry.
func (d *Daemon) reply(request *nats.Msg, answer any) {
	text, err := json.Marshal(answer)
	switch limit := d.bus.Conn.MaxPayload(); {
	case err != nil:
		d.bus.Reply(request.Reply, wire.Refusal(wire.CodeUnavailable, err))
	case int64(len(text)) <= limit:
		d.bus.PublishJSON(request.Reply, text)
	case request.Subject == d.bus.Subjects.API(wire.RequestStreams):
		d.bus.Reply(request.Reply, wire.Refusal(wire.CodeLimit, fmt.Errorf(
			"the status of so many channels does not fit one message: subscribe to %s", d.bus.Subjects.Status(">"))))
	default:
		d.bus.Reply(request.Reply, wire.Refusal(wire.CodeLimit, fmt.Errorf(
			"the answer has %d bytes, and the server carries %d: ask for less, or raise its max_payload", len(text), limit)))
	}
}

// watch handles api.watch.lab.<rig>.<channel>, which only the channel's owner answers.
func (d *Daemon) watch(msg *nats.Msg) bool {
	_, tokens := d.bus.Subjects.Split(msg.Subject)
	if len(tokens) != 4 || tokens[0] != wire.RequestWatch || tokens[1] != wire.Lab {
		return false
	}
	if d.channels.Watch(tokens[2], tokens[3]) {
		d.bus.Reply(bus.Inbox(msg), wire.Ack{OK: true})
	}
	return true
}

// answer returns nil for a request that only another instance can answer.
func (d *Daemon) answer(ctx context.Context, msg *nats.Msg) any {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	_, tokens := d.bus.Subjects.Split(msg.Subject)
	request, path := tokens[0], tokens[1:]
	var reply any
	var err error
	switch {
	case request == wire.RequestStreams && len(path) == 0:
		reply, err = d.streams(ctx)
	case request == wire.RequestLatest && isStreamPath(path):
		reply, err = d.latest(ctx, path)
	case request == wire.RequestHistory && isStreamPath(path):
		reply, err = d.history(ctx, path, msg.Data)
	case request == wire.RequestLearned && isStreamPath(path):
		reply, err = d.learned(ctx, path)
	case request == wire.RequestEvents && isStreamPath(path) && path[0] == wire.Catalog:
		reply, err = d.askRegion(ctx, path[1], d.regions.Events)
	case request == wire.RequestMap && isStreamPath(path) && path[0] == wire.Catalog:
		reply, err = d.regionMap(ctx, path[1], msg.Data)
	case request == wire.RequestChart && isStreamPath(path):
		reply, err = d.chart(ctx, path, msg.Data)
	case request == wire.RequestAlerts && (len(path) == 0 || isStreamPath(path)):
		reply, err = d.alerts(path)
	default:
		api := d.bus.Subjects.API
		return wire.Refusal(wire.CodeBadRequest, fmt.Errorf(
			"ask %s or %s, or %s, %s or %s followed by lab.<rig>.<channel>, rig.<rig> or catalog.<region>",
			api(wire.RequestStreams), api(wire.RequestAlerts), api(wire.RequestLatest), api(wire.RequestHistory), api(wire.RequestChart)))
	}
	if err != nil {
		return wire.Refusal(wire.CodeUnavailable, err)
	}
	return reply
}

func isStreamPath(path []string) bool {
	if len(path) < 2 || namesInPath[path[0]] != len(path)-1 {
		return false
	}
	for _, name := range path[1:] {
		if wire.CheckName("stream", name) != nil {
			return false
		}
	}
	return true
}

func (d *Daemon) streams(ctx context.Context) (any, error) {
	streams, err := d.store.Streams(ctx)
	streams.Refused = d.past.refusals.List(time.Now())
	return streams, err
}

func (d *Daemon) latest(ctx context.Context, path []string) (any, error) {
	message, err := d.store.Latest(ctx, path...)
	if message == nil && path[0] == wire.Lab { // busier channels may have aged it out
		switch latest, standby := d.channels.Latest(path[1], path[2]); {
		case standby:
			return nil, nil
		case latest != nil:
			return latest, nil
		}
	}
	if message == nil {
		return wire.Refusal(wire.CodeNotFound, fmt.Errorf("%s has no prediction yet", strings.Join(path, "."))), err
	}
	return message, err
}

// askRegion answers a request that only the region's owner can.
func (d *Daemon) askRegion(ctx context.Context, region string, ask func(region string) (answer any, served bool)) (any, error) {
	loading := slices.Contains(d.regions.Loading(), region) // asked first, since it may end meanwhile
	if answer, served := ask(region); served {
		return answer, nil
	}
	if loading {
		return nil, fmt.Errorf("the region %s is loading", region)
	}
	if elsewhere, err := d.regions.Owned(ctx, region); elsewhere || err != nil {
		return nil, err
	}
	return wire.Refusal(wire.CodeNotFound, fmt.Errorf("no instance serves the region %s", region)), nil
}

// decodeRequest reports whether a payload is empty, or has only the keys of request.
func decodeRequest(payload []byte, request any) bool {
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.DisallowUnknownFields()
	return len(bytes.TrimSpace(payload)) == 0 || decoder.Decode(request) == nil
}

func badRequest(form string, payload []byte) wire.Ack {
	return wire.Refusal(wire.CodeBadRequest, fmt.Errorf("the request must be empty or %s, not %.80q", form, payload))
}

func (d *Daemon) history(ctx context.Context, path []string, payload []byte) (any, error) {
	var request wire.HistoryRequest
	if !decodeRequest(payload, &request) || request.Limit < 0 {
		return badRequest(`{"limit":N}`, payload), nil
	}
	messages, err := d.store.History(ctx, min(cmp.Or(request.Limit, defaultHistory), maxHistory), path...)

	// Keep the newest that fit one message, with room for the keys around them.
	first, room := len(messages), int(d.bus.Conn.MaxPayload())-256
	for first > 0 && room > len(messages[first-1]) {
		first--
		room -= len(messages[first]) + 1
	}
	return wire.History{Ack: wire.Ack{OK: true}, Messages: append([]json.RawMessage{}, messages[first:]...)}, err
}
