// Package resourceset renders the Flux Operator's ResourceSets whose inputs are
// all in Git. It builds on package manifest, and does no I/O.
package resourceset

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"

	"github.com/keelson/keelson/internal/templating"
	"github.com/keelson/keelson/pkg/manifest"
)

// Group is the API group of a ResourceSet.
const Group = "fluxcd.controlplane.io"

// The labels by which the operator marks what a ResourceSet applied.
const (
	NameLabel      = "resourceset." + Group + "/name"
	NamespaceLabel = "resourceset." + Group + "/namespace"
)

// MaxOutputBytes is how much text one template may give for one input set.
const MaxOutputBytes = 16 << 20

var specField = manifest.Keys("spec")

// Error says which field of a ResourceSet keeps it from being rendered.
type Error struct {
	Field   manifest.Path
	Message string
	// Unchecked says that the operator may well render it.
	Unchecked bool
}

func (e *Error) Error() string { return e.Field.String() + ": " + e.Message }

// Object is one object of a ResourceSet.
type Object struct {
	Data manifest.Object
	// Template is the field of the ResourceSet that gave it: an item of resources, or a resourcesTemplate.
	Template manifest.Path
}

// Render renders a ResourceSet with the providers that [Select] has picked. The error is an [*Error].
func Render(set manifest.Object, providers []manifest.Object) ([]Object, error) {
	sets, err := inputSets(set, providers)
	if err != nil {
		return nil, err
	}
	if len(sets) == 0 && len(set.List("spec", "inputsFrom")) == 0 {
		sets = []manifest.Object{{}}
	}
	steps := []manifest.Path{specField}
	for i := range set.List("spec", "steps") {
		steps = append(steps, specField.Key("steps").Index(i))
	}
	var objects []Object
	stepOf := map[manifest.Ref]int{}
	for step, at := range steps {
		rendered, err := renderStep(set, at, sets)
		if err != nil {
			return nil, err
		}
		for _, o := range rendered {
			switch earlier, seen := stepOf[o.Data.Ref()]; {
			case o.Data.Annotation(Group+"/reconcile") == "disabled":
			case seen && earlier != step:
				return nil, &Error{Field: o.Template, Message: o.Data.Ref().String() + " is in an earlier step too"}
			case !seen:
				stepOf[o.Data.Ref()], o.Data = step, withMetadata(o.Data, set)
				objects = append(objects, o)
			}
		}
	}
	return objects, nil
}

func renderStep(set manifest.Object, at manifest.Path, sets []manifest.Object) (objects []Object, err error) {
	value, _ := at.In(set)
	step, _ := value.(map[string]any)
	add := func(field manifest.Path, text string) error {
		rendered, err := renderTemplate(text, sets)
		if err != nil {
			return &Error{Field: field, Message: describe(err)}
		}
		for _, data := range rendered {
			objects = append(objects, Object{data, field})
		}
		return nil
	}
	for i, resource := range manifest.Object(step).Maps("resources") {
		// The operator stores an item as JSON, and runs the YAML of that as a template.
		text, err := resource.YAML()
		if err = errors.Join(err, add(at.Key("resources").Index(i), string(text))); err != nil {
			return nil, err
		}
	}
	return objects, add(at.Key("resourcesTemplate"), manifest.Object(step).Text("resourcesTemplate"))
}

func renderTemplate(text string, sets []manifest.Object) (objects []manifest.Object, err error) {
	if text == "" {
		return nil, nil
	}
	var current map[string]any
	parsed, err := template.New("").Delims("<<", ">>").Option("missingkey=error").Funcs(sprig.HermeticTxtFuncMap()).Funcs(template.FuncMap{
		"inputs":     func() map[string]any { return current },
		"slugify":    slugify,
		"mustToYaml": templating.ToYAML,
		"toYaml": func(value any) string {
			text, _ := templating.ToYAML(value)
			return text
		},
	}).Parse(text)
	if err != nil {
		return nil, err
	}
	for _, inputs := range sets {
		current = inputs.Clone() // a template can change it
		out, err := templating.Execute(context.Background(), parsed, nil, MaxOutputBytes)
		if err != nil {
			return nil, err
		}
		read, err := readObjects([]byte(out))
		if err != nil {
			return nil, err
		}
		objects = append(objects, read...)
	}
	return objects, nil
}

// describe shortens an error to its line and its reason.
func describe(err error) string {
	if located, ok := errors.AsType[*manifest.Error](err); ok {
		return fmt.Sprintf("line %d of its output: %s", located.Position.Line, located.Message)
	}
	return regexp.MustCompile(`^template: :(\d+)(:\d+)?: (executing "" at )?`).ReplaceAllString(err.Error(), "line $1 of the template: ")
}

func readObjects(text []byte) (objects []manifest.Object, err error) {
	docs, err := manifest.Parse("", text)
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		for _, item := range doc.Objects() {
			data, err := item.Object(manifest.Kubectl)
			if err != nil {
				return nil, err
			}
			if data.APIVersion() == "" || data.Kind() == "" || data.Name() == "" {
				return nil, &manifest.Error{Position: item.Position(), Message: "an object needs an apiVersion, a kind and a name"}
			}
			objects = append(objects, data)
		}
	}
	return objects, nil
}

// slugify makes a label value, cut at the end of a word if it is too long.
func slugify(text string) string {
	const longest = 63
	text = slug.Make(text)
	if len(text) <= longest {
		return text
	}
	if end := strings.LastIndex(text[:longest+1], "-"); end > 0 {
		return text[:end]
	}
	return text[:longest]
}

func withMetadata(data, set manifest.Object) manifest.Object {
	owner := manifest.Object{NameLabel: set.Name(), NamespaceLabel: set.Namespace()}
	common := set.Map("spec", "commonMetadata")
	return data.WithMetadata("labels", common.Map("labels"), owner).WithMetadata("annotations", common.Map("annotations"))
}
