package render

import (
	"context"
	"slices"

	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
)

// Inspector builds folders of a root's tree for package generate. Its builds are
// those that rendering uses, so they are done once for both.
func (r *Renderer) Inspector(root Root) generate.Inspector {
	view := &View{pass: &pass{renderer: r, root: root}}
	tracer := func(spec generate.Locator) kustomize.Tracer {
		return newTracer(root.Tree, func(field manifest.Path) Site { return Site{Position: spec(field)} })
	}
	return func(spec manifest.Object) generate.Manifests {
		packed := view.repository(context.Background(), nil, 0) // with no source object, nothing waits
		if packed.artifact == nil {
			return generate.Manifests{Unknown: true, Findings: func(generate.Locator) []finding.Finding {
				return []finding.Finding{{Severity: packed.severity, Code: packed.code, Message: packed.message}}
			}}
		}
		build := r.builder.Build(packed.artifact, kustomize.Spec{Fields: spec})
		found := generate.Manifests{Unknown: !build.Whole()}
		if found.Unknown {
			found.Findings = func(spec generate.Locator) []finding.Finding { return build.Findings(tracer(spec)) }
		}
		for _, t := range build.Objects {
			found.Objects = append(found.Objects, generate.Manifest{
				Object: t.data, PatchName: build.PatchName(t.built.Name()), Needs: t.neededAt(),
				Locate: func(spec generate.Locator, field manifest.Path, part string) manifest.Position {
					site := build.Locate(tracer(spec), t.built, field)
					value, _ := field.In(t.data)
					if text, ok := value.(string); ok && part != "" {
						site = site.At(text, part)
					}
					return site.Position
				},
			})
		}
		return found
	}
}

// neededAt gives the first field that uses each variable without a default.
func (t *template) neededAt() map[string]manifest.Path {
	fields := map[string]manifest.Path{}
	for _, l := range slices.Backward(t.leaves) {
		for _, u := range l.uses {
			if !u.hasDefault() {
				fields[u.name] = l.path
			}
		}
	}
	return fields
}
