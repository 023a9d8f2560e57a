package helm

import (
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/internal/store"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// shared keeps one copy, in each process, of the large parts that releases of a chart have in
// common whatever their values: CRDs above all, which can be megabytes.
type shared struct {
	parts memo.Recent[partKey, parsedObjects]
	specs memo.Recent[manifest.Digest, *sharedSpec]
}

type partKey struct {
	text     manifest.Digest
	strategy postRenderStrategy
}

const (
	largePart       = 8 << 10
	rememberedParts = 2048
)

func newShared() *shared {
	s := new(shared)
	s.parts.Limit, s.specs.Limit = rememberedParts, rememberedParts
	return s
}

// parse reads one document of a template's output. The result is read-only.
func (s *shared) parse(part string, strategy postRenderStrategy) parsedObjects {
	read := func() parsedObjects {
		parsed := parsePart(part, strategy)
		s.shareSpecs(parsed.objects)
		return parsed
	}
	if len(part) < largePart {
		return read()
	}
	return s.parts.Get(partKey{sha256.Sum256([]byte(part)), strategy}, read)
}

// sharedSpec is the one copy of a CRD's spec, which is a cache entry of its own.
type sharedSpec struct {
	sync.Mutex
	value  any
	stored bool
}

func (s *shared) lockSpec(digest manifest.Digest) *sharedSpec {
	spec := s.specs.Get(digest, func() *sharedSpec { return new(sharedSpec) })
	spec.Lock()
	return spec
}

// spec returns the one copy of a spec. If there is none, that is the one given, which may be nil.
func (s *shared) spec(digest manifest.Digest, given any) any {
	spec := s.lockSpec(digest)
	defer spec.Unlock()
	if spec.value == nil {
		spec.value = given
	}
	return spec.value
}

// shareSpecs gives each CRD the one copy of its spec.
func (s *shared) shareSpecs(objects []Object) {
	for i, o := range objects {
		if o.Data["spec"] != nil && schema.IsCRD(o.Data) {
			objects[i].Spec = manifest.Sum(o.Data["spec"])
			objects[i].Data = o.Data.With(s.spec(objects[i].Spec, o.Data["spec"]), "spec")
		}
	}
}

// splitSpecs takes the specs out of copies of the CRDs among objects.
func splitSpecs(objects []Object) ([]Object, map[manifest.Digest]any) {
	objects, specs := slices.Clone(objects), map[manifest.Digest]any{}
	for i, o := range objects {
		if o.IsCRD() {
			specs[o.Spec], objects[i].Data = o.Data["spec"], o.Data.Without("spec")
		}
	}
	return objects, specs
}

// putSpecs stores the specs of the CRDs among objects, and returns the objects without them.
func (s *shared) putSpecs(disk store.Store, objects []Object) []Object {
	objects, specs := splitSpecs(objects)
	for digest, value := range specs {
		spec := s.lockSpec(digest)
		if !spec.stored {
			put(disk, digest, value)
		}
		spec.stored = true
		spec.Unlock()
	}
	return objects
}

// getSpecs undoes putSpecs in place, and reports whether all were found.
func (s *shared) getSpecs(disk store.Store, objects []Object) bool {
	for i, o := range objects {
		if !o.IsCRD() {
			continue
		}
		spec := s.lockSpec(o.Spec)
		if spec.value == nil {
			spec.stored = get(disk, o.Spec, &spec.value)
		}
		value := spec.value
		spec.Unlock()
		if value == nil {
			return false
		}
		objects[i].Data["spec"] = value
	}
	return true
}
