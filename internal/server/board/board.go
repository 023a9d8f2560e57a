// Package board keeps a repository's clusters checked while its files change,
// and gives the views of them that the web page shows. No view holds a value of
// a Secret. It builds on packages fleet and plan.
package board

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/checkout"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/source"
)

// ErrNotFound is wrapped by the error for a cluster or object that there is none of.
var ErrNotFound = errors.New("not found")

// Board is one repository. It is safe for concurrent use.
type Board struct {
	dir      string
	checkout *checkout.Checkout

	mu  sync.Mutex
	now *reading
	// version counts all changes of state. The channel is closed at the next one.
	version int
	changed chan struct{}
}

// reading is the repository as it was read once. The board's lock guards results.
type reading struct {
	number int
	files  *watched
	tree   *source.Tree
	// fleet has no clusters if err says why they could not be found.
	fleet *fleet.Fleet
	err   error
	// silence has the rules of the settings file, which follow it as findings follow the other files.
	silence []finding.Silence
	// results has the last result of each cluster, which may be of an earlier reading.
	results map[string]*result
	checked int
	cache   memo.Recent[string, *rendered]
}

// keptRenders bounds the clusters whose objects are held in memory, as [memo.Recent] counts.
const keptRenders = 3

// sharedReadings is how many readings in a row share their builds. What is shared only grows.
const sharedReadings = 16

// Open finds the clusters of a checkout. [Board.Run] checks them.
func Open(c *checkout.Checkout) (*Board, error) {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	b := &Board{dir: dir, checkout: c, changed: make(chan struct{})}
	b.now = b.read(&reading{})
	return b, b.now.err
}

func (b *Board) read(last *reading) *reading {
	r := &reading{number: last.number + 1, files: watch(b.dir), results: map[string]*result{}}
	r.cache.Limit = keptRenders
	r.tree = source.OnDisk(b.dir, r.files)
	current, err := b.checkout.Read(r.tree)
	if err == nil {
		r.tree, r.silence = current.Tree, current.Settings.Silence
	}
	switch {
	case err != nil:
		r.err = err
	case last.err == nil && last.number%sharedReadings != 0:
		r.fleet, r.err = last.fleet.Reopen(r.tree, current.Options)
	default:
		r.fleet, r.err = fleet.Open(r.tree, current.Options)
	}
	if r.err != nil {
		r.fleet = &fleet.Fleet{}
	}
	return r
}

// Run checks the clusters, and again whenever a file that was read changes, until ctx ends.
func (b *Board) Run(ctx context.Context) {
	var changed []string
	for {
		r := b.current()
		checking, stop := context.WithCancel(ctx)
		go b.check(checking, r, changed)
		changed = r.files.wait(ctx)
		stop()
		if ctx.Err() != nil {
			return
		}
		next := b.read(r)
		b.update(func() {
			for _, c := range next.fleet.Clusters {
				if last := r.results[c.Name]; last != nil {
					next.results[c.Name] = last
				}
			}
			b.now = next
		})
	}
}

// check starts with the clusters whose own files have changed.
func (b *Board) check(ctx context.Context, r *reading, changed []string) {
	rank := func(c fleet.Cluster) int {
		folder := c.Entry
		if c.Definition != nil {
			folder = path.Dir(c.Definition.File)
		}
		if slices.ContainsFunc(changed, func(name string) bool { return source.Within(folder, name) }) {
			return 0
		}
		// Validators of different minors take turns, so the clusters of one go together.
		return 1 + int(c.Kubernetes)
	}
	ordered := *r.fleet
	ordered.Clusters = slices.SortedStableFunc(slices.Values(ordered.Clusters), func(a, b fleet.Cluster) int { return cmp.Compare(rank(a), rank(b)) })
	// It fails only when ctx ends, and then the next reading takes over.
	_ = ordered.Each(ctx, func(cluster *fleet.Rendered) func() error {
		found := summarise(r, cluster, r.fleet.CheckCluster(ctx, cluster))
		if ctx.Err() == nil {
			b.update(func() {
				r.results[cluster.Name] = found
				r.checked++
			})
		}
		return nil
	})
}

func (b *Board) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	b.version++
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *Board) current() *reading {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.now
}

// results returns the current reading and a copy of its results.
func (b *Board) results() (*reading, map[string]*result) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.now, maps.Clone(b.now.results)
}

// Status says how far the check of the current files is.
type Status struct {
	Name string `json:"name"`
	// Reading counts the times that the files were read, and Version all changes of this status.
	Reading  int      `json:"reading"`
	Version  int      `json:"version"`
	Clusters []string `json:"clusters"`
	Checked  int      `json:"checked"`
	// Error says why no clusters were found.
	Error string `json:"error,omitempty"`
}

// Status returns the status once its version is not the given one, or ctx has ended.
func (b *Board) Status(ctx context.Context, known int) Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	if changed := b.changed; b.version == known {
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		b.mu.Lock()
	}
	s := Status{Name: filepath.Base(b.dir), Reading: b.now.number, Version: b.version, Checked: b.now.checked, Clusters: []string{}}
	for _, c := range b.now.fleet.Clusters {
		s.Clusters = append(s.Clusters, c.Name)
	}
	if b.now.err != nil {
		s.Error = b.now.err.Error()
	}
	return s
}
