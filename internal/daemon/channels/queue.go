package channels

import (
	"slices"
	"sync"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab"
)

// taskBytes is the cost of a task beside its samples, so that empty messages are bounded too.
const taskBytes = 512

// task is a chunk or a row with its answer, or else a control function.
type task struct {
	chunk   ingest.Chunk
	row     *lab.Row
	answer  *answer
	control func(*lab.Worker)

	alone     bool // the chunk is not a lane of an interleaved one
	afterLoss bool // chunks before this one may be missing
}

func (t *task) bytes() int64 {
	if t.row != nil {
		return taskBytes + 32*int64(len(t.row.Values))
	}
	return taskBytes + int64(t.chunk.Frames()*t.chunk.Format.Size())
}

func (t *task) isRequest() bool { return t.answer != nil && t.answer.inbox != "" }

// queue is one channel's waiting work.
type queue struct {
	mu        sync.Mutex
	tasks     []task
	bytes     int64
	frames    int64
	loss      bool
	scheduled bool // the channel is in the ready list, or with a worker
}

// push adds t. Over limit bytes it first drops the oldest chunks, whose loss the index of
// a later one will show. It refuses t if the oldest is a request. A control is never dropped or refused.
func (q *queue) push(t task, limit int64) (dropped []task, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for t.control == nil && q.bytes > limit {
		i := slices.IndexFunc(q.tasks, func(t task) bool { return t.control == nil })
		if i < 0 {
			break
		}
		oldest := q.tasks[i]
		if oldest.isRequest() {
			return dropped, false
		}
		copy(q.tasks[1:], q.tasks[:i])
		q.tasks[0] = oldest
		dropped = append(dropped, q.shift())
		if i < len(q.tasks) {
			q.tasks[i].afterLoss = true
		} else {
			q.loss = true
		}
	}
	t.afterLoss, q.loss = t.afterLoss || q.loss, false
	q.tasks = append(q.tasks, t)
	q.bytes += t.bytes()
	q.frames += int64(t.chunk.Frames())
	return dropped, true
}

// pop takes the oldest task, and returns the frames and bytes that wait behind it.
func (q *queue) pop() (t task, frames, bytes int64, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.tasks) == 0 {
		return task{}, 0, 0, false
	}
	t = q.shift()
	return t, q.frames, q.bytes, true
}

// popIf takes the oldest task if wanted says so, given the frames and bytes that wait behind it.
func (q *queue) popIf(wanted func(t *task, frames, bytes int64) bool) (task, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.tasks) == 0 {
		return task{}, false
	}
	if t := &q.tasks[0]; !wanted(t, q.frames-int64(t.chunk.Frames()), q.bytes-t.bytes()) {
		return task{}, false
	}
	return q.shift(), true
}

func (q *queue) shift() task {
	t := shift(&q.tasks)
	q.bytes -= t.bytes()
	q.frames -= int64(t.chunk.Frames())
	return t
}

func (q *queue) markLoss() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.loss = true
}

func (q *queue) empty() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.tasks) == 0
}

// claimTurn reports whether the channel has work and is not yet due a turn, and notes that it is now.
func (q *queue) claimTurn() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	due := len(q.tasks) > 0 && !q.scheduled
	q.scheduled = q.scheduled || due
	return due
}

func (q *queue) endTurn() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.scheduled = false
}
