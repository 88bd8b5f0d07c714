package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

const (
	maxWatched = 64
	// melBands are those of a picture that the page can draw.
	melBands = 128
	// keptPictures are a minute's, at the most that the daemon draws.
	keptPictures = 1800
	// watchEvery is well inside the time for which the daemon honours a request.
	watchEvery = time.Second
	// lingerFor is how long a channel is watched after the last page has left it. A page
	// that comes back within that time finds the spectrogram whole.
	lingerFor = time.Minute
)

var (
	errTooManyWatched = fmt.Errorf("the signals of %d channels are open, which is the limit", maxWatched)
	errNotAChannel    = errors.New("only a channel has a signal: give stream=lab.<rig>.<channel>")
)

// scopes keeps the newest pictures of the channels that pages show. The daemon
// draws them only while someone asks, since they cost more than a prediction.
type scopes struct {
	conn     *nats.Conn
	subjects wire.Subjects

	mu      sync.Mutex
	watched map[[2]string]*scope // by rig and channel
}

// scope is one channel's pictures, oldest first. Only the newest waveform is kept.
type scope struct {
	askedAt  time.Time
	columns  []picture
	waveform picture
}

type picture struct {
	// Number rises with each picture, across restarts too: it is the time of arrival in microseconds.
	Number int64 `json:"number"`
	wire.Scope
}

// pictures answers a page with what has come after the number that it gave.
type pictures struct {
	wire.Ack
	Columns  []picture `json:"columns,omitempty"`
	Waveform *picture  `json:"waveform,omitempty"`
}

func newScopes(conn *nats.Conn, subjects wire.Subjects) *scopes {
	return &scopes{conn: conn, subjects: subjects, watched: map[[2]string]*scope{}}
}

func (s *scopes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, err := streamPath(r)
	if err == nil && (len(path) != 3 || path[0] != wire.Lab) {
		err = errNotAChannel
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	after, _ := strconv.ParseInt(r.URL.Query().Get("after"), 10, 64) // without it, from the start
	answer, _ := json.Marshal(s.since([2]string(path[1:]), after))   // it was decoded from JSON
	sendJSON(w, answer)
}

func (s *scopes) since(channel [2]string, after int64) (answer pictures) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.watched[channel]
	if c == nil {
		if len(s.watched) == maxWatched {
			return pictures{Ack: wire.Refusal(wire.CodeLimit, errTooManyWatched)}
		}
		c = &scope{}
		s.watched[channel] = c
		go s.watch(channel, c)
	}
	c.askedAt, answer.OK = time.Now(), true
	if first := slices.IndexFunc(c.columns, func(p picture) bool { return p.Number > after }); first >= 0 {
		answer.Columns = slices.Clone(c.columns[first:])
	}
	if c.waveform.Number > after {
		answer.Waveform = new(c.waveform)
	}
	return answer
}

// watch keeps a channel's pictures coming until no page has asked for a while, or the connection has closed.
func (s *scopes) watch(channel [2]string, c *scope) {
	subscription, err := s.conn.Subscribe(s.subjects.Scope(channel[:]...), func(msg *nats.Msg) { s.keep(c, msg.Data) })
	if err != nil {
		return
	}
	defer subscription.Unsubscribe() //nolint:errcheck // it fails only if the connection has closed
	request := s.subjects.API(wire.RequestWatch, wire.Lab, channel[0], channel[1])
	for tick := time.Tick(watchEvery); !s.conn.IsClosed(); <-tick {
		_ = s.conn.Publish(request, nil) // the next one may pass
		if s.forgetIfUnwanted(channel) {
			return
		}
	}
}

func (s *scopes) forgetIfUnwanted(channel [2]string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	unwanted := time.Since(s.watched[channel].askedAt) > lingerFor
	if unwanted {
		delete(s.watched, channel)
	}
	return unwanted
}

func (s *scopes) keep(c *scope, message []byte) {
	var p picture
	if len(message) > maxMessageBytes || json.Unmarshal(message, &p.Scope) != nil || len(p.Mel) != melBands {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.Number = time.Now().UnixMicro()
	if n := len(c.columns); n > 0 {
		p.Number = max(p.Number, c.columns[n-1].Number+1)
	}
	if p.Raw != nil {
		c.waveform = p
	}
	p.Scope = wire.Scope{Envelope: wire.NewEnvelope(p.Time, p.Status), Rate: p.Rate, Seconds: p.Seconds, Mel: p.Mel, MelFloor: p.MelFloor}
	c.columns = append(c.columns[max(0, len(c.columns)+1-keptPictures):], p)
}
