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
type resourceSets struct{}

// Expands implements [render.Expander].
func (resourceSets) Expands(id manifest.ID) bool { return id.Is(resourceset.Group, "ResourceSet") }

// Expand implements [render.Expander].
func (resourceSets) Expand(_ context.Context, view *render.View, owner *render.Owner) {
	var h hidden
	h.inherit(owner.Object, specField)
	providers, err := selectProviders(view, owner, &h)
	var objects []resourceset.Object
	if err == nil {
		objects, err = resourceset.Render(owner.Data, providers)
	}
	owner.Secrets = h.secrets
	switch failure, failed := errors.AsType[*resourceset.Error](err); {
	case failed && failure.Unchecked:
		owner.Skip(owner.Unchecked(DynamicInputs, failure.Field, 1, "not rendered: "+failure.Message))
	case failed && h.unknown:
		owner.Skip(owner.Unchecked(render.ExternalVariables, failure.Field, 1, "not rendered: without the variables that are not in Git, "+failure.Message))
	case failed:
		owner.Fail(owner.Finding(finding.Error, ResourceSetFailed, failure.Field, failure.Message))
	}
	unknown := shapedByInputs(owner.Data, providers, objects, h.unknown, h.varyUnknown, h.isUnknown)
	sensitive := shapedByInputs(owner.Data, providers, objects, len(h.secrets) > 0, h.varySecret, h.isSecret)
	for i, o := range objects {
		content := render.NewContent(o.Data)
		content.Unknown, content.Sensitive = unknown[i], sensitive[i]
		if from := o.Data.Annotation(resourceset.Group + "/copyFrom"); from != "" {
			content = copied(view, owner, content, from)
		}
		owner.Add(content, func(field manifest.Path) render.Site {
			if last := o.Template[len(o.Template)-1]; last.InList {
				return owner.Locate(slices.Concat(o.Template, field))
			}
			return locateInText(owner, o, field)
		})
	}
}

// shapedByInputs lists, for each object, the fields that hidden values shape, if there are any.
func shapedByInputs(set manifest.Object, providers []manifest.Object, objects []resourceset.Object, exist bool, vary func(any) any, isHidden func(any) bool) [][]manifest.Path {
	fields := make([][]manifest.Path, len(objects))
	if !exist {
		return fields
	}
	providers = slices.Clone(providers)
	for i, provider := range providers {
		providers[i] = provider.With(provider.MapLeaves(vary).Get("spec", "defaultValues"), "spec", "defaultValues")
	}
	// If this fails, the search for the values themselves is all there is.
	varied, _ := resourceset.Render(set.With(set.MapLeaves(vary).Get("spec", "inputs"), "spec", "inputs"), providers)
	for i, o := range objects {
		var counterpart manifest.Object
		if len(varied) == len(objects) {
			counterpart = varied[i].Data
		}
		fields[i] = shaped(o.Data, counterpart, isHidden)
	}
	return fields
}

func selectProviders(view *render.View, owner *render.Owner, h *hidden) ([]manifest.Object, error) {
	if len(owner.Spec().List("inputsFrom")) == 0 {
		return nil, nil
	}
	var all []manifest.Object
	for _, provider := range view.List(resourceset.Group, "ResourceSetInputProvider") {
		all = append(all, provider.Data)
	}
	selected, err := resourceset.Select(owner.Data, all)
	for _, provider := range selected {
		h.inherit(view.Get(provider.ID()), specField)
	}
	return selected, err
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
