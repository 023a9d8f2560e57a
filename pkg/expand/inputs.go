package expand

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/resourceset"
)

// inputs renders a ResourceSet with other inputs, to find what its hidden ones shape.
type inputs struct {
	ctx       context.Context
	renderer  *resourceset.Renderer
	owner     *render.Owner
	providers []*render.Object
}

func actual(object *render.Object) manifest.Object { return object.Data }
func varied(object *render.Object) manifest.Object { return object.Varied() }

// values gathers the inputs, and the providers' values, of one form of the objects.
func (in inputs) values(form func(*render.Object) manifest.Object) manifest.Object {
	provided := make([]any, len(in.providers))
	for i, provider := range in.providers {
		provided[i] = form(provider).Get("spec", "defaultValues")
	}
	return manifest.Object{"inputs": form(in.owner.Object).Get("spec", "inputs"), "provided": provided}
}

// with renders one form of the objects with the given values.
func (in inputs) with(form func(*render.Object) manifest.Object, values manifest.Object) (resourceset.Output, error) {
	providers := make([]manifest.Object, len(in.providers))
	for i, provider := range in.providers {
		providers[i] = form(provider).With(values.List("provided")[i], "spec", "defaultValues")
	}
	return in.renderer.Render(in.ctx, form(in.owner.Object).With(values["inputs"], "spec", "inputs"), providers)
}

// counterparts finds each object in such a render. It gives nil if that fails.
func (in inputs) counterparts(objects []resourceset.Object, form func(*render.Object) manifest.Object, values manifest.Object) []manifest.Object {
	output, err := in.with(form, values)
	if err != nil {
		return nil
	}
	found, others := make([]manifest.Object, len(objects)), output.Objects
	for i, j := range taint.Counterparts(objects, others, func(o resourceset.Object) (manifest.Object, string) { return o.Data, o.Template.String() }) {
		if j >= 0 {
			found[i] = others[j].Data
		}
	}
	return found
}

// words gives those of the templates.
func (in inputs) words() vocabulary {
	templates := in.owner.Spec().Without("inputs")
	words := newVocabulary(templates)
	for _, leaf := range templates.Leaves() {
		words.add(taint.Text(leaf))
	}
	return words
}

func (in inputs) hasSecrets() bool {
	return len(in.owner.Sensitive) > 0 || slices.ContainsFunc(in.providers, func(o *render.Object) bool { return len(o.Sensitive) > 0 })
}

// contents gives the content of each object, with what is unknown and what is secret in it.
func (in inputs) contents(objects []resourceset.Object, h hidden) []*render.Content {
	contents := make([]*render.Content, len(objects))
	for i, o := range objects {
		contents[i] = render.NewContent(o.Data)
		contents[i].Unknown = slices.Clone(o.Unknown)
	}
	if h.unknown && len(objects) > 0 {
		others := in.counterparts(objects, actual, in.values(actual).MapLeaves(h.varyUnknown))
		for i, o := range objects {
			contents[i].Unknown = append(contents[i].Unknown, h.unknownIn(o.Data, itemOf(others, i))...)
		}
	}
	if in.hasSecrets() && len(objects) > 0 {
		others := in.counterparts(objects, varied, in.values(varied))
		known := taint.WordsOf(in.owner.Varied(), in.values(varied), resourceset.NameLabel)
		secrets := taint.WordsOf(in.owner.Data, in.values(actual)).Without(known)
		for i := range objects {
			contents[i] = mark(contents[i], itemOf(others, i), func(text string) bool { return taint.Every(text, known.Has) }, func() taint.Words { return secrets })
		}
	}
	return contents
}

func itemOf(objects []manifest.Object, i int) manifest.Object {
	if objects == nil {
		return nil
	}
	return objects[i]
}

// withoutSecrets keeps the message of a failure only if that is the same with other secrets and credentials.
func (in inputs) withoutSecrets(failure resourceset.Error) resourceset.Error {
	values := in.values(varied)
	credentials := in.words().unquotable(values)
	if !in.hasSecrets() && len(credentials) == 0 {
		return failure
	}
	output, err := in.with(varied, varyAt(values, credentials))
	if other, failed := errors.AsType[*resourceset.Error](err); failed {
		output.Dropped = append(output.Dropped, *other)
	}
	if !slices.ContainsFunc(output.Dropped, func(other resourceset.Error) bool { return other.Message == failure.Message }) {
		failure.Message = reasonHidden
	}
	return failure
}

// flows follows the inputs into the objects, which the owner has by now.
func (in inputs) flows(objects []resourceset.Object) func() []render.Flow {
	in.ctx = context.WithoutCancel(in.ctx) // it may be asked once the render is over
	return sync.OnceValue(func() []render.Flow {
		t := &tracer{objects: in.owner.Added(), values: in.values(actual), words: sync.OnceValue(in.words)}
		t.rerender = func(values manifest.Object) []manifest.Object { return in.counterparts(objects, actual, values) }
		t.origin = func(path manifest.Path) (render.Field, bool) {
			if path[0].Key == "inputs" {
				return render.Field{Object: in.owner.Object, Path: slices.Concat(specField, path)}, false
			}
			return render.Field{Object: in.providers[path[1].Index], Path: slices.Concat(specField.Key("defaultValues"), path[2:])}, false
		}
		return t.flows()
	})
}
