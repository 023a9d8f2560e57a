package helm

import (
	"slices"

	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/pkg/manifest"
)

// templateAnnotation carries an object's template through a post-renderer, under the name that Helm uses.
const templateAnnotation = "postrenderer.helm.sh/postrender-filename"

// postRender takes the templates' objects through the post-renderers, and leaves out the hooks that never run.
func (i *install) postRender(objects []Object) ([]Object, []Problem) {
	streams, untouched := [][]Object{objects}, []Object(nil)
	if strategy := i.strategy(); strategy != combined {
		hooks := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return o.Role != Hook })
		streams[0] = slices.DeleteFunc(objects, func(o Object) bool { return o.Role == Hook })
		if strategy == separate {
			streams = append(streams, hooks)
		} else {
			untouched = hooks
		}
	}
	for n := range streams {
		var problems []Problem
		if streams[n], problems = i.postRenderStream(streams[n]); problems != nil {
			return nil, problems
		}
	}
	events := i.hookEvents()
	return slices.DeleteFunc(append(slices.Concat(streams...), untouched...), func(o Object) bool {
		return o.Role == Hook && !runsHook(o.Data.Annotation(hookAnnotation), events)
	}), nil
}

func (i *install) postRenderStream(objects []Object) ([]Object, []Problem) {
	first := make(map[manifest.Ref]string, len(objects))
	for _, o := range objects {
		if earlier, repeated := first[o.Data.Ref()]; repeated {
			return nil, failure(TemplateFailed, nil, "%s and %s both give %s, which helm-controller refuses", earlier, o.Template, o.Data.Ref())
		}
		first[o.Data.Ref()] = o.Template
	}
	for n, renderer := range i.spec().Maps("postRenderers") {
		var err error
		if objects, err = i.shared.patch(objects, renderer.Map("kustomize")); err != nil {
			return nil, failure(PostRenderFailed, manifest.Keys("spec", "postRenderers").Index(n), "the post-renderer fails: %v", err)
		}
	}
	common := i.spec().Map("commonMetadata")
	for n, o := range objects {
		objects[n].Data = o.Data.WithMetadata("annotations", common.Map("annotations")).WithMetadata("labels", common.Map("labels"), i.originLabels())
	}
	return objects, nil
}

func (s *shared) patch(objects []Object, spec manifest.Object) ([]Object, error) {
	if spec == nil || len(objects) == 0 {
		return objects, nil
	}
	marked := make([]manifest.Object, len(objects))
	for i, o := range objects {
		marked[i] = o.Data.With(o.Template, "metadata", "annotations", templateAnnotation)
	}
	patched, err := kustomize.Patch(marked, kustomize.Spec{Fields: spec})
	objects = make([]Object, len(patched))
	for i, data := range patched {
		objects[i] = Object{Template: data.Annotation(templateAnnotation), Data: data.Without("metadata", "annotations", templateAnnotation)}
		if isHook(data) {
			objects[i].Role = Hook
		}
	}
	s.shareSpecs(objects)
	return objects, err
}

func (r Release) originLabels() manifest.Object {
	return manifest.Object{NameLabel: r.Object.Name(), NamespaceLabel: r.Object.Namespace()}
}
