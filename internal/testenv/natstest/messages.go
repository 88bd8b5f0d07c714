package natstest

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

// Patience is how long a test waits for what must happen. It is long, so that a loaded machine passes.
const Patience = 60 * time.Second

// Eventually waits until done returns true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// Inbox holds the JSON messages received on a subject.
type Inbox[T any] struct {
	t       testing.TB
	subject string

	mu       sync.Mutex
	messages []T
}

// Collect subscribes until the test ends.
func Collect[T any](t testing.TB, conn *nats.Conn, subject string) *Inbox[T] {
	t.Helper()
	inbox := &Inbox[T]{t: t, subject: subject}
	subscription, err := conn.Subscribe(subject, func(msg *nats.Msg) {
		var message T
		if err := json.Unmarshal(msg.Data, &message); err != nil {
			t.Errorf("%s: %v in %s", msg.Subject, err, msg.Data)
		}
		inbox.mu.Lock()
		defer inbox.mu.Unlock()
		inbox.messages = append(inbox.messages, message)
	})
	if err == nil {
		err = conn.FlushTimeout(Patience)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = subscription.Unsubscribe() })
	return inbox
}

// All returns the messages so far.
func (i *Inbox[T]) All() []T {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.messages)
}

// Count waits for n messages or more, and returns them all.
func (i *Inbox[T]) Count(n int) []T {
	i.t.Helper()
	Eventually(i.t, "enough messages on "+i.subject, func() bool { return len(i.All()) >= n })
	return i.All()
}

// Find waits for a message that matches, and returns the first.
func (i *Inbox[T]) Find(what string, match func(T) bool) T {
	i.t.Helper()
	Eventually(i.t, what+" on "+i.subject, func() bool { return slices.ContainsFunc(i.All(), match) })
	all := i.All()
	return all[slices.IndexFunc(all, match)]
}

// Ask sends a request, with headers given as name and value in turn, and decodes the answer.
func Ask[T any](t testing.TB, conn *nats.Conn, subject string, data []byte, headers ...string) T {
	t.Helper()
	msg := nats.NewMsg(subject)
	msg.Data = data
	for pair := range slices.Chunk(headers, 2) {
		msg.Header.Set(pair[0], pair[1])
	}
	var answer T
	reply, err := conn.RequestMsg(msg, Patience)
	if err == nil {
		err = json.Unmarshal(reply.Data, &answer)
	}
	if err != nil {
		t.Fatalf("request to %s: %v", subject, err)
	}
	return answer
}

// AskUntil repeats a request until an answer is no refusal and, unless wanted is nil, is as wanted.
// A request may go unanswered meanwhile, as while a daemon restarts or takes over.
func AskUntil[T any](t testing.TB, conn *nats.Conn, subject, payload string, wanted func(T) bool) T {
	t.Helper()
	var answer *T
	Eventually(t, "the wanted answer on "+subject, func() bool {
		reply, err := conn.Request(subject, []byte(payload), 2*time.Second)
		if err != nil {
			return false
		}
		var ack struct{ OK bool }
		answer = new(T)
		if err := errors.Join(json.Unmarshal(reply.Data, &ack), json.Unmarshal(reply.Data, answer)); err != nil {
			t.Fatalf("request to %s: %v", subject, err)
		}
		return ack.OK && (wanted == nil || wanted(*answer))
	})
	return *answer
}
