package kustomize

import (
	"maps"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/keelson/keelson/pkg/manifest"
)

// marks has the labels and annotations of an object at some step of its build, by those two keys.
type marks map[string]labels.Set

const (
	labelsKey      = "labels"
	annotationsKey = "annotations"
)

// marksOf gives the marks that an object starts with. If that cannot be followed from its document, it gives the built ones.
func (b *Bundle) marksOf(o *origin, built manifest.Object) marks {
	m := marks{labelsKey: {}, annotationsKey: {}}
	m.merge(o.doc.Field("metadata"))
	if o.doc.IsNull() || b.openEnded {
		for field, set := range m {
			for key := range built.Map("metadata", field) {
				set[key] = built.Text("metadata", field, key)
			}
		}
	}
	return m
}

func (m marks) merge(metadata manifest.Document) {
	for field := range m {
		for _, entry := range metadata.Field(field).Entries() {
			m.set(field, entry.Key.Text(), entry.Value)
		}
	}
}

func (m marks) set(field, key string, value manifest.Document) {
	if value.IsNull() {
		delete(m[field], key)
	} else {
		m[field][key] = value.Text()
	}
}

// apply follows an edit of the object with the given history.
func (m marks) apply(e *edit, h history) {
	if e.list == settings {
		for _, entry := range e.layer.Labels {
			maps.Copy(m[labelsKey], entry.Pairs)
		}
		maps.Copy(m[labelsKey], e.layer.CommonLabels)
		maps.Copy(m[annotationsKey], e.layer.CommonAnnotations)
	}
	for _, doc := range e.patch {
		if doc.IsMap() && e.isFor(doc, h) {
			m.merge(doc.Field("metadata"))
		}
		for _, operation := range doc.Items() {
			m.operate(operation)
		}
	}
}

// operate follows one operation of a JSON patch.
func (m marks) operate(operation manifest.Document) {
	keys, value := pointerKeys(operation.Field("path").Text()), operation.Field("value")
	if len(keys) < 2 || keys[0] != "metadata" || m[keys[1]] == nil || operation.Field("op").Text() == "test" {
		return
	}
	if len(keys) > 2 {
		m.set(keys[1], keys[2], value)
		return
	}
	clear(m[keys[1]])
	for _, entry := range value.Entries() {
		m.set(keys[1], entry.Key.Text(), entry.Value)
	}
}

// selectedBy reports whether the marks fit a patch's target, if it has one.
func (m marks) selectedBy(target *types.Selector) bool {
	fits := func(selector, field string) bool {
		parsed, err := labels.Parse(selector)
		return err == nil && parsed.Matches(m[field])
	}
	return target == nil || fits(target.LabelSelector, labelsKey) && fits(target.AnnotationSelector, annotationsKey)
}
