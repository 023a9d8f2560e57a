package expand

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/resourceset"
)

// resourceSets expands the Flux Operator's ResourceSets.
type resourceSets struct{ renderer *resourceset.Renderer }

// Expands implements [render.Expander].
func (resourceSets) Expands(id manifest.ID) bool { return id.Is(resourceset.Group, "ResourceSet") }

// Expand implements [render.Expander].
func (s resourceSets) Expand(ctx context.Context, view *render.View, owner *render.Owner) {
	var h hidden
	h.inherit(owner.Object, specField)
	selected, providers, err := selectProviders(view, owner, &h)
	in := inputs{ctx, s.renderer, owner, providers}
	var output resourceset.Output
	if err == nil {
		output, err = in.renderer.Render(ctx, owner.Data, selected)
		if failure, failed := errors.AsType[*resourceset.Error](err); failed {
			err = new(in.withoutSecrets(*failure))
		}
	}
	for _, dropped := range output.Dropped {
		dropped = in.withoutSecrets(dropped)
		severity, code := finding.Warning, ResourceSetDropped
		if dropped.LosesMetadata {
			severity, code = finding.Error, render.LabelsDropped
		}
		owner.Report(owner.Finding(severity, code, dropped.Field, dropped.Message))
	}
	objects := output.Objects
	switch failure, failed := errors.AsType[*resourceset.Error](err); {
	case failed && failure.Unchecked:
		owner.Skip(owner.Unchecked(DynamicInputs, failure.Field, 1, "not rendered: "+failure.Message))
	case failed && h.unknown:
		owner.Skip(owner.Unchecked(render.ExternalVariables, failure.Field, 1, "not rendered: without the variables that are not in Git, "+failure.Message))
	case failed:
		f := owner.Finding(finding.Error, ResourceSetFailed, failure.Field, failure.Message)
		f.Cleared = failure.Message == reasonHidden
		owner.Fail(f)
	}
	owner.Flows = in.flows(objects)
	for i, content := range in.contents(objects, h) {
		o := objects[i]
		owner.Add(withCopiedData(view, content), func(field manifest.Path) render.Site {
			if last := o.Template[len(o.Template)-1]; last.InList {
				return owner.Locate(slices.Concat(o.Template, field))
			}
			return locateInText(owner, o, field)
		})
	}
}

// withCopiedData fills a ConfigMap or a Secret from the one that its annotation names. If Git lacks that, its data is unknown.
func withCopiedData(view *render.View, content *render.Content) *render.Content {
	id, isCopy := resourceset.CopySource(content.Data)
	if !isCopy {
		return content
	}
	original := view.Get(id)
	if original == nil {
		content.Unknown = append(content.Unknown, manifest.Keys("data"))
		return content
	}
	filled := render.NewContent(resourceset.Copy(content.Data, original.Data))
	filled.Unknown = slices.Concat(content.Unknown, slices.DeleteFunc(slices.Clone(original.Unknown), func(field manifest.Path) bool {
		return field.HasPrefix(manifest.Keys("metadata"))
	}))
	if len(content.Sensitive)+len(original.Sensitive) == 0 {
		return filled
	}
	return filled.Compare(resourceset.Copy(content.Varied(), original.Varied()))
}

func selectProviders(view *render.View, owner *render.Owner, h *hidden) ([]manifest.Object, []*render.Object, error) {
	if len(owner.Spec().List("inputsFrom")) == 0 {
		return nil, nil, nil
	}
	var all []manifest.Object
	for _, provider := range view.List(resourceset.Group, "ResourceSetInputProvider") {
		all = append(all, provider.Data)
	}
	selected, err := resourceset.Select(owner.Data, all)
	providers := make([]*render.Object, len(selected))
	for i, provider := range selected {
		providers[i] = view.Get(provider.ID())
		h.inherit(providers[i], specField)
	}
	return selected, providers, err
}

// locateInText follows a field's keys down the lines of a resourcesTemplate, from the line with the object's kind.
func locateInText(owner *render.Owner, o resourceset.Object, field manifest.Path) render.Site {
	value, _ := o.Template.In(owner.Data)
	text, _ := value.(string)
	start := max(strings.Index(text, "kind: "+o.Data.Kind()+"\n"), 0)
	for _, step := range field {
		if next := strings.Index(text[start:], step.Key+":"); !step.InList && next >= 0 {
			start += next
		}
	}
	site := owner.Locate(o.Template).At(text, text[start:])
	site.Key = site.Position
	return site
}
