package helm

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
)

// templateAnnotation carries an object's template through a post-renderer, under the name that Helm uses.
const templateAnnotation = "postrenderer.helm.sh/postrender-filename"

// postRender takes the templates' objects through the post-renderers, and leaves out the hooks that never run.
func (i *install) postRender(objects []Object) ([]Object, []Problem) {
	isHook := func(o Object) bool { return o.Role == Hook }
	streams, untouched := [][]Object{objects}, []Object(nil)
	if strategy := i.strategy(); strategy != combined {
		hooks := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return !isHook(o) || !knowsEvents(o.Data) })
		streams[0] = slices.DeleteFunc(objects, isHook)
		if strategy == separate {
			streams = append(streams, hooks)
		} else {
			untouched = hooks
		}
		// Only a combined stream is post-rendered even if it is empty.
		streams = slices.DeleteFunc(streams, func(stream []Object) bool { return len(stream) == 0 })
	}
	for n := range streams {
		var problems []Problem
		if streams[n], problems = i.postRenderStream(streams[n]); problems != nil {
			return nil, problems
		}
	}
	events := i.hookEvents()
	return slices.DeleteFunc(append(slices.Concat(streams...), untouched...), func(o Object) bool {
		return isHook(o) && (!knowsEvents(o.Data) || !slices.Contains(runsHook(o.Data, events), true))
	}), nil
}

// findRepeated compares as kustomize does, to which no namespace is the namespace default.
func findRepeated(objects []Object) []Problem {
	first := make(map[manifest.Ref]string, len(objects))
	for _, o := range objects {
		ref := o.Data.Ref()
		group, version := resid.ParseGroupVersion(ref.APIVersion)
		ref.Namespace = resid.NewResIdWithNamespace(resid.NewGvk(group, version, ref.Kind), ref.Name, ref.Namespace).EffectiveNamespace()
		if earlier, repeated := first[ref]; repeated {
			return failure(TemplateFailed, nil, "%s and %s both give %s, which helm-controller refuses", earlier, o.Template, o.Data.Ref())
		}
		first[ref] = o.Template
	}
	return nil
}

func postRenderFailure(index int, why string) []Problem {
	return failure(PostRenderFailed, manifest.Keys("spec", "postRenderers").Index(index), "the post-renderer fails: %s", why)
}

func (i *install) postRenderStream(objects []Object) ([]Object, []Problem) {
	if problems := findRepeated(objects); problems != nil {
		return nil, problems
	}
	for n, renderer := range i.spec().Maps("postRenderers") {
		if renderer.Map("kustomize") == nil {
			continue
		}
		worker.Step(postRenderStep(renderer))
		var err error
		if objects, err = i.shared.patch(objects, renderer.Map("kustomize")); err != nil {
			return nil, postRenderFailure(n, err.Error())
		}
	}
	common := i.spec().Map("commonMetadata")
	for n, o := range objects {
		objects[n].Data = o.Data.WithMetadata("annotations", common.Map("annotations")).WithMetadata("labels", common.Map("labels"), i.originLabels())
	}
	return objects, nil
}

func (s *shared) patch(objects []Object, spec manifest.Object) ([]Object, error) {
	marked := make([]manifest.Object, len(objects))
	for i, o := range objects {
		marked[i] = o.Data.With(o.Template, "metadata", "annotations", templateAnnotation)
	}
	patched, err := kustomize.Patch(marked, kustomize.Spec{Fields: spec})
	objects = make([]Object, len(patched))
	for i, data := range patched {
		objects[i] = Object{Template: data.Annotation(templateAnnotation), Data: data.Without("metadata", "annotations", templateAnnotation), Role: roleOf(data)}
	}
	s.shareSpecs(objects)
	return objects, err
}

func (r Release) originLabels() manifest.Object {
	return manifest.Object{NameLabel: r.Object.Name(), NamespaceLabel: r.Object.Namespace()}
}
