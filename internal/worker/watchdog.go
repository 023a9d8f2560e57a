package worker

import (
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	watchInterval = 10 * time.Millisecond
	// mostStack is far more than any real input needs, and far less than the runtime's own limit.
	mostStack = 48 << 20
)

// watchdog ends this process, if it is a worker, when its job passes a limit.
var watchdog watch

// watch allocates nothing while it checks and reports: the collector holds back
// whatever allocates while a job fills the heap, for as long as the job goes on.
type watch struct {
	// notes is nil outside a worker.
	notes io.Writer
	// note has room for a line.
	note   []byte
	ticker *time.Ticker

	mu               sync.Mutex
	running, tracing bool
	limits           bounds
	step             string
	// nested counts the jobs that run within the worker's own.
	nested int
	// began and stepBegan are readings of cpuTime.
	began, stepBegan time.Duration
}

// Step names what the current job does next, for [Error.Step] and
// [History]. Outside a worker it does nothing.
func Step(name string) {
	w := &watchdog
	if w.notes == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.nested > 0 {
		return
	}
	w.step = name
	if w.inSuspect() {
		w.stepBegan = cpuTime()
	}
	if w.tracing || w.inSuspect() {
		w.report("", "")
	}
}

// holdStep makes [Step] do nothing until release is called.
func (w *watch) holdStep() (release func()) {
	add := func(n int) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.nested += n
	}
	add(1)
	return func() { add(-1) }
}

func (w *watch) inSuspect() bool { return slices.Contains(w.limits.Suspects, w.step) }

// open starts the goroutine that watches.
func (w *watch) open(notes io.Writer) {
	w.notes, w.note, w.ticker = notes, make([]byte, 0, 4<<10), time.NewTicker(watchInterval)
	memory := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
	}
	size := func(i int) int64 { return int64(memory[i].Value.Uint64()) }
	go func() {
		for range w.ticker.C {
			// An allocation is counted before its pages are touched, so even a huge one is seen in time.
			metrics.Read(memory)
			w.check(size(0)-size(1)-size(2), size(3))
		}
	}()
}

// start watches a job until finish. With tracing, its steps are known even if the runtime ends it.
func (w *watch) start(limits bounds, tracing bool) {
	kept := liveMemory()
	// The collector works harder near the limit, so that garbage does not reach it.
	debug.SetMemoryLimit(kept + limits.Memory/4*3)
	limits.Memory += kept

	w.mu.Lock()
	defer w.mu.Unlock()
	w.running, w.tracing, w.limits, w.step, w.began = true, tracing, limits, "", cpuTime()
	w.ticker.Reset(watchInterval)
}

func (w *watch) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = false
	w.ticker.Stop()
}

func (w *watch) check(memory, stacks int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch now := cpuTime(); {
	case !w.running:
	case stacks > mostStack:
		w.exit(TooDeep, "")
	case memory > w.limits.Memory:
		w.exit(OutOfMemory, "")
	case now-w.began > w.limits.CPU, w.inSuspect() && now-w.stepBegan > suspectCPU:
		w.exit(OutOfTime, "")
	}
}

func (w *watch) crash(detail string) {
	w.mu.Lock()
	w.exit(Crashed, detail)
}

func (w *watch) exit(cause Cause, detail string) {
	w.report(cause, detail)
	os.Exit(1)
}

// report writes a line in noteFormat.
func (w *watch) report(cause Cause, detail string) {
	line := strconv.AppendInt(append(w.note, notePrefix...), int64(cpuTime()-w.began), 10)
	for _, text := range [...]string{w.step, string(cause), detail} {
		line = strconv.AppendQuote(append(line, ' '), text)
	}
	_, _ = w.notes.Write(append(line, '\n')) // if the parent has gone, so has stdin
}

// liveMemory is what the last collection found in use.
func liveMemory() int64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return int64(live[0].Value.Uint64())
}
