// Package fetch downloads what a repository names but does not hold: charts,
// other Git and OCI sources, and remote kustomize bases. It builds on package source.
//
// Rendering and downloading are kept apart. [Cache.Get] never touches the
// network: it answers from disk, and notes what it lacks. [Cache.Fill] downloads
// what was noted, in parallel. Nothing is ever unpacked to disk.
package fetch

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/internal/store"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// ErrNotCached is the error of [Cache.Get] for something that has not been fetched.
var ErrNotCached = errors.New("is not in the cache")

// Artifact is the files that a request gave.
type Artifact struct {
	Tree *source.Tree
	// Path is the file or folder that a [Base] names, if only the server could tell which.
	Path string
	// Revision is a chart's version, a Git commit, or an OCI artifact's [tag@]digest.
	Revision string
	// Exceeds, if set, is a limit that Flux needs raised to download a chart.
	Exceeds Limit
	// Digest stands for the files' content.
	Digest manifest.Digest
}

// DefaultDir returns $KEELSON_CACHE, or else the folder keelson in the user's
// cache folder. It is empty if there is neither.
func DefaultDir() string {
	if dir := os.Getenv("KEELSON_CACHE"); dir != "" {
		return dir
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "keelson")
	}
	return ""
}

// Renewal says which cached artifacts count as lacking until they are fetched again.
type Renewal int

const (
	// RenewNothing takes whatever is cached.
	RenewNothing Renewal = iota
	// RenewMoving renews branches, version ranges, files and tags such as latest.
	RenewMoving
	// RenewAll also renews exact versions, digests and commits.
	RenewAll
)

// DefaultTimeout is how long one attempt at one download may take.
const DefaultTimeout = 2 * time.Minute

// Cache is the artifacts in a folder, which any number of programs may share.
// Set its fields before the first call. Get is safe for concurrent use, but not while Fill runs.
type Cache struct {
	Dir   string
	Renew Renewal
	// Timeout limits each attempt at a download. Zero is [DefaultTimeout].
	Timeout time.Duration

	read    memo.Map[Request, *Artifact]
	mu      sync.Mutex
	lacking map[Request]bool
	fetched map[Request]outcome
}

type outcome struct {
	artifact *Artifact
	err      error
}

func (c *Cache) store() store.Store { return store.Below(c.Dir, "sources") }

// Get returns an artifact, or [ErrNotCached], or the reason why Fill could not fetch it.
func (c *Cache) Get(request Request) (*Artifact, error) {
	if result, tried := c.fetched[request]; tried {
		return result.artifact, result.err
	}
	artifact := c.read.Get(request, func() *Artifact {
		if c.Renew == RenewAll || c.Renew == RenewMoving && request.moves() {
			return nil
		}
		entry, found := c.store().Get(request.key())
		if !found && c.Renew == RenewNothing {
			entry, _ = c.olderEntry(request)
		}
		artifact, _ := open(entry) // one that is absent or damaged is fetched again
		return artifact
	})
	if artifact != nil {
		return artifact, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lacking == nil {
		c.lacking = map[Request]bool{}
	}
	c.lacking[request] = true
	return nil, ErrNotCached
}

// olderEntry looks in a cache of the first format, which does not say whether Flux would pick the same files.
func (c *Cache) olderEntry(request Request) ([]byte, bool) {
	if key, exists := request.olderKey(); exists {
		return c.store().Get(key)
	}
	return nil, false
}

// Download is the result of one request that Fill has tried.
type Download struct {
	// Name is the request as its String method gives it.
	Name string `json:"name"`
	// Revision is that of the artifact, and empty if the download failed.
	Revision string `json:"revision"`
}

// parallelDownloads is more than there are cores, as downloads mostly wait.
const parallelDownloads = 12

// Fill downloads all that Get has lacked since the last Fill, and returns how
// many requests that was. It calls report after each, one call at a time. The
// error is that of ctx: why a download failed shows in the next Get.
func (c *Cache) Fill(ctx context.Context, report func(d Download, done, total int)) (int, error) {
	lacking := c.lacking
	c.lacking = nil
	if c.fetched == nil {
		c.fetched = map[Request]outcome{}
	}
	client := newClient(c.Timeout)
	defer client.transport.CloseIdleConnections()
	var running sync.WaitGroup
	slots, done := make(chan struct{}, parallelDownloads), 0
	for request := range lacking {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			artifact, err := c.fill(ctx, client, request)
			if ctx.Err() != nil {
				return
			}
			download := Download{Name: request.String()}
			if err == nil {
				download.Revision = artifact.Revision
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			c.fetched[request] = outcome{artifact, err}
			done++
			report(download, done, len(lacking))
		})
	}
	running.Wait()
	return len(lacking), ctx.Err()
}

func (c *Cache) fill(ctx context.Context, client *client, request Request) (*Artifact, error) {
	got, err := client.download(ctx, request)
	if err != nil {
		return c.afterFailure(request, err)
	}
	entry, err := got.pack()
	if err != nil {
		return nil, err
	}
	if err := c.store().Put(request.key(), entry); err != nil {
		return nil, fmt.Errorf("cannot write to the cache: %w", err)
	}
	return open(entry)
}

// afterFailure withdraws a cached answer that the server has shown to be wrong. If the
// server has shown nothing, an exact revision from a cache of the first format still serves.
func (c *Cache) afterFailure(request Request, failure error) (*Artifact, error) {
	_, isCached := c.store().Get(request.key())
	older, hasOlder := c.olderEntry(request)
	switch _, isMismatch := errors.AsType[mismatchError](failure); {
	case isMismatch && (isCached || hasOlder):
		return nil, errors.Join(failure, c.store().Put(request.key(), nil))
	case hasOlder && !isCached && !request.moves() && c.Renew != RenewAll:
		return open(older)
	}
	return nil, failure
}

// open reads what [content.pack] wrote. A file is inflated only when it is read.
func open(entry []byte) (*Artifact, error) {
	archive, err := zip.NewReader(bytes.NewReader(entry), int64(len(entry)))
	if err != nil {
		return nil, err
	}
	revision, path, _ := strings.Cut(archive.Comment, "\n")
	path, exceeds, _ := strings.Cut(path, "\n")
	return &Artifact{Tree: source.New(archive), Path: path, Revision: revision, Exceeds: Limit(exceeds), Digest: sha256.Sum256(entry)}, nil
}
