package expand

import (
	"slices"

	"github.com/keelson/keelson/internal/helmrelease"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// lookup answers the template function of that name from what is running, or is nil if nothing is.
func (r *release) lookup(v *values) func(apiVersion, kind, namespace, name string) map[string]any {
	if root := r.view.Root(); root.Earlier == nil && !root.Running {
		return nil
	}
	return func(apiVersion, kind, namespace, name string) map[string]any {
		group := manifest.Ref{APIVersion: apiVersion}.ID().Group
		var items []any
		for _, object := range r.running(group, kind) {
			elsewhere := namespace != "" && object.Ref.Namespace != "" && object.Ref.Namespace != namespace
			if elsewhere || name != "" && object.Ref.Name != name {
				continue
			}
			v.lookedUp(object)
			live := asStored(object.Data, object.Owner)
			if name != "" {
				return live
			}
			items = append(items, map[string]any(live))
		}
		if items == nil {
			return nil
		}
		return map[string]any{"items": items}
	}
}

// running lists the objects of a kind that are in the cluster when Helm renders the release.
func (r *release) running(group, kind string) []*render.Object {
	earlier := r.view.Root().Earlier
	if earlier == nil {
		return r.view.Applied(r.owner, group, kind)
	}
	return slices.DeleteFunc(slices.Clone(earlier.List(r.owner.Target, group, kind)), func(o *render.Object) bool {
		switch r.owner.Release.Action {
		case render.NoAction: // it stays as it was rendered for the earlier revision
			return !o.Owner.IsKustomization()
		case render.Install:
			return o.Owner == earlier.Counterpart(r.owner)
		default:
			return o.Hook && helmrelease.HookIsTransient(o.Data)
		}
	})
}

// asStored adds what Helm marks its objects with, and folds a Secret's stringData as the server does.
func asStored(data manifest.Object, owner *render.Owner) manifest.Object {
	if owner.Release != nil {
		id := helmrelease.IdentityOf(owner.Data)
		data = data.With("Helm", "metadata", "labels", "app.kubernetes.io/managed-by").
			With(id.Name, "metadata", "annotations", "meta.helm.sh/release-name").
			With(id.Namespace, "metadata", "annotations", "meta.helm.sh/release-namespace")
	}
	return data.FoldStringData()
}
