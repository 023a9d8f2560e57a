package expand

import (
	"fmt"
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
		f := object.Finding(finding.Error, render.InvalidSource, refusal.Field, refusal.Message)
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
	chart := way[0]
	if _, _, id := chartRequest(chart); id.Kind == "HelmRepository" {
		if repository := r.view.Get(id); repository != nil {
			way = append(way, repository)
		}
	}
	var findings []finding.Finding
	for _, object := range way {
		findings = append(findings, Refused(object, r.view.Get)...)
	}
	if len(findings) == 0 && len(way) == 2 {
		findings = r.oversize(chart, way[1])
	}
	for _, f := range findings {
		r.owner.Fail(f)
	}
	return len(findings) > 0
}

// oversize finds a fetched chart, or its index, that is too large for source-controller as Git sets it up.
func (r *release) oversize(chart, repository *render.Object) []finding.Finding {
	spec, at, id := chartRequest(chart)
	url := repository.Data.Text("spec", "url")
	if r.sources.folder(id, url) != nil || chart.IsUnknown(at) || repository.IsUnknown(specField.Key("url")) || spec.Text("chart") == "" {
		return nil
	}
	artifact, _ := r.sources.cachedChart(id, url, spec.Text("chart"), spec.Text("version"), repository.Data.Bool("spec", "insecure"))
	if artifact == nil || artifact.Exceeds == "" || r.view.Gate(string(artifact.Exceeds)) {
		return nil
	}
	object, field, what := chart, at.Key("chart"), "the chart"
	if artifact.Exceeds == fetch.IndexLimit {
		object, field, what = repository, specField.Key("url"), "the repository's index"
	}
	f := object.Finding(finding.Error, render.FetchFailed, field, fmt.Sprintf("%s is larger than the %d MiB that source-controller takes", what, artifact.Exceeds.Default()>>20))
	f.Hint = "give source-controller a higher " + string(artifact.Exceeds)
	return []finding.Finding{f}
}
