package expand

import (
	"context"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
)

// releases expands HelmReleases.
type releases struct {
	skip    bool
	sources *sources
	helm    helm.Renderer
	// crds is given, over Flux's own.
	given    []*schema.CRD
	crds     *schema.CRDs
	contents memo.Recent[contentsKey, []*render.Content]
}

// release is one HelmRelease in one cluster.
type release struct {
	*releases
	view  *render.View
	owner *render.Owner
}

// Expands implements [render.Expander].
func (*releases) Expands(id manifest.ID) bool { return id.Is(helm.Group, "HelmRelease") }

// Expand implements [render.Expander].
func (all *releases) Expand(ctx context.Context, view *render.View, owner *render.Owner) {
	if all.skip {
		// With no position, those of all releases merge into one.
		owner.Skip(finding.Finding{Severity: finding.Info, Code: ChartsOff, Message: "charts are not rendered, because of --helm=false", Unchecked: 1})
		return
	}
	r := &release{all, view, owner}
	for _, field := range []manifest.Path{
		nameField, manifest.Keys("metadata", "namespace"), specField.Key("releaseName"),
		specField.Key("targetNamespace"), specField.Key("chart", "spec"), specField.Key("chartRef"), valuesFrom,
	} {
		if owner.IsUnknown(field) {
			r.dependsOnVariable(field)
			return
		}
	}
	v := r.values()
	owner.Secrets = v.secrets
	if chart := r.deployedChart(ctx, v.merged); chart != nil && v.merged != nil && owner.State != render.Failed {
		r.render(ctx, chart, v)
	}
}

func (r *release) dependsOnVariable(field manifest.Path) {
	f := r.owner.Unchecked(render.ExternalVariables, field, 1, "not rendered: "+field.String()+" depends on a variable that is not in Git")
	f.Hint = "supply values with --var NAME=VALUE or --var-file FILE"
	r.owner.Skip(f)
}

// renders is a release's output, and what it is with other values in place of the hidden ones.
type renders struct{ actual, unknownVaried, secretsVaried *helm.Output }

func (r *release) render(ctx context.Context, chart *helm.Chart, v values) {
	input := r.input(chart, &v)
	out := renders{actual: r.helm.Render(ctx, input)}
	problems := out.actual.Problems
	input.SkipSchema = true
	if isSchema := func(p helm.Problem) bool { return p.Code == helm.ValuesSchema }; slices.ContainsFunc(problems, isSchema) {
		// What the schema says of a stand-in, or of a value that is missing only here, is not the cluster's word.
		if problems = slices.DeleteFunc(slices.Clone(problems), v.excuses); !slices.ContainsFunc(problems, isSchema) {
			out.actual = r.helm.Render(ctx, input)
			problems = out.actual.Problems
		}
	}
	vary := func(change func(any) any) *helm.Output {
		input.Values = v.merged.MapLeaves(change)
		return r.helm.Render(ctx, input)
	}
	if v.unknown && out.actual.Rendered {
		out.unknownVaried = vary(v.varyUnknown)
	}
	if len(v.secrets) > 0 {
		out.secretsVaried = vary(v.varySecret)
	}
	for _, p := range problems {
		r.report(p, v, out)
	}
	if out.actual.Rendered {
		r.add(out, v)
	}
}

// excuses reports whether a value that Git lacks may be why the schema fails.
func (v values) excuses(p helm.Problem) bool {
	if p.Code != helm.ValuesSchema {
		return false
	}
	value, _ := p.Field[len(valuesField):].In(v.merged)
	return v.partial || v.isUnknown(value) || v.doubtful && strings.Contains(p.Message, "missing propert")
}

func (r *release) report(p helm.Problem, v values, out renders) {
	if p.Field == nil {
		p.Field = nameField
	}
	// Only the name of the file is left of a message that a secret may have shaped.
	if file, _, _ := strings.Cut(p.Message, ":"); v.mayShowSecret(p, out) {
		p.Message = file + ": it fails; the reason is not shown, because it depends on a value from a Secret"
	}
	f := r.owner.Finding(finding.Error, p.Code, p.Field, p.Message)
	f.Hint = p.Hint
	if from := v.origin(r.owner, p); from != nil {
		f.Position, f.SetAt = r.owner.Locate(from).Position, manifest.Position{}
	}
	if lacking := v.unknown || v.partial; p.Code == helm.TemplateFailed && (lacking || v.doubtful) || p.Code == helm.PostRenderFailed && lacking {
		p.Unchecked, f.Code, f.Message = true, ExternalValues, "not rendered: without the values that are not in Git, "+f.Message
	}
	if !p.Unchecked {
		r.owner.Fail(f)
		return
	}
	if f.Severity, f.Unchecked = finding.Info, 1; out.actual.Rendered {
		r.owner.Report(f)
	} else {
		r.owner.Skip(f)
	}
}

func (v values) mayShowSecret(p helm.Problem, out renders) bool {
	switch {
	case len(v.secrets) == 0 || p.Code == helm.SchemaUnchecked || p.Code == helm.ChartIncompatible || p.Code == helm.ChartInvalid:
		return false
	case p.Code == helm.ValuesSchema:
		return holds(v.merged, p.Field[len(valuesField):], v.isSecret)
	}
	return !slices.ContainsFunc(out.secretsVaried.Problems, func(other helm.Problem) bool { return other.Message == p.Message })
}
