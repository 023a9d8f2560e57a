package mask

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// shortestCopy is the length below which a value is in another text by chance.
const shortestCopy = 4

// formsOf gives an owner in each revision, or nothing for another object.
func (f *flows) formsOf(id manifest.ID) []*render.Owner {
	return slices.DeleteFunc(slices.Clone(f.readersOf(id)), func(owner *render.Owner) bool { return owner.ID() != id })
}

// isInward reports whether the value of a field goes into a Secret, or is secret by its form.
func (f *flows) isInward(object *render.Object, field manifest.Path) bool {
	return f.isSecretByForm(render.Field{Object: object, Path: field}) ||
		slices.ContainsFunc(f.readingsOf(object.Ref.ID()).at[field.String()], f.goesIn)
}

// handedDown marks the patches and templates of an owner that write a secret value into another owner.
func (f *flows) handedDown(object *render.Object) (marks *Marks) {
	owners := f.formsOf(object.Ref.ID())
	if len(owners) == 0 {
		return nil
	}
	var values []render.Field
	listed := false
	for path, leaf := range object.Data.Leaves() {
		if !isPatchOrTemplate(path) {
			continue
		}
		if !listed {
			values, listed = f.valuesBelow(owners), true
		}
		if slices.ContainsFunc(values, func(v render.Field) bool {
			value, _ := v.Path.In(v.Object.Data)
			return strings.Contains(taint.Text(leaf), taint.Text(value)) && f.isInward(v.Object, v.Path)
		}) {
			marks = marks.hide(path, false)
		}
	}
	return marks
}

func isPatchOrTemplate(field manifest.Path) bool {
	return len(field) > 1 && field[0].Key == "spec" && (field[len(field)-1].Key == "patch" || isTemplate(field))
}

// valuesBelow lists the values in the objects of some owners that further owners read.
func (f *flows) valuesBelow(owners []*render.Owner) (values []render.Field) {
	for object := range objectsOf(owners) {
		if len(f.readersOf(object.Ref.ID())) == 0 {
			continue
		}
		for path, leaf := range object.Data.Leaves() {
			if (isValue(path) || path[0].Key == "data") && len(taint.Text(leaf)) >= shortestCopy {
				values = append(values, render.Field{Object: object, Path: slices.Clone(path)})
			}
		}
	}
	return values
}

// moved marks the values of an owner that another revision has elsewhere: in a Secret that it reads, or on their way into one.
func (f *flows) moved(object *render.Object) (marks *Marks) {
	others := slices.DeleteFunc(f.formsOf(object.Ref.ID()), func(owner *render.Owner) bool { return owner.Digest == object.Digest })
	for _, other := range others {
		secrets := f.secretsOf(other)
		for path, leaf := range object.Data.Leaves() {
			value := taint.Text(leaf)
			if there, _ := path.In(other.Data); isValue(path) && len(value) >= shortestCopy && taint.Text(there) != value && strings.Contains(secrets, value) {
				marks = marks.hide(path, false)
			}
		}
	}
	return marks
}

// secretsOf joins the data of the Secrets that an owner reads, and its values that go into one.
func (f *flows) secretsOf(owner *render.Owner) string {
	var secrets []string
	for _, input := range owner.Inputs {
		if input.Ref.Kind != "Secret" {
			continue
		}
		for _, value := range input.Data.FoldStringData().Map("data") {
			plain, _ := taint.Decode(taint.Text(value))
			secrets = append(secrets, plain)
		}
	}
	all := flowsOf(owner)
	for i := range all {
		if f.goesIn(&all[i]) {
			secrets = append(secrets, all[i].Value)
		}
	}
	return strings.Join(secrets, "\x00")
}

// untraced marks the values that no revision has rendered, since nothing shows where they would go. If all
// their readers fail, that is any text. Otherwise it goes by their looks.
func (f *flows) untraced(object *render.Object) (marks *Marks) {
	readers, isConfigMap := f.formsOf(object.Ref.ID()), object.Ref.Kind == "ConfigMap"
	if isConfigMap {
		readers = f.readersOf(object.Ref.ID())
	}
	if len(readers) == 0 || slices.ContainsFunc(readers, func(owner *render.Owner) bool { return owner.State == render.Whole || len(owner.Added()) > 0 }) {
		return nil
	}
	failed := !slices.ContainsFunc(readers, func(owner *render.Owner) bool { return owner.State != render.Failed })
	hasChart := slices.ContainsFunc(readers, func(owner *render.Owner) bool { return owner.Release != nil })
	for path, leaf := range object.Data.Leaves() {
		text, isText := leaf.(string)
		if isText && (isValue(path) || isConfigMap && path[0].Key == "data") &&
			(failed || hasChart && taint.HasRandom(text) || taint.IsCredential(path[len(path)-1].Key, text) || taint.SetsCredential(text)) {
			marks = marks.hide(path, false)
		}
	}
	return marks
}
