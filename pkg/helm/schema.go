package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/keelson/keelson/pkg/manifest"
)

// valuesSchema is a compiled values.schema.json. Helm's own check would compile
// it for every release, and would read the files and URLs that it refers to.
type valuesSchema struct {
	schema *jsonschema.Schema
	// remote is the first URL that it refers to. What is there counts as allowing anything.
	remote string
	err    error
}

// Load is called for each document that the schema refers to.
func (s *valuesSchema) Load(url string) (any, error) {
	switch {
	case strings.HasPrefix(url, "urn:"):
	case strings.HasPrefix(url, "http://"), strings.HasPrefix(url, "https://"):
		s.remote = cmp.Or(s.remote, url)
	default:
		return nil, errors.New("a values schema cannot refer to another file")
	}
	return true, nil
}

func compileSchema(data []byte) *valuesSchema {
	const name = "file:///values.schema.json"
	s, compiler := new(valuesSchema), jsonschema.NewCompiler()
	compiler.UseLoader(s)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if s.err = cmp.Or(err, compiler.AddResource(name, document)); s.err != nil {
		return s
	}
	for {
		if s.schema, s.err = compiler.Compile(name); s.err == nil || s.remote == "" {
			return s
		}
		// A reference into a remote document points at nothing, so leave those out and keep the rest.
		if !dropRemoteRefs(document) {
			s.schema, s.err = nil, nil
			return s
		}
		compiler = jsonschema.NewCompiler()
		compiler.UseLoader(s)
		_ = compiler.AddResource(name, document) // it took the same name above
	}
}

func dropRemoteRefs(value any) (dropped bool) {
	switch value := value.(type) {
	case map[string]any:
		if ref, _ := value["$ref"].(string); strings.HasPrefix(ref, "http") {
			delete(value, "$ref")
			dropped = true
		}
		for _, field := range value {
			dropped = dropRemoteRefs(field) || dropped
		}
	case []any:
		for _, item := range value {
			dropped = dropRemoteRefs(item) || dropped
		}
	}
	return dropped
}

// checkValues checks the values of a chart and its sub-charts, which lie at the given field of the HelmRelease.
func (l *loaded) checkValues(c *chart.Chart, values map[string]any, at manifest.Path) (problems []Problem) {
	if len(c.Schema) > 0 {
		s := l.schemas.Get(&c.Schema[0], func() *valuesSchema { return compileSchema(c.Schema) })
		problems = s.check(c.ChartFullPath()+"/values.schema.json", values, at)
	}
	for _, sub := range c.Dependencies() {
		if own, ok := values[sub.Name()].(map[string]any); ok {
			problems = append(problems, l.checkValues(sub, own, at.Key(sub.Name()))...)
		}
	}
	return problems
}

func (s *valuesSchema) check(file string, values map[string]any, at manifest.Path) (problems []Problem) {
	if s.err != nil {
		return []Problem{{Code: ChartInvalid, Message: file + ": " + strings.Join(strings.Fields(s.err.Error()), " ")}}
	}
	if s.remote != "" {
		problems = append(problems, Problem{
			Code: SchemaUnchecked, Unchecked: true, Field: at,
			Message: fmt.Sprintf("%s refers to %s, so the values were not checked against that part", file, s.remote),
		})
	}
	if s.schema == nil {
		return problems
	}
	failure, failed := errors.AsType[*jsonschema.ValidationError](s.schema.Validate(values))
	if !failed {
		return problems
	}
	printer := message.NewPrinter(language.English)
	for _, leaf := range leaves(failure) {
		field := manifest.PointerIn(values, leaf.InstanceLocation)
		if extra, ok := leaf.ErrorKind.(*kind.AdditionalProperties); ok {
			slices.Sort(extra.Properties)
			field = field.Key(extra.Properties[0])
		}
		reason := leaf.ErrorKind.LocalizedString(printer)
		if _, forbidden := leaf.ErrorKind.(*kind.FalseSchema); forbidden {
			reason = "no value is allowed here"
		}
		problems = append(problems, Problem{Code: ValuesSchema, Field: slices.Concat(at, field), Message: file + ": " + reason})
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.Field.String(), b.Field.String()), strings.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(problems, func(a, b Problem) bool { return a.Message == b.Message && slices.Equal(a.Field, b.Field) })
}

// leaves lists the failures behind a failure. Of alternatives it takes the one
// that got furthest into the value, as that is most likely the one that was meant.
func leaves(failure *jsonschema.ValidationError) (found []*jsonschema.ValidationError) {
	if len(failure.Causes) == 0 {
		return []*jsonschema.ValidationError{failure}
	}
	_, anyOf := failure.ErrorKind.(*kind.AnyOf)
	_, oneOf := failure.ErrorKind.(*kind.OneOf)
	for _, cause := range failure.Causes {
		switch next := leaves(cause); {
		case !anyOf && !oneOf:
			found = append(found, next...)
		case found == nil || cmp.Or(depth(next)-depth(found), len(found)-len(next)) > 0:
			found = next
		}
	}
	return found
}

func depth(failures []*jsonschema.ValidationError) (deepest int) {
	for _, failure := range failures {
		steps := 2 * len(failure.InstanceLocation)
		if _, wrongType := failure.ErrorKind.(*kind.Type); !wrongType {
			steps++
		}
		deepest = max(deepest, steps)
	}
	return deepest
}
