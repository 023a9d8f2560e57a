package resourceset

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	gotemplate "text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"

	"github.com/keelson/keelson/internal/templating"
	"github.com/keelson/keelson/pkg/manifest"
)

// template is an item of resources, or a resourcesTemplate.
type template struct {
	field manifest.Path
	// step is 0 outside spec.steps, and counts from 1 in it.
	step int
	// Either item or text is set.
	item manifest.Object
	text string
	// name stands for its content.
	name string
}

// templatesOf lists the templates in the order in which the operator runs them.
func templatesOf(set manifest.Object) (templates []template) {
	add := func(t template) {
		sum := manifest.Sum(t.item, t.text)
		t.name = hex.EncodeToString(sum[:])
		templates = append(templates, t)
	}
	for n, step := range append([]manifest.Object{set.Map("spec")}, set.Maps("spec", "steps")...) {
		at := specField
		if n > 0 {
			at = specField.Key("steps").Index(n - 1)
		}
		for i, item := range step.Maps("resources") {
			add(template{field: at.Key("resources").Index(i), step: n, item: item})
		}
		if text := step.Text("resourcesTemplate"); text != "" {
			add(template{field: at.Key("resourcesTemplate"), step: n, text: text})
		}
	}
	return templates
}

// compile returns a function that runs the template for one input set. What a
// template changes in an input set stays for later templates, as in the operator.
func (t template) compile() (run func(inputs manifest.Object) (string, error), err error) {
	text := t.text
	if t.item != nil {
		// The operator gets an item as JSON, and runs the YAML of that as a template.
		if text, err = toYAML(t.item); err != nil {
			return nil, err
		}
	}
	var current map[string]any
	parsed, err := gotemplate.New("").Delims("<<", ">>").Option("missingkey=error").Funcs(sprig.HermeticTxtFuncMap()).Funcs(gotemplate.FuncMap{
		"inputs":     func() any { return current },
		"slugify":    slugify,
		"mustToYaml": toYAML,
		"toYaml": func(value any) string {
			text, _ := toYAML(value)
			return text
		},
	}).Parse(text)
	return func(inputs manifest.Object) (string, error) {
		current = inputs
		return templating.Execute(context.Background(), parsed, nil, MaxOutputBytes)
	}, err
}

// toYAML keeps the final line break, which Helm's function of that name drops.
func toYAML(value any) (string, error) {
	data, err := yaml.Marshal(value)
	return string(data), err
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

var templateErrorStart = regexp.MustCompile(`^template: :(\d+)(:\d+)?: (executing "" at )?`)

// failure shortens an error of the template to its line and its reason.
func (t template) failure(err error) *Error {
	if located, ok := errors.AsType[*manifest.Error](err); ok {
		return &Error{Field: t.field, Message: fmt.Sprintf("line %d of its output: %s", located.Position.Line, located.Message)}
	}
	return &Error{Field: t.field, Message: templateErrorStart.ReplaceAllString(err.Error(), "line $1 of the template: ")}
}
