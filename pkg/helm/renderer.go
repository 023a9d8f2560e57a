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
	"github.com/keelson/keelson/internal/worker"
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

// DefaultTimeout is how much processor time one release may take to render.
const DefaultTimeout = 4 * time.Second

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
	// Timeout limits the processor time of each render. Zero is [DefaultTimeout].
	Timeout time.Duration

	prepared  sync.Once
	store     store.Store
	opened    memo.Map[manifest.Digest, opened]
	charts    memo.Map[manifest.Digest, *Chart]
	histories memo.Map[manifest.Digest, *worker.History]
	outputs   memo.Recent[manifest.Digest, *variants]
	shared    *shared
}

func (r *Renderer) prepare() {
	r.prepared.Do(func() {
		r.outputs.Limit, r.shared, r.store = RememberedObjects(), newShared(), store.Below(r.Cache, "renders")
		r.store.Trim(keptUnused)
	})
}

func (r *Renderer) timeout() time.Duration { return cmp.Or(r.Timeout, DefaultTimeout) }

// variants are the outputs of one release for clusters that give different answers.
type variants struct {
	mu      sync.Mutex
	answers []answers
	outputs []*Output
}

// Render renders a release. Equal releases mostly give the same pointer. If ctx
// ends, the output says so and is not kept. One that was stopped at a limit is kept in memory only.
func (r *Renderer) Render(ctx context.Context, release Release) *Output {
	r.prepare()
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
		var err error
		if out, err = r.renderInWorker(ctx, release, known); ctx.Err() != nil {
			return out
		} else if err == nil {
			r.keep(key, known, *out)
		}
	}
	r.outputs.Charge(len(out.Objects))
	v.answers, v.outputs = append(v.answers, known), append(v.outputs, out)
	return out
}
