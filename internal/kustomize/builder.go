package kustomize

import (
	"errors"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// Builder builds equal input once. T is what its caller keeps of each built
// object. It is safe for concurrent use.
type Builder[T any] struct {
	// keep prepares a built object, once for all who share it.
	keep func(manifest.Object) T

	bySpec    memo.Recent[specKey, *Build[T]]
	byContent memo.Recent[manifest.Digest, output[T]]
	shared    shared
}

// shared is what the bundles of one builder learn from each other.
type shared struct {
	// runaways has the multipliers of builds that were stopped.
	runaways worker.History
	// listings has the names in folders where something was missing.
	listings memo.Recent[folderKey, []string]
}

type folderKey struct {
	artifact *source.Artifact
	dir      string
}

// rememberedBuilds is above the number of templates in a fleet, so those stay
// while the builds that belong to one cluster come and go.
const rememberedBuilds = 4096

const rememberedListings = 16

// NewBuilder returns a builder that keeps what keep makes of each object.
func NewBuilder[T any](keep func(manifest.Object) T) *Builder[T] {
	b := &Builder[T]{keep: keep}
	b.bySpec.Limit, b.byContent.Limit = rememberedBuilds, rememberedBuilds
	b.shared.listings.Limit = rememberedListings
	return b
}

type specKey struct {
	artifact *source.Artifact
	spec     manifest.Digest
}

type output[T any] struct {
	objects []T
	err     error
}

// Build is the result of one Flux Kustomization's build.
type Build[T any] struct {
	*Bundle
	Objects []T
}

// Build builds the folder that spec names.
func (b *Builder[T]) Build(artifact *source.Artifact, spec Spec) *Build[T] {
	return b.bySpec.Get(specKey{artifact, spec.digest()}, func() *Build[T] {
		spec.shared = &b.shared
		bundle := collect(artifact, spec)
		if bundle.failed || bundle.skipped {
			return &Build[T]{Bundle: bundle}
		}
		out := b.byContent.Get(bundle.Digest(), func() output[T] {
			objects, err := bundle.build()
			objects = openLists(objects)
			kept := make([]T, len(objects))
			for i, object := range objects {
				kept[i] = b.keep(object)
			}
			return output[T]{kept, err}
		})
		if out.err != nil {
			bundle.diagnose(out.err)
		}
		return &Build[T]{bundle, out.objects}
	})
}

// openLists mirrors how Flux reads a build: it takes any object that has a list of items for a List.
func openLists(objects []manifest.Object) []manifest.Object {
	var opened []manifest.Object
	for _, object := range objects {
		if _, isList := object["items"].([]any); isList {
			opened = append(opened, object.Maps("items")...)
		} else {
			opened = append(opened, object)
		}
	}
	return opened
}

// Whole reports whether the build gave all its objects.
func (b *Bundle) Whole() bool { return !b.failed && !b.skipped && !b.partial }

// LacksOnlyRemote reports whether the build gave all its objects but those of remote resources.
func (b *Bundle) LacksOnlyRemote() bool { return b.partial && !b.failed && !b.skipped }

// Findings says what failed or was left out.
func (b *Bundle) Findings(t Tracer) []finding.Finding {
	var findings []finding.Finding
	for _, p := range b.problems {
		site := b.site(t, p.at)
		f := finding.Finding{Severity: finding.Error, Code: p.code, Message: p.message, Hint: p.hint, Position: site.Position, SetAt: site.SetAt}
		if p.code == RemoteBase {
			f.Severity, f.Unchecked = finding.Info, 1
		}
		findings = append(findings, f)
	}
	return findings
}

// Patch applies the patches and images of a Flux spec to objects that are in no artifact.
func Patch(objects []manifest.Object, spec Spec) ([]manifest.Object, error) {
	var stream []byte
	for _, object := range objects {
		data, err := object.YAML()
		if err != nil {
			return nil, err
		}
		stream = append(append(stream, "---\n"...), data...)
	}
	artifact := source.NewArtifact()
	artifact.AddData("objects.yaml", "", stream)
	spec.Fields = manifest.Object{patches: spec.Fields[patches], images: spec.Fields[images]}
	spec.appendImages = true
	bundle := collect(artifact, spec)
	if len(bundle.problems) > 0 {
		return nil, errors.New(bundle.problems[0].message)
	}
	patched, err := bundle.build()
	if err != nil {
		return nil, errors.New(shorten(err))
	}
	return patched, nil
}
