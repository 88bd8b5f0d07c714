package scan

import (
	"runtime"

	"github.com/labquake/streamd/model/lab/internal/sensor"
)

// pool works on windows in parallel and delivers them in order, on the
// goroutine that submits them. It is a ring of slots: taking one delivers the
// window that it held.
type pool struct {
	slots   []slot
	turn    int
	workers chan *sensor.Worker
	visit   func(*Window) error
	err     error // visit's first
}

type slot struct {
	Window
	samples []float32
	busy    bool
	done    chan struct{}
}

func newPool(visit func(*Window) error) *pool {
	cores := runtime.GOMAXPROCS(0)
	p := &pool{slots: make([]slot, 3*cores-2), workers: make(chan *sensor.Worker, cores), visit: visit}
	for range cores {
		p.workers <- sensor.NewWorker()
	}
	for i := range p.slots {
		p.slots[i].done = make(chan struct{}, 1)
	}
	return p
}

func (p *pool) next() *slot {
	s := &p.slots[p.turn]
	p.turn = (p.turn + 1) % len(p.slots)
	if s.busy {
		<-s.done
		s.busy = false
		if p.err == nil {
			p.err = p.visit(&s.Window)
		}
	}
	return s
}

func (p *pool) start(s *slot, work func(*sensor.Worker)) {
	s.busy = true
	go func() {
		worker := <-p.workers
		work(worker)
		p.workers <- worker
		s.done <- struct{}{}
	}()
}

func (p *pool) drain() error {
	for range p.slots {
		p.next()
	}
	return p.err
}
