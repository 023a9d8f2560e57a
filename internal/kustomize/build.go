package kustomize

import "github.com/keelson/keelson/pkg/manifest"

// build runs the library on the bundle.
func (b *Bundle) build() ([]manifest.Object, error) {
	files, schemas, entries := b.withhold()
	if len(schemas)+len(entries) == 0 {
		return b.attempt(files, false)
	}
	objects, err := b.attempt(files, false)
	if wasStopped(err) {
		return nil, err
	}
	if err == nil && schemas.restore(objects) {
		if len(entries) > 0 {
			for _, object := range objects {
				entries.restore(map[string]any(object))
			}
		}
		return objects, nil
	}
	objects, again := b.attempt(b.contents(), false)
	if err != nil && wasStopped(again) {
		return nil, err // it says more
	}
	return objects, again
}

// withhold gives the bundle's files less what is costly to the library and cannot change, and those parts.
func (b *Bundle) withhold() (map[string][]byte, hollowed, narrowed) {
	files := b.contents()
	if b.ownSchema || b.openEnded {
		return files, nil, nil
	}
	asResource := map[string]int{}
	for _, s := range b.steps {
		if s.list == resources && s.file != "" {
			asResource[s.file]++
		}
	}
	isResource := make(map[string]bool, len(asResource))
	for name, uses := range asResource {
		isResource[name] = uses == b.uses[name]
	}
	schemas := cutSchemas(files, isResource)
	return files, schemas, b.cutEntries(files, isResource)
}
