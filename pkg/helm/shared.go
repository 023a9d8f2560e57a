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

// shared keeps one copy of the large parts that releases of a chart have in
// common whatever their values: CRDs above all, which can be megabytes.
type shared struct {
	parts memo.Recent[partKey, parsedObjects]
	specs memo.Recent[manifest.Digest, *sharedSpec]
}

type partKey struct {
	text manifest.Digest
	strictness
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
func (s *shared) parse(part string, strict strictness) parsedObjects {
	read := func() parsedObjects {
		parsed := parsePart(part, strict)
		s.shareSpecs(parsed.objects)
		return parsed
	}
	if len(part) < largePart {
		return read()
	}
	return s.parts.Get(partKey{sha256.Sum256([]byte(part)), strict}, read)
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

// shareSpecs gives each CRD the one copy of its spec.
func (s *shared) shareSpecs(objects []Object) {
	for i, o := range objects {
		if o.Data["spec"] == nil || !schema.IsCRD(o.Data) {
			continue
		}
		objects[i].Spec = manifest.Sum(o.Data["spec"])
		spec := s.lockSpec(objects[i].Spec)
		if spec.value == nil {
			spec.value = o.Data["spec"]
		}
		objects[i].Data = o.Data.With(spec.value, "spec")
		spec.Unlock()
	}
}

// putSpecs stores the specs of the CRDs among objects, and returns the objects without them.
func (s *shared) putSpecs(disk store.Store, objects []Object) []Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		if !o.IsCRD() {
			continue
		}
		spec := s.lockSpec(o.Spec)
		if !spec.stored {
			put(disk, o.Spec, o.Data["spec"])
		}
		spec.stored, objects[i].Data = true, o.Data.Without("spec")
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
