package kustomize

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/keelson/keelson/pkg/manifest"
)

// The library keeps one OpenAPI schema for the whole process and reads it without
// a lock. Builds share it once it is parsed. One that brings its own runs in a
// worker, where it is alone, and puts the stock schema back.
var parseSchema sync.Once

// Prepare parses the library's schema, which takes longer than most builds.
// Calling it early, on a goroutine of its own, hides that time.
func Prepare() { parseSchema.Do(func() { openapi.Schema() }) }

// run builds dir from files, which are named relative to the artifact's top.
func run(files map[string][]byte, dir string, ownSchema bool) ([]manifest.Object, error) {
	return newMemoryFS(files).run(dir, ownSchema)
}

func (m memoryFS) run(dir string, ownSchema bool) (objects []manifest.Object, err error) {
	Prepare()
	if ownSchema {
		defer func() {
			openapi.ResetOpenAPI()
			openapi.Schema()
		}()
	}
	defer func() {
		if cause := recover(); cause != nil {
			objects, err = nil, fmt.Errorf("kustomize crashed: %v", cause)
		}
	}()
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	built, err := krusty.MakeKustomizer(options).Run(m, path.Join(top, mountOf(noStep), dir))
	if err != nil {
		return nil, err
	}
	for _, resource := range built.Resources() {
		object, err := toObject(&resource.RNode)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// The library sees the artifact in each folder of top whose name is mountPrefix and a number.
// Both show in its errors.
const (
	top         = "/artifact"
	mountPrefix = "~"
)

// memoryFS is the part of a file system that a build uses. The library's own
// in-memory one refuses file names with spaces or other scripts.
type memoryFS struct {
	filesys.FileSystem
	files   map[string][]byte
	folders map[string]bool
	// replaced has other content for some of the files, by names that start with a mount.
	replaced map[string][]byte
}

func newMemoryFS(files map[string][]byte) memoryFS {
	folders := map[string]bool{".": true}
	for name := range files {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return memoryFS{files: files, folders: folders}
}

func belowTop(name string) string {
	return strings.TrimPrefix(path.Clean(filepath.ToSlash(name)), top+"/")
}

func inArtifact(name string) string {
	_, within, _ := strings.Cut(belowTop(name), "/")
	return path.Clean(within)
}

func (m memoryFS) ReadFile(name string) ([]byte, error) {
	if data, ok := m.replaced[belowTop(name)]; ok {
		return data, nil
	}
	if data, ok := m.files[inArtifact(name)]; ok {
		return data, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

func (m memoryFS) IsDir(name string) bool { return m.folders[inArtifact(name)] }

func (m memoryFS) Exists(name string) bool {
	_, isFile := m.files[inArtifact(name)]
	return isFile || m.IsDir(name)
}

func (m memoryFS) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = filepath.Clean(name)
	if m.IsDir(name) {
		return filesys.ConfirmedDir(name), "", nil
	}
	_, err := m.ReadFile(name)
	return filesys.ConfirmedDir(filepath.Dir(name)), filepath.Base(name), err
}
