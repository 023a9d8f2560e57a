package expand

import (
	"cmp"
	"encoding/base64"
	"errors"
	"maps"
	"slices"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/helm"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

var (
	nameField   = manifest.Keys("metadata", "name")
	specField   = manifest.Keys("spec")
	valuesField = specField.Key("values")
	valuesFrom  = specField.Key("valuesFrom")
)

// unknownValue stands for a value that Git lacks or holds encrypted. Unlike
// [render.Masked], it is valid YAML where a template does not quote it.
const unknownValue = "${UNKNOWN}"

// values is a release's merged values, and what is hidden in them.
type values struct {
	merged manifest.Object
	hidden
	// references are the entries of valuesFrom that give something, fields their
	// places, and sources the fields that they read, where Git has those.
	references []helm.Reference
	fields     []manifest.Path
	sources    []render.Field
	// reads is like sources, but has the fields whose value is unknown too.
	reads []render.Field
	// own has the values of each reference alone.
	own     *memo.Map[int, manifest.Object]
	lookups *lookups
	// partial says that a whole file of values is unknown; doubtful, that an optional one may exist.
	partial, doubtful bool
}

// values merges the release's values. If that fails, the owner's state says so.
func (r *release) values() values {
	v := values{own: new(memo.Map[int, manifest.Object]), lookups: &lookups{objects: map[manifest.ID]*render.Content{}}}
	v.inherit(r.owner.Object, specField)
	for i, ref := range r.owner.Spec().Maps("valuesFrom") {
		var source render.Field
		if reference, found := r.reference(&v, ref, valuesFrom.Index(i), &source); found {
			v.references, v.fields, v.sources = append(v.references, reference), append(v.fields, valuesFrom.Index(i)), append(v.sources, source)
			v.reads = append(v.reads, r.readBy(ref))
		}
	}
	var err error
	v.merged, err = helm.MergeValues(v.references, v.inline(r.owner.Data))
	if bad, ok := errors.AsType[*helm.ReferenceError](err); ok && v.unknown {
		r.dependsOnVariable(v.fields[bad.Index])
		v.merged = nil
	} else if ok {
		r.owner.Fail(r.owner.Finding(finding.Error, ValuesFailed, v.fields[bad.Index].Key("name"), "this value cannot be used: "+bad.Error()))
	}
	return v
}

// inline gives the values in a HelmRelease.
func (v values) inline(release manifest.Object) manifest.Object {
	inline := release.Map("spec", "values")
	if !v.unknown {
		return inline
	}
	return inline.MapLeaves(func(leaf any) any {
		if leaf == render.Masked {
			return unknownValue
		}
		return leaf
	})
}

// of gives the values of one reference.
func (v values) of(i int) manifest.Object {
	return v.own.Get(i, func() manifest.Object {
		own, _ := helm.MergeValues(v.references[i:i+1], nil) // the merge of all reports an error
		return own
	})
}

// setBy gives the index of the last reference that sets a value, or -1.
func (v values) setBy(path manifest.Path) int {
	for i := range slices.Backward(v.references) {
		if _, sets := path.In(v.of(i)); sets {
			return i
		}
	}
	return -1
}

// target gives the object and the key that an entry of valuesFrom names.
func (r *release) target(ref manifest.Object) (manifest.ID, string) {
	return manifest.ID{Kind: ref.Text("kind"), Namespace: r.owner.Ref.Namespace, Name: ref.Text("name")}, cmp.Or(ref.Text("valuesKey"), "values.yaml")
}

// readBy gives the field that an entry of valuesFrom reads. It has no object if Git lacks that.
func (r *release) readBy(ref manifest.Object) render.Field {
	id, key := r.target(ref)
	object := r.view.Get(id)
	_, at, _ := entry(object, key)
	return render.Field{Object: object, Path: at}
}

// reference reads one entry of valuesFrom, and reports whether it gives anything. It sets source if it reads from Git.
func (r *release) reference(v *values, ref manifest.Object, field manifest.Path, source *render.Field) (helm.Reference, bool) {
	id, key := r.target(ref)
	reference := helm.Reference{TargetPath: ref.Text("targetPath"), Literal: ref.Bool("literal")}
	object := r.view.Get(id)
	text, at, keys := entry(object, key)
	switch {
	case at == nil && object != nil && object.IsUnknown(manifest.Keys("data", key)):
		return r.unknownReference(v, reference, field, id, " is filled from outside Git")
	case len(keys) == 0 && ref.Bool("optional"):
		v.doubtful = true
		r.owner.Report(r.owner.Unchecked(ExternalValues, field.Key("name"), 1, id.String()+" is not in Git, so the chart is rendered without it"))
		return reference, false
	case len(keys) == 0:
		return r.unknownReference(v, reference, field, id, " is not in Git")
	case at == nil && !ref.Bool("optional"):
		f := r.owner.Finding(finding.Error, ValuesFailed, field.Key("valuesKey"), id.String()+" has no key "+key)
		if near := finding.Closest(key, keys); near != "" {
			f.Hint = "did you mean " + near + "?"
		}
		r.owner.Fail(f)
		return reference, false
	case at == nil:
		return reference, false
	case object.IsUnknown(at) && text == render.Masked:
		return r.unknownReference(v, reference, field, id, " is encrypted")
	case object.IsUnknown(at) && (text == "" || reference.TargetPath != "" || variable().FindString(text) == text):
		return r.unknownReference(v, reference, field, id, " is filled from outside Git")
	}
	reference.Text, *source = text, render.Field{Object: object, Path: at}
	v.inherit(object, at)
	return reference, true
}

func (r *release) unknownReference(v *values, reference helm.Reference, field manifest.Path, id manifest.ID, why string) (helm.Reference, bool) {
	f := r.owner.Unchecked(ExternalValues, field.Key("name"), 1, id.String()+why)
	var names []string
	for _, other := range r.view.List("", id.Kind) {
		if other.Ref.Namespace == id.Namespace {
			names = append(names, other.Ref.Name)
		}
	}
	if near := finding.Closest(id.Name, names); near != "" && !slices.Contains(names, id.Name) {
		f.Hint = "did you mean " + near + "?"
	}
	if reference.TargetPath == "" {
		v.partial, f.Message = true, f.Message+", so the chart is rendered without these values and its objects are not checked"
		r.owner.Skip(f)
		return reference, false
	}
	v.unknown, f.Message = true, f.Message+", so the fields that "+reference.TargetPath+" shapes are not checked"
	r.owner.Report(f)
	reference.Text = unknownValue
	return reference, true
}

// entry finds a key of a ConfigMap or a Secret, which may be nil, and lists all its keys.
func entry(object *render.Object, key string) (text string, at manifest.Path, keys []string) {
	if object == nil {
		return "", nil, nil
	}
	for _, section := range []string{"data", "stringData"} {
		entries := object.Data.Map(section)
		keys = append(keys, slices.Sorted(maps.Keys(entries))...)
		if _, found := entries[key]; !found {
			continue
		}
		text, at = entries.Text(key), manifest.Keys(section, key)
		if object.Ref.Kind == "Secret" && section == "data" {
			decoded, _ := base64.StdEncoding.DecodeString(text) // validation reports an error
			text = string(decoded)
		}
	}
	return text, at, keys
}

// origin returns the entry of valuesFrom that set the value which a schema
// refuses, or nil if the value is in spec.values or in the chart.
func (v values) origin(owner *render.Owner, p helm.Problem) manifest.Path {
	if _, inline := p.Field.In(owner.Data); inline || p.Code != helm.ValuesSchema || len(p.Field) == len(valuesField) {
		return nil
	}
	if i := v.setBy(p.Field[len(valuesField):]); i >= 0 {
		return v.fields[i].Key("name")
	}
	return nil
}
