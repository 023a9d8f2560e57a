package expand

import (
	"slices"

	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// Refused returns an error for each field for which source-controller fails, in a source,
// a HelmChart or the chart template of a HelmRelease. get looks up an object of the same cluster.
func Refused(object *render.Object, get func(manifest.ID) *render.Object) (findings []finding.Finding) {
	var refusals []fetch.Refusal
	if spec, at, id := chartRequest(object); id.Kind == "HelmRepository" {
		var repository manifest.Object
		if found := get(id); found != nil && !found.IsUnknown(specField.Key("url")) {
			repository = found.Data
		}
		refusals = fetch.ChartRefusals(spec, at, repository)
	} else if object.Ref.ID().Group == render.SourceGroup {
		refusals = fetch.SourceRefusals(object.Data)
	}
	for _, refusal := range knownRefusals(object, refusals) {
		f := object.Finding(finding.Error, "invalid-source", refusal.Field, refusal.Message)
		f.Hint = refusal.Hint
		findings = append(findings, f)
	}
	return findings
}

// chartRequest returns the spec of the HelmChart that an object is or makes, its field, and its source.
func chartRequest(object *render.Object) (spec manifest.Object, at manifest.Path, source manifest.ID) {
	switch id := object.Ref.ID(); {
	case id.Is(render.SourceGroup, "HelmChart"):
		spec, at = object.Data.Map("spec"), specField
	case id.Is(render.HelmGroup, "HelmRelease"):
		spec, at = object.Data.Map("spec", "chart", "spec"), specField.Key("chart", "spec")
	}
	return spec, at, render.SourceID(spec.Map("sourceRef"), object.Ref.Namespace)
}

// knownRefusals leaves out those that a variable from outside Git may mend.
func knownRefusals(object *render.Object, refusals []fetch.Refusal) []fetch.Refusal {
	return slices.DeleteFunc(refusals, func(r fetch.Refusal) bool {
		return object.IsUnknown(r.Field) || object.IsUnknown(specField.Key("type"))
	})
}

// failIfRefused fails a release if source-controller refuses an object on the way to its chart, and reports whether it did.
func (r *release) failIfRefused() bool {
	way := []*render.Object{r.owner.Object}
	if ref := r.owner.Spec().Map("chartRef"); ref.Text("kind") == "HelmChart" || ref.Text("kind") == "OCIRepository" {
		if way[0] = r.view.Get(render.SourceID(ref, r.owner.Ref.Namespace)); way[0] == nil {
			return false
		}
	}
	if _, _, id := chartRequest(way[0]); id.Kind == "HelmRepository" {
		if repository := r.view.Get(id); repository != nil {
			way = append(way, repository)
		}
	}
	refused := false
	for _, object := range way {
		for _, f := range Refused(object, r.view.Get) {
			r.owner.Fail(f)
			refused = true
		}
	}
	return refused
}
