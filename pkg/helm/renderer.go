package helm

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/internal/store"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// Output is what a release gives. It is shared, so treat it as read-only.
type Output struct {
	// Rendered says that Objects is all that the release applies. If it is false, Problems says why.
	Rendered bool
	Objects  []Object
	Problems []Problem
}

// DefaultTimeout is how long one release may take to render.
const DefaultTimeout = time.Minute

// RememberedObjects is about how many objects of recent releases stay in memory for
// other clusters: those of a few large clusters for each core that works on one.
func RememberedObjects() int { return 4096 * runtime.GOMAXPROCS(0) }

// Renderer renders equal releases once. Set its fields before the first call;
// it is then safe for concurrent use. The zero value is ready.
type Renderer struct {
	// Cache, if set, is a folder that keeps output between runs. Each entry is
	// encrypted with a key that only its release's inputs give.
	Cache string
	// Dependency, if set, finds a chart that an unpublished one depends on by URL.
	Dependency func(repository, name, version string) (Package, error)
	// Timeout limits each render. Zero is [DefaultTimeout].
	Timeout time.Duration

	prepare  sync.Once
	store    store.Store
	opened   memo.Map[manifest.Digest, opened]
	charts   memo.Map[manifest.Digest, *Chart]
	outputs  memo.Recent[manifest.Digest, *variants]
	shared   *shared
	builtins builtinAPIs
}

// variants are the outputs of one release for clusters that serve different APIs.
type variants struct {
	mu      sync.Mutex
	answers []answers
	outputs []*Output
}

// Render renders a release. Equal releases mostly give the same pointer. If ctx
// ends, the output says so and is not kept.
func (r *Renderer) Render(ctx context.Context, release Release) *Output {
	r.prepare.Do(func() {
		r.outputs.Limit, r.shared, r.store = RememberedObjects(), newShared(), store.Below(r.Cache, "renders")
		r.store.Trim(keptUnused)
	})
	release.Kubernetes = cmp.Or(release.Kubernetes, schema.Newest())
	key := manifest.Sum(program(), release.key())
	v := r.outputs.Get(key, func() *variants { return new(variants) })
	v.mu.Lock()
	defer v.mu.Unlock()
	if i := slices.IndexFunc(v.answers, func(a answers) bool { return a.holdFor(release) }); i >= 0 {
		return v.outputs[i]
	}
	known, out := r.recall(key, release)
	if out == nil {
		var finished bool
		if out, finished = r.renderInTime(ctx, release, known); ctx.Err() != nil {
			return out
		} else if finished {
			r.keep(key, known, *out)
		}
	}
	r.outputs.Charge(len(out.Objects))
	v.answers, v.outputs = append(v.answers, known), append(v.outputs, out)
	return out
}

// renderInTime adds the chart's questions to known. A template that loops without
// writing cannot be stopped, so it runs on a goroutine that can be left behind.
func (r *Renderer) renderInTime(ctx context.Context, release Release, known answers) (out *Output, finished bool) {
	timeout := cmp.Or(r.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	d := &discovery{builtin: r.builtins.of(release.Kubernetes), own: map[string]bool{}, asked: map[question]answer{}}
	var asking sync.Mutex
	d.cluster = func(q question) (a answer) {
		asking.Lock()
		defer asking.Unlock()
		if ctx.Err() == nil {
			a = release.answer(q)
			known[q] = a.digest()
		}
		return a
	}
	done := make(chan Output, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- Output{Problems: failure(ChartInvalid, nil, "Helm crashes on the chart: %v", cause)}
			}
		}()
		done <- render(ctx, release, d, r.shared)
	}()
	select {
	case result := <-done:
		out = &result
	case <-ctx.Done():
	}
	asking.Lock()
	defer asking.Unlock()
	if ctx.Err() != nil {
		return &Output{Problems: failure(TemplateFailed, nil, "the chart's templates did not finish within %s", timeout)}, false
	}
	return out, true
}
