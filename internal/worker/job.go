package worker

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"
)

// The bounds that a zero field of [Limits] stands for.
const (
	DefaultCPU    = 5 * time.Second
	DefaultMemory = 512 << 20
)

// Limits bound one run of a job.
type Limits struct {
	// CPU is processor time, so a busy machine does not use it up.
	CPU time.Duration
	// Memory is in bytes, above what the worker has kept from earlier jobs.
	Memory int64
	// History, if set, is shared by runs with similar input.
	History *History
}

// jobVariable names, in a worker's environment, the job that it serves.
const jobVariable = "KEELSON_WORKER"

// Dialog is a function that runs in a worker, and can ask its caller questions.
type Dialog[In, Out, Question, Answer any] struct {
	pool *pool
	work func(In, func(Question) Answer) Out
}

// RegisterDialog is [Register] for a job that asks questions. It must not ask two at once.
func RegisterDialog[In, Out, Question, Answer any](name string, work func(in In, ask func(Question) Answer) Out) *Dialog[In, Out, Question, Answer] {
	if os.Getenv(jobVariable) == name {
		serve(work)
	}
	return &Dialog[In, Out, Question, Answer]{newPool(name), work}
}

// Job is a function that runs in a worker. It is safe for concurrent use.
type Job[In, Out any] struct {
	dialog *Dialog[In, Out, bool, bool]
}

// Register declares a job under a name that is unique in the program. It must
// initialise a package-level variable. In a worker for that job, it never returns.
func Register[In, Out any](name string, work func(In) Out) Job[In, Out] {
	return Job[In, Out]{RegisterDialog(name, func(in In, _ func(bool) bool) Out { return work(in) })}
}

// Run runs the job, which may be started twice. The error is that of ctx, an
// [*Error], or says that no worker can be started. Within a worker, whose own
// limits and steps hold, Run only calls the function.
func (j Job[In, Out]) Run(ctx context.Context, in In, limits Limits) (Out, error) {
	return j.dialog.Run(ctx, in, limits, nil)
}

// firstShare divides the memory of a job's first attempt. Only one job at a time
// gets all of it, so the total stays low however many run away at once.
const firstShare = 3

// Run is like [Job.Run]. It calls answer on the caller's goroutine, and answer must not run a job.
func (d *Dialog[In, Out, Question, Answer]) Run(ctx context.Context, in In, limits Limits, answer func(Question) Answer) (out Out, err error) {
	if os.Getenv(jobVariable) != "" {
		defer watchdog.holdStep()()
		return d.work(in, answer), nil
	}
	if err := d.pool.slots.acquire(ctx); err != nil {
		return out, err
	}
	defer d.pool.slots.release()

	given := bounds{cmp.Or(limits.CPU, DefaultCPU), cmp.Or(limits.Memory, DefaultMemory), limits.History.suspects()}
	shared := bounds{given.CPU, given.Memory / firstShare, given.Suspects}
	out, spent, err := d.attempt(ctx, request[In, Answer]{Input: in, Bounds: shared}, answer)
	stop, stopped := errors.AsType[*Error](err)
	if !stopped || stop.Cause != OutOfMemory && stop.Cause != Crashed || slices.Contains(given.Suspects, stop.Step) {
		limits.History.record(err)
		return out, err
	}

	// A new worker with all the memory may do better.
	if err := fullMemory.acquire(ctx); err != nil {
		return out, err
	}
	defer fullMemory.release()
	given.CPU, given.Suspects = given.CPU-spent, limits.History.suspects()
	out, _, err = d.attempt(ctx, request[In, Answer]{Input: in, Bounds: given, Alone: true}, answer)
	limits.History.record(err)
	return out, err
}

// attempt also returns the CPU time that a stopped job has used.
func (d *Dialog[In, Out, Question, Answer]) attempt(ctx context.Context, next request[In, Answer], answer func(Question) Answer) (out Out, spent time.Duration, err error) {
	p, err := d.pool.take(next.Alone)
	if err != nil {
		return out, 0, err
	}
	done, memory := make(chan struct{}), next.Bounds.Memory
	defer close(done)
	if !next.Alone {
		memory += mostKept
	}
	go p.limitResident(memory, done)
	keepAlive := context.AfterFunc(ctx, p.kill)
	for {
		var reply response[Out, Question]
		if err := p.exchange(next, &reply); err != nil {
			keepAlive()
			spent, err = p.explain(err)
			return out, spent, cmp.Or(ctx.Err(), err)
		}
		if reply.Asks {
			next = request[In, Answer]{Answer: answer(reply.Question)}
			continue
		}
		if keepAlive() && reply.Reusable {
			d.pool.keep(p)
		} else {
			p.stop()
		}
		return reply.Output, 0, nil
	}
}
