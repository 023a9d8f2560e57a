package expand

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// These stand in a chart's version for a commit or digest that only the cluster knows, and for the one that follows it.
const (
	unknownRevision = "000000000000"
	nextRevision    = "111111111111"
)

// chart opens the release's chart. If it cannot, it returns nil and has told the owner why.
func (r *release) chart(ctx context.Context) *helm.Chart {
	p, field := r.chartPackage(ctx)
	if p.Files == nil {
		return nil
	}
	if r.owner.SkipForeign(field, p.Files, p.Path) {
		return nil
	}
	chart, err := r.helm.Open(p)
	if lacking, ok := errors.AsType[dependencyError](err); ok {
		if lacking.why.Failure != "" {
			lacking.why.Failure = err.Error()
		}
		r.lacks(field, "a dependency of the chart "+p.Path, lacking.why)
	} else if err != nil {
		r.owner.Fail(r.owner.Finding(finding.Error, helm.ChartInvalid, field, "the chart cannot be loaded: "+err.Error()))
	}
	return chart
}

func (r *release) lacks(field manifest.Path, what string, why source.Unavailable) {
	f := r.owner.Unchecked(ChartNotFetched, field, 1, "not rendered: "+what+" has not been fetched")
	if f.Hint = why.Hint; why.Failure != "" {
		f.Severity, f.Code, f.Message = finding.Error, render.FetchFailed, why.Failure
	}
	r.owner.Skip(f)
}

// chartPackage also returns the field of the HelmRelease that names the chart.
func (r *release) chartPackage(ctx context.Context) (helm.Package, manifest.Path) {
	if r.failIfRefused() {
		return helm.Package{}, nil
	}
	ref, field := r.owner.Spec().Map("chartRef"), specField.Key("chartRef")
	if ref == nil {
		field = specField.Key("chart", "spec")
		if spec := r.owner.Spec().Map("chart", "spec"); spec.Text("chart") != "" {
			return r.fromSpec(ctx, spec, r.owner.Ref.Namespace, field.Key("sourceRef")), field.Key("chart")
		}
		r.owner.State = render.Failed // validation says that it names no chart
		return helm.Package{}, field
	}
	id := render.SourceID(ref, r.owner.Ref.Namespace)
	switch object := r.view.Get(id); {
	case object != nil && id.Kind == "HelmChart" && object.IsUnknown(specField):
		r.dependsOnVariable(field)
		return helm.Package{}, field
	case object != nil && id.Kind == "HelmChart":
		return r.fromSpec(ctx, object.Data.Map("spec"), id.Namespace, field), field.Key("name")
	case object != nil && id.Kind == "OCIRepository" && r.sources.folder(id, object.Data.Text("spec", "url")) == nil:
		return r.fromRegistry(object, field.Key("name")), field.Key("name")
	}
	files := r.view.ArtifactOf(ctx, r.owner, field, id)
	if files == nil {
		return helm.Package{}, field
	}
	p := chartIn(files)
	if id.Kind != "HelmChart" && r.view.TracksChartDigests() {
		p.Build = r.revision()
	}
	return p, field.Key("name")
}

func (r *release) fromRegistry(repository *render.Object, field manifest.Path) helm.Package {
	artifact, why := r.sources.fetched(repository)
	p, why := r.sources.packChart(artifact, why, ignoreRules(repository.Data))
	if p.Files == nil {
		r.lacks(field, "the chart in "+repository.Ref.String(), why)
		return p
	}
	if tag, _, tagged := strings.Cut(artifact.Revision, "@"); tagged {
		p.Tag = tag
	}
	if _, digest, _ := strings.Cut(artifact.Revision, ":"); r.view.TracksChartDigests() {
		p.Build = digest[:len(unknownRevision)]
	}
	return p
}

// fromSpec reads the spec of a HelmChart. field is the reference that leads to its source.
func (r *release) fromSpec(ctx context.Context, spec manifest.Object, namespace string, field manifest.Path) (p helm.Package) {
	id := render.SourceID(spec.Map("sourceRef"), namespace)
	var build []string
	if repository := r.view.Get(id); id.Kind == "HelmRepository" && (repository != nil || r.sources.folder(id, "") != nil) {
		p = r.fromRepository(id, repository, spec, field)
	} else if chart := spec.Text("chart"); path.IsAbs(chart) {
		r.owner.Fail(r.owner.Finding(finding.Error, helm.ChartInvalid, field, "source-controller refuses a chart path that starts with /; write ."+chart))
	} else {
		p = helm.Package{Files: r.view.ArtifactOf(ctx, r.owner, field, id), Path: source.Resolve(spec.Text("chart"))}
		if spec.Text("reconcileStrategy") == "Revision" {
			build = append(build, r.revision())
		}
	}
	if p.ValuesFiles = helm.ValuesFilesOf(spec); len(p.ValuesFiles) > 0 {
		build = append(build, "1") // the HelmChart's generation
	}
	p.IgnoreMissingValuesFiles, p.Build = spec.Bool("ignoreMissingValuesFiles"), strings.Join(build, ".")
	return p
}

func (r *release) fromRepository(id manifest.ID, repository *render.Object, spec manifest.Object, field manifest.Path) helm.Package {
	var address manifest.Object
	if repository != nil {
		address = repository.Data.Map("spec")
		if repository.IsUnknown(specField.Key("url")) && r.sources.folder(id, "") == nil {
			r.dependsOnVariable(field)
			return helm.Package{}
		}
	}
	version := cmp.Or(spec.Text("version"), "*")
	p, why := r.sources.inRepository(id, address.Text("url"), spec.Text("chart"), version, address.Bool("insecure"))
	if p.Files == nil {
		r.lacks(field.Key("name"), "the chart "+spec.Text("chart")+" "+version, why)
	}
	return p
}
