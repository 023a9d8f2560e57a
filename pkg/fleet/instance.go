package fleet

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// instanceSync is the Kustomization and the source that Flux Operator makes for an instance.
type instanceSync struct{ kustomization, source manifest.Object }

// syncOf makes the sync of an instance's spec. If the instance's patches do not apply to it, it lacks them.
func syncOf(spec manifest.Object, namespace string) (instanceSync, error) {
	sync := spec.Map("sync")
	id := manifest.ID{Group: render.SourceGroup, Kind: cmp.Or(sync.Text("kind"), "GitRepository"), Namespace: namespace, Name: cmp.Or(sync.Text("name"), namespace)}
	plain := instanceSync{
		kustomization: syncObject(id.Name, id, sync.Text("path")).With("10m0s", "spec", "interval"),
		source: manifest.Object{
			"apiVersion": render.SourceGroup + "/v1", "kind": id.Kind,
			"metadata": map[string]any{"name": id.Name, "namespace": namespace},
			"spec":     map[string]any(syncSourceSpec(id.Kind, sync)),
		},
	}
	if spec.Bool("cluster", "multitenant") {
		plain.kustomization = plain.kustomization.With("kustomize-controller", "spec", "serviceAccountName")
	}
	patches := syncPatches(spec.Maps("kustomize", "patches"), id.Kind)
	if len(patches) == 0 {
		return plain, nil
	}
	patched, err := kustomize.Patch([]manifest.Object{plain.kustomization, plain.source}, kustomize.Spec{Fields: manifest.Object{"patches": patches}})
	if err != nil || len(patched) != 2 {
		return plain, err
	}
	return instanceSync{patched[0], patched[1]}, nil
}

func syncSourceSpec(kind string, sync manifest.Object) manifest.Object {
	spec := manifest.Object{"interval": cmp.Or(sync.Text("interval"), "1m0s")}
	switch url, ref := sync.Text("url"), sync.Text("ref"); kind {
	case "Bucket":
		spec = spec.With(url, "endpoint").With(ref, "bucketName")
	case "OCIRepository":
		spec = spec.With(url, "url").With(ref, "ref", "tag")
	default:
		spec = spec.With(url, "url").With(ref, "ref", "name")
	}
	if name := sync.Text("pullSecret"); name != "" {
		spec = spec.With(name, "secretRef", "name")
	}
	if provider := sync.Text("provider"); provider != "" {
		spec["provider"] = provider
	}
	return spec
}

// syncPatches leaves out what is meant only for the operator's other objects, such as the controllers.
func syncPatches(all []manifest.Object, sourceKind string) (patches []any) {
	for _, patch := range all {
		if target := patch.Map("target"); target != nil {
			kinds, err := types.NewSelectorRegex(&types.Selector{ResId: resid.NewResIdKindOnly(target.Text("kind"), "")})
			if err != nil || kinds.MatchGvk(resid.FromKind("Kustomization")) || kinds.MatchGvk(resid.FromKind(sourceKind)) {
				patches = append(patches, map[string]any(patch))
			}
			continue
		}
		// Without a target, each document names its own object, and fails if there is none.
		for chunk := range manifest.Split("", strings.NewReader(patch.Text("patch"))) {
			docs, _ := chunk.Parse()
			if slices.ContainsFunc(docs, func(doc manifest.Document) bool {
				group, _ := manifest.SplitAPIVersion(doc.Field("apiVersion").Text())
				return group == render.KustomizeGroup || group == render.SourceGroup || len(doc.Items()) > 0
			}) {
				patches = append(patches, map[string]any{"patch": string(chunk.Data)})
			}
		}
	}
	return patches
}

// instanceRoot starts a cluster at the sync of an instance.
func instanceRoot(instance *render.Object, base string) render.Root {
	spec, keys := render.InstanceSpec(instance.Data)
	sync, _ := syncOf(spec, cmp.Or(instance.Ref.Namespace, fluxSystem)) // instanceFindings has the error
	at := func(manifest.Path) render.Site { return instance.Locate(manifest.Keys(keys...).Key("sync", "path")) }
	return render.Root{
		Base: base, Source: sync.source.ID(), Implied: true,
		Sync:    &render.Object{Content: render.NewContent(sync.kustomization), Locate: at},
		Present: []*render.Object{{Content: render.NewContent(sync.source), Locate: at}, instance},
	}
}

// instanceFindings says what keeps the operator from making the sync of a FluxInstance, or Flux from using it.
func instanceFindings(instance *render.Object) (findings []finding.Finding) {
	spec, syncField, patchesField := instance.Data.Map("spec"), manifest.Keys("spec", "sync"), manifest.Keys("spec", "kustomize", "patches")
	if spec.Map("sync") == nil || instance.IsUnknown(syncField) || instance.IsUnknown(patchesField) {
		return nil
	}
	sync, err := syncOf(spec, cmp.Or(instance.Ref.Namespace, fluxSystem))
	if err != nil {
		return []finding.Finding{instance.Finding(finding.Error, render.BuildFailed, patchesField, "the patches do not apply to the instance's sync: "+err.Error())}
	}
	for _, refusal := range fetch.SourceRefusals(sync.source) {
		// The sync has url, ref and provider where its source has them.
		f := instance.Finding(finding.Error, render.InvalidSource, syncField.Key(refusal.Field[1].Key), refusal.Message)
		f.Hint = refusal.Hint
		findings = append(findings, f)
	}
	return findings
}
