package worker

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// idleTime is how long a worker waits for its next job.
const idleTime = 30 * time.Second

type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s semaphore) release() { <-s }

// Processes belong to the whole program, and so does this state.
var (
	// fullMemory is held by the one job that may use all of its memory.
	fullMemory = make(semaphore, 1)
	// pools has a key for each *pool.
	pools sync.Map
)

// pool has the workers of one job.
type pool struct {
	name  string
	slots semaphore

	mu   sync.Mutex
	idle []*process
}

func newPool(name string) *pool {
	p := &pool{name: name, slots: make(semaphore, runtime.GOMAXPROCS(0))}
	pools.Store(p, true)
	return p
}

// take prefers the worker that was used last, whose caches fit best.
func (p *pool) take(fresh bool) (*process, error) {
	p.mu.Lock()
	if fresh || len(p.idle) == 0 {
		p.mu.Unlock()
		return start(p.name)
	}
	defer p.mu.Unlock()
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	last.expiry.Stop()
	return last, nil
}

func (p *pool) keep(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, worker)
	worker.expiry = time.AfterFunc(idleTime, func() { p.stopIdle(func(other *process) bool { return other == worker }) })
}

func (p *pool) stopIdle(chosen func(*process) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, worker := range p.idle {
		if chosen(worker) {
			worker.expiry.Stop()
			worker.stop()
		}
	}
	p.idle = slices.DeleteFunc(p.idle, chosen)
}

// StopIdle ends the workers that have no job, and waits for them. They would end
// with the program anyway, but their CPU time would not be counted as its own.
func StopIdle() {
	for p := range pools.Range {
		p.(*pool).stopIdle(func(*process) bool { return true })
	}
}
