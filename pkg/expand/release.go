package expand

import (
	"context"
	"slices"
	"strings"
	"sync"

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
	words    memo.Map[*helm.Chart, vocabulary]
	switches memo.Map[*helm.Chart, switches]
}

// release is one HelmRelease in one cluster.
type release struct {
	*releases
	view  *render.View
	owner *render.Owner
	// placed gives a form of one of its objects the namespace of a form of the release, if it needs that.
	placed func(i int, data, release manifest.Object) manifest.Object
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
	r := &release{releases: all, view: view, owner: owner}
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
type renders struct {
	actual, unknownVaried, secretsVaried *helm.Output
	switched                             [maxSettings]*helm.Output
}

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
	if v.unknown && out.actual.Rendered {
		varied := input
		varied.Values = v.merged.MapLeaves(v.varyUnknown)
		out.unknownVaried, out.switched = r.helm.Render(ctx, varied), r.switched(ctx, input, v)
	}
	w := r.witness(input, &v)
	isPublic := r.publicProblems(ctx, w)
	for _, p := range problems {
		r.report(p, !isPublic(p), v, w, out)
	}
	if out.actual.Rendered {
		out.secretsVaried = r.renderWitness(ctx, w)
		r.add(out, v, w)
		// It may be asked once the render is over.
		r.owner.Flows = sync.OnceValue(r.tracer(context.WithoutCancel(ctx), input, out.actual, v, w).flows)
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

func (r *release) report(p helm.Problem, hidden bool, v values, w witness, out renders) {
	from := v.origin(r.owner, p)
	if hidden {
		p = w.hide(p)
	}
	if p.Field == nil {
		p.Field = nameField
	}
	f := r.owner.Finding(finding.Error, p.Code, p.Field, p.Message)
	f.Hint, f.Cleared = p.Hint, hidden
	if from != nil {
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
