package batch

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/schema"
)

const (
	// jobBytes is how much text a worker takes at a time.
	jobBytes = 64 << 10
	// largeBytes is the size from which jobs take turns, so that memory does not grow with the number of cores.
	largeBytes = 1 << 20
)

// Result is what came of a run.
type Result struct {
	Minor schema.Minor
	// Files names all that was read, and Objects counts what it held.
	Files   []string
	Objects int
	// Outcomes are in the order of the input.
	Outcomes []Outcome
	// Repeats has one warning for each object that is in the input more than once.
	Repeats []finding.Finding
}

// Report gives the findings of all outcomes, and their summary.
func (r Result) Report() finding.Report {
	findings := append([]finding.Finding(nil), r.Repeats...)
	for _, o := range r.Outcomes {
		for _, f := range o.Findings {
			findings = append(findings, f.Finding)
		}
	}
	return finding.NewReport(findings, finding.Summary{Objects: r.Objects, KubernetesVersions: []string{r.Minor.String()}})
}

// Run checks the inputs on all cores while it reads them. The only error is that of ctx.
//
// A CRD in the input counts for all of it. So the text of custom resources is
// kept, compressed, and those whose CRD came after them are checked again.
func (c *Checker) Run(ctx context.Context, inputs ...Input) (Result, error) {
	result := Result{Minor: c.options.Minor}
	r := new(run)
	r.checker.Store(c)
	jobs, err := r.firstPass(ctx, inputs, &result.Files)
	if err != nil {
		return Result{}, err
	}
	final := c.With(r.defined...)
	err = parallel.Each(ctx, len(jobs), func(i int) {
		if j := jobs[i]; j.outdated(final.crds) {
			j.unshelve()
			r.check(ctx, j, final)
			j.pieces, j.names, j.defined = nil, nil, nil
		}
	})
	for _, j := range jobs {
		result.Objects += j.objects
		result.Outcomes = append(result.Outcomes, j.outcomes...)
	}
	if !c.options.KeepAll {
		result.Outcomes = foldUnchecked(result.Outcomes)
	}
	result.Repeats = r.repeats.findings()
	return result, err
}

type run struct {
	// checker has the CRDs of the jobs that have been gathered.
	checker atomic.Pointer[Checker]
	large   sync.Mutex
	defined []*schema.CRD
	repeats repeats
}

// ticket is a job on its way through a worker.
type ticket struct {
	*job
	done chan struct{}
}

func (r *run) firstPass(ctx context.Context, inputs []Input, files *[]string) (jobs []*job, _ error) {
	workers := runtime.GOMAXPROCS(0)
	work, inOrder := make(chan ticket, workers), make(chan ticket, 4*workers)
	go r.read(ctx, inputs, files, work, inOrder)
	for range workers {
		go func() {
			for t := range work {
				r.checkAndShelve(ctx, t.job)
				close(t.done)
			}
		}()
	}
	for {
		select {
		case <-ctx.Done(): // the reader may be waiting for a terminal
			return nil, ctx.Err()
		case t, ok := <-inOrder:
			if !ok {
				return jobs, ctx.Err()
			}
			select {
			case <-t.done:
				r.gather(t.job)
				jobs = append(jobs, t.job)
			case <-ctx.Done():
			}
		}
	}
}

func (r *run) read(ctx context.Context, inputs []Input, files *[]string, work, inOrder chan<- ticket) {
	defer close(inOrder)
	defer close(work)
	next := new(job)
	send := func() bool {
		t := ticket{next, make(chan struct{})}
		work <- t
		next = new(job)
		select {
		case inOrder <- t:
			return ctx.Err() == nil
		case <-ctx.Done():
			return false
		}
	}
	for p := range r.checker.Load().pieces(inputs, files) {
		next.pieces = append(next.pieces, p)
		if next.size += len(p.Data); next.size >= jobBytes && !send() {
			return
		}
	}
	send()
}

func (r *run) check(ctx context.Context, j *job, checker *Checker) {
	if j.size >= largeBytes {
		r.large.Lock()
		defer r.large.Unlock()
	}
	checker.check(ctx, j)
}

func (r *run) checkAndShelve(ctx context.Context, j *job) {
	r.check(ctx, j, r.checker.Load())
	if len(j.used) > 0 {
		j.shelve()
	} else {
		j.pieces, j.used = nil, nil
	}
}

// gather takes in what a job knows of others' concern. It is called in the order of the input.
func (r *run) gather(j *job) {
	for _, s := range j.names {
		r.repeats.add(s)
	}
	r.defined = append(r.defined, j.defined...)
	r.checker.Store(r.checker.Load().With(j.defined...))
	j.names, j.defined = nil, nil
}
