package kustomize

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/manifest"
)

// batchSize is how many entries of a long list of resources the library gets at
// once. It compares each object that it adds with all that it has.
const batchSize = 16

// runBatches is like run, but builds a long list of resources piece by piece if that gives the same.
func (b *Bundle) runBatches(files map[string][]byte) ([]manifest.Object, error) {
	all := newMemoryFS(files)
	if len(b.top.Resources) > 2*batchSize && !b.partial && b.keepsObjectsApart() {
		batches := slices.Collect(slices.Chunk(b.top.Resources, batchSize))
		built, errs := make([][]manifest.Object, len(batches)), make([]error, len(batches))
		_ = parallel.Each(context.Background(), len(batches), func(i int) {
			k, fs := b.top.Kustomization, all
			k.Resources = batches[i]
			fs.replaced = map[string][]byte{b.top.file: encode(k)}
			built[i], errs[i] = fs.run(b.top.dir, false)
		})
		if objects := slices.Concat(built...); errors.Join(errs...) == nil && areDistinct(objects) {
			return objects, nil
		}
	}
	return all.run(b.top.dir, b.ownSchema)
}

// keepsObjectsApart reports whether no object can shape another, as one does that is renamed.
func (b *Bundle) keepsObjectsApart() bool {
	for _, l := range b.layers {
		harmless := types.Kustomization{
			TypeMeta: l.TypeMeta, MetaData: l.MetaData, Resources: l.Resources,
			Images: l.Images, Labels: l.Labels, CommonAnnotations: l.CommonAnnotations,
		}
		if !reflect.DeepEqual(l.Kustomization, harmless) {
			return false
		}
	}
	for _, file := range b.files {
		// The annotations by which an object steers the build.
		if bytes.Contains(file.Data, []byte("config.kubernetes.io/")) || bytes.Contains(file.Data, []byte("kustomize.config.k8s.io/needs-hash")) {
			return false
		}
	}
	return true
}

// areDistinct reports whether the library takes no two objects for the same.
func areDistinct(objects []manifest.Object) bool {
	schemaInUse.RLock()
	defer schemaInUse.RUnlock()
	seen := make(map[resid.ResId]bool, len(objects))
	for _, object := range objects {
		group, version := resid.ParseGroupVersion(object.APIVersion())
		id := resid.NewResIdWithNamespace(resid.NewGvk(group, version, object.Kind()), object.Name(), object.Namespace())
		id.Namespace = id.EffectiveNamespace()
		seen[id] = true
	}
	return len(seen) == len(objects)
}
