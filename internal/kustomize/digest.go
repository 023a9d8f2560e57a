package kustomize

import (
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/keelson/keelson/pkg/manifest"
)

// Digest covers all that the build reads, and what it names of that which is not at
// hand. Files count under names relative to the top folder, so equal folders share
// a build wherever they lie, and in whichever revision.
func (b *Bundle) Digest() manifest.Digest {
	parts := []any{b.skipSecretCopies}
	if b.readsFolderName {
		parts = append(parts, b.top.dir)
	}
	digests := make(map[string]any, len(b.files))
	for name, file := range b.files {
		relative, _ := filepath.Rel(b.top.dir, name) // both are relative to the same top
		digests[relative] = file.Digest
	}
	parts = append(parts, digests)
	for _, l := range b.lacks {
		parts = append(parts, l.digest)
	}
	return manifest.Sum(parts...)
}

// RemoteDigest covers what shapes the objects that the build could not give. If it
// lacks only remote resources, that leaves out the local objects beside them.
func (b *Bundle) RemoteDigest() manifest.Digest {
	if !b.LacksOnlyRemote() || b.ownSchema || b.openEnded {
		return b.Digest()
	}
	var parts []any
	reached := map[*layer]bool{}
	for _, l := range b.lacks {
		parts = append(parts, l.digest)
		for scope := range l.layer.scopes() {
			reached[scope] = true
			parts = append(parts, scope.dir)
		}
	}
	for _, s := range b.steps {
		if args, _ := s.generator(); !reached[s.layer.scope()] || s.list == resources || args != nil && !merges(args) {
			continue
		}
		var k types.Kustomization
		s.addTo(&k, "")
		parts = append(parts, s.layer.dir, asJSON(k), b.files[s.file].Digest, b.generatorDigest(s))
	}
	return manifest.Sum(parts...)
}

// generatorDigest covers what a generator reads besides its own entry.
func (b *Bundle) generatorDigest(s step) manifest.Digest {
	args, _ := s.generator()
	if args == nil {
		return manifest.Digest{}
	}
	parts := []any{asJSON(s.layer.GeneratorOptions)}
	for _, entry := range slices.Concat(args.EnvSources, args.FileSources) {
		_, file := splitFileSource(entry)
		parts = append(parts, b.files[path.Join(s.layer.dir, file)].Digest)
	}
	return manifest.Sum(parts...)
}
