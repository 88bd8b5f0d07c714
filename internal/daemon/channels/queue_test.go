package channels

import (
	"testing"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab"
)

func chunkTask(index int64, inbox string) task {
	return task{chunk: ingest.Chunk{Data: make([]byte, 1000), Index: index}, answer: &answer{inbox: inbox}}
}

func TestFullQueueDropsItsOldestChunksButNoRequest(t *testing.T) {
	const limit = 2 * (1000 + taskBytes)
	var q queue
	lost := 0
	for index := range int64(5) {
		dropped, ok := q.push(chunkTask(index, ""), limit)
		if lost += len(dropped); !ok {
			t.Fatalf("chunk %d was refused", index)
		}
	}
	if oldest, frames, _, _ := q.pop(); lost != 2 || oldest.chunk.Index != 2 || !oldest.afterLoss || frames != 1000 {
		t.Errorf("after losing %d, the oldest is %d (after a loss: %v), before %d frames", lost, oldest.chunk.Index, oldest.afterLoss, frames)
	}

	q = queue{}
	for index := range int64(4) {
		if dropped, ok := q.push(chunkTask(index, "_INBOX.a"), limit); len(dropped) > 0 || ok != (index < 3) {
			t.Errorf("request %d: dropped %d, taken %v", index, len(dropped), ok)
		}
	}
}

func TestFullQueueKeepsItsControls(t *testing.T) {
	var q queue
	control := task{control: func(*lab.Worker) {}}
	for i, next := range []task{control, chunkTask(1, ""), chunkTask(2, ""), control, chunkTask(3, "")} {
		if _, ok := q.push(next, 2*taskBytes); !ok {
			t.Fatalf("task %d was refused", i)
		}
	}
	if len(q.tasks) != 3 || q.tasks[0].control == nil || q.tasks[1].control == nil || q.tasks[2].chunk.Index != 3 || !q.tasks[1].afterLoss {
		t.Errorf("got %+v, want both controls and the newest chunk", q.tasks)
	}
}
