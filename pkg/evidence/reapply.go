package evidence

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson/keelson/internal/apiserver"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

// cachedRecords bounds the memory of decoded release records.
const cachedRecords = 32

func (g *Gatherer) prepare() {
	g.validator = validate.New(schema.Newest(), validate.Kubectl)
	g.records.Limit = cachedRecords
}

// checkReapply asks the API server's own validation whether the source can still be applied over the write.
func (r *run) checkReapply(change guard.Change, owner *guard.Owner) {
	steps := guard.Reapplied(change, *owner)
	if len(steps) == 0 {
		return
	}
	change = owner.InAppliedVersion(change)
	var crds *schema.CRDs
	if guard.IsCustom(change.After.ID()) {
		crd, err := r.definition(change.After.Ref())
		if err != nil {
			owner.Gaps = append(owner.Gaps, gap(guard.NeedSchema, "The kind's CustomResourceDefinition", err))
		}
		if crd == nil {
			return
		}
		var digest manifest.Digest
		if version := crd.Text("metadata", "resourceVersion"); version != "" {
			digest = manifest.Sum(crd.Name(), crd.Text("metadata", "uid"), version)
		}
		crds = crds.With(schema.NewCRD(crd, digest))
	}
	for _, next := range steps {
		for _, problem := range r.validator.Replace(change.After, next, crds) {
			if problem.Code == validate.InvalidUpdate {
				owner.Refusal = problem.Message
				return
			}
		}
	}
}

// readConversion finds out how an object reads in the version that its owner applies.
func (r *run) readConversion(object manifest.Object, owner *guard.Owner) {
	version := owner.AppliedVersion(object)
	if version == "" || owner.Through != (manifest.Ref{}) {
		return
	}
	if !guard.IsCustom(object.ID()) {
		owner.Convert = func(object manifest.Object) manifest.Object { return apiserver.Convert(object, version) }
		return
	}
	// Only a kind without a conversion webhook is known to have the same fields in each version.
	if crd, _ := r.definition(object.Ref()); crd != nil && crd.Text("spec", "conversion", "strategy") != "Webhook" {
		owner.Convert = func(object manifest.Object) manifest.Object { return object.With(version, "apiVersion") }
	}
}

// definition returns the CRD of an object's kind, or nil.
func (r *run) definition(of manifest.Ref) (manifest.Object, error) {
	id := of.ID()
	ref := manifest.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: guessResource(of.Kind) + "." + id.Group}
	if crd, err := r.get(ref); crd != nil || err != nil {
		return crd, err
	}
	crds, err := r.Reader.List(r.ctx, Query{APIVersion: ref.APIVersion, Kind: ref.Kind})
	i := slices.IndexFunc(crds, func(crd manifest.Object) bool {
		return id.Is(crd.Text("spec", "group"), crd.Text("spec", "names", "kind"))
	})
	if i < 0 {
		return nil, err
	}
	return crds[i], nil
}

// guessResource gives the plural that nearly every kind has.
func guessResource(kind string) string {
	plural, _ := meta.UnsafeGuessKindToResource(runtimeschema.GroupVersionKind{Kind: kind})
	return plural.Resource
}

// Scaled returns what an object becomes by a write to its scale subresource.
func (g *Gatherer) Scaled(ctx context.Context, object manifest.Object, replicas int64) (manifest.Object, error) {
	field := ".spec.replicas"
	if guard.IsCustom(object.ID()) {
		crd, err := g.newRun(ctx).definition(object.Ref())
		if err != nil {
			return nil, err
		}
		for _, version := range crd.Maps("spec", "versions") {
			if strings.HasSuffix(object.APIVersion(), "/"+version.Text("name")) {
				field = cmp.Or(version.Text("subresources", "scale", "specReplicasPath"), field)
			}
		}
	}
	return object.With(replicas, strings.Split(strings.TrimPrefix(field, "."), ".")...), nil
}
