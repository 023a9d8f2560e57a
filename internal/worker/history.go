package worker

import (
	"errors"
	"slices"
	"sync"
	"time"
)

// suspectCPU is how long a job may stay in a step in which a similar one was stopped.
const suspectCPU = 200 * time.Millisecond

// History remembers the steps in which jobs with similar input were stopped. Later
// jobs get only a fraction of a second in those, so that many runaways of one
// kind cost little more than one. The zero value is ready, and safe for concurrent use.
type History struct {
	mu    sync.Mutex
	steps []string
}

func (h *History) suspects() []string {
	if h == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.steps)
}

func (h *History) record(err error) {
	stop, stopped := errors.AsType[*Error](err)
	if h == nil || !stopped || stop.Step == "" || stop.Cause == Crashed {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Contains(h.steps, stop.Step) {
		h.steps = append(h.steps, stop.Step)
	}
}
