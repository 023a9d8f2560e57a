package kustomize

import (
	"crypto/sha256"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// The codes of a build's problems, besides [finding.Malformed].
const (
	MissingPath  finding.Code = "missing-path"
	OutsidePath  finding.Code = "path-outside-source"
	IncludeCycle finding.Code = "include-cycle"
	BuildFailed  finding.Code = "build-failed"
	RemoteBase   finding.Code = "remote-base"
)

// Bundle is everything that one build reads.
type Bundle struct {
	artifact *source.Artifact
	remotes  Remotes
	top      *layer
	layers   []*layer
	steps    []step
	files    map[string]source.Content
	// uses counts the entries that name each file.
	uses     map[string]int
	problems []problem
	// failed: Flux would refuse the build. skipped: something remote would shape
	// it. partial: it only lacks the objects of remote resources.
	failed, skipped, partial bool
	ownSchema                bool

	documents memo.Map[string, []manifest.Document]
	sources   func() []origin
}

type problem struct {
	code          finding.Code
	at            place
	message, hint string
}

func (b *Bundle) fail(code finding.Code, at place, message, hint string) {
	b.failed = true
	b.problems = append(b.problems, problem{code, at, message, hint})
}

// collect gathers the bundle of one Flux Kustomization.
func collect(artifact *source.Artifact, spec Spec) *Bundle {
	b := &Bundle{artifact: artifact, remotes: spec.Remotes, files: map[string]source.Content{}, uses: map[string]int{}}
	b.sources = sync.OnceValue(b.findOrigins)
	dir := source.Resolve(spec.Fields.Text("path"))
	at := place{spec: manifest.Keys("path")}
	switch {
	case artifact.IsForeign(dir):
		b.remote(at, dir, false)
		return b
	case artifact.Kind(dir) == source.Missing:
		b.missing(at, "path "+spec.Fields.Text("path"), dir)
		return b
	case artifact.Kind(dir) == source.File:
		b.fail(MissingPath, at, "path "+spec.Fields.Text("path")+" is a file, but must be a folder", "")
		return b
	}
	if b.top = b.openTop(dir, at); b.top != nil {
		b.edit(b.top, spec)
		b.walk(b.top, true)
	}
	return b
}

// openTop reads or generates the top kustomization file. Flux reads this one
// leniently and writes it again, so unknown keys do no harm here.
func (b *Bundle) openTop(dir string, at place) *layer {
	l := &layer{dir: dir}
	l.APIVersion, l.Kind = types.KustomizationVersion, types.KustomizationKind
	if len(source.KustomizationFiles(b.artifact, dir)) == 0 {
		l.generated, l.file = true, path.Join(dir, konfig.DefaultKustomizationFileName())
		if l.Resources = scan(b.artifact, dir, dir); len(l.Resources) == 0 {
			l.Namespace = "_placeholder" // kustomize refuses a file that says nothing
		}
		return l
	}
	if !b.open(l, at, func(data []byte) error { return yaml.Unmarshal(data, &l.Kustomization) }) {
		return nil
	}
	if len(l.Resources) == 0 {
		l.BuildMetadata = []string{types.OriginAnnotations}
	}
	return l
}

// open finds a layer's kustomization file and decodes it.
func (b *Bundle) open(l *layer, at place, decode func([]byte) error) bool {
	files := source.KustomizationFiles(b.artifact, l.dir)
	switch {
	case len(files) == 0:
		b.fail(MissingPath, at, "folder "+l.dir+" has no kustomization.yaml", "add one, or list the folder's files instead")
		return false
	case len(files) > 1:
		b.fail(BuildFailed, place{position: manifest.Position{File: b.artifact.Origin(files[1]), Line: 1}},
			"folder "+l.dir+" has more than one kustomization file", "keep only "+path.Base(files[0]))
		return false
	}
	l.file = files[0]
	if !b.include(l.file, at) {
		return false
	}
	original, _ := b.artifact.Read(l.file) // the bundle's may have been rewritten
	if err := decode(original.Data); err != nil {
		b.failed = true
		b.problems = append(b.problems, b.explainKustomization(l, err))
		return false
	}
	return true
}

// include adds a file of the artifact to the bundle.
func (b *Bundle) include(name string, at place) bool {
	content, err := b.artifact.Read(name)
	if err != nil {
		b.fail(BuildFailed, at, err.Error(), "")
		return false
	}
	b.uses[name]++
	if _, seen := b.files[name]; !seen {
		b.files[name] = content
	}
	return true
}

// rewrite replaces a layer's file with the given content.
func (b *Bundle) rewrite(l *layer, k types.Kustomization) {
	data := encode(k)
	b.files[l.file] = source.Content{Data: data, Digest: sha256.Sum256(data)}
}

// encode writes a kustomization file that kustomize accepts even if it lists nothing.
func encode(k types.Kustomization) []byte {
	if k.MetaData == nil {
		k.MetaData = &types.ObjectMeta{Name: "kustomization"}
	}
	data, _ := yaml.Marshal(k) // plain data, which always encodes
	return data
}

// Digest covers the bundle's files under names relative to its folder, so equal
// folders share a build wherever they lie, and in whichever revision.
func (b *Bundle) Digest() manifest.Digest {
	var parts []any
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		relative, _ := filepath.Rel(b.top.dir, name) // both are relative to the same top
		parts = append(parts, relative, b.files[name].Digest)
	}
	return manifest.Sum(parts...)
}

func (b *Bundle) contents() map[string][]byte {
	files := make(map[string][]byte, len(b.files))
	for name, content := range b.files {
		files[name] = content.Data
	}
	return files
}

// parse gives the documents of a file as the user wrote it, as far as they can be read.
func (b *Bundle) parse(name string) []manifest.Document {
	return b.documents.Get(name, func() []manifest.Document {
		content, _ := b.artifact.Read(name)
		docs, _ := manifest.Parse(b.artifact.Origin(name), content.Data)
		return docs
	})
}
