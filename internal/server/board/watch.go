package board

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// watched is a folder that remembers how each file and folder stood when it was
// opened. Looking at just those again needs no notices from the system, which
// are limited in number and do not cross network or container mounts.
type watched struct {
	dir  string
	root func() (*os.Root, error)

	mu   sync.Mutex
	seen map[string]fs.FileInfo
}

func watch(dir string) *watched {
	return &watched{dir: dir, root: sync.OnceValues(func() (*os.Root, error) { return os.OpenRoot(dir) }), seen: map[string]fs.FileInfo{}}
}

// Open notes the state before anything is read, so that no later write is missed.
func (w *watched) Open(name string) (fs.File, error) {
	info := w.stat(name)
	w.mu.Lock()
	w.seen[name] = info
	w.mu.Unlock()
	root, err := w.root()
	if err != nil {
		return nil, err
	}
	return root.FS().Open(name)
}

// stat gives nil for what cannot be reached.
func (w *watched) stat(name string) fs.FileInfo {
	info, _ := os.Stat(filepath.Join(w.dir, name))
	return info
}

const (
	leastPause = 150 * time.Millisecond
	// restPerLook keeps the looking at a large repository to a small share of one core.
	restPerLook = 40
	// settling lets an editor or git finish what it has begun to write.
	settling = 30 * time.Millisecond
)

// wait returns the names that have changed, as soon as there are any or ctx ends.
func (w *watched) wait(ctx context.Context) (changed []string) {
	for pause := leastPause; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
		if changed != nil {
			return changed
		}
		start := time.Now()
		if changed = w.changes(); changed != nil {
			pause = settling
		} else {
			pause = min(max(leastPause, restPerLook*time.Since(start)), 2*time.Second)
		}
	}
}

func (w *watched) changes() (changed []string) {
	w.mu.Lock()
	seen := maps.Clone(w.seen)
	w.mu.Unlock()
	for name, was := range seen {
		if !same(was, w.stat(name)) {
			changed = append(changed, name)
		}
	}
	return changed
}

func same(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}
