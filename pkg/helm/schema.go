package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
)

// valuesSchema is a compiled values.schema.json. Helm's own check would compile
// it for every release, and would read the files and URLs that it refers to.
type valuesSchema struct {
	schema *jsonschema.Schema
	// remote are the URLs that it refers to, and standIn is taken for what is there.
	remote  []string
	standIn map[string]any
	err     error
}

// Load is called for each document that the schema refers to.
func (s *valuesSchema) Load(url string) (any, error) {
	switch {
	case strings.HasPrefix(url, "urn:"):
		return true, nil // as in Helm
	case strings.HasPrefix(url, "http://"), strings.HasPrefix(url, "https://"):
		s.remote = append(s.remote, url)
		return s.standIn, nil
	}
	return nil, errors.New("a values schema cannot refer to another file")
}

func compileSchema(data []byte) *valuesSchema {
	const name = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	s, compiler := &valuesSchema{standIn: standInDocument(document)}, jsonschema.NewCompiler()
	compiler.UseLoader(s)
	if s.err = cmp.Or(err, compiler.AddResource(name, document)); s.err != nil {
		return s
	}
	s.schema, err = compiler.Compile(name)
	switch {
	case len(s.remote) == 0:
		s.err = err
	case err == nil:
		loosen(s.schema, s.remote)
	default:
		// The stand-in may be at fault, so all of the schema goes unchecked.
	}
	return s
}

func schemaName(c *chart.Chart) string { return c.ChartFullPath() + "/" + chartutil.SchemafileName }

func isSchemaName(name string) bool { return path.Base(name) == chartutil.SchemafileName }

// checkValues checks the values of a chart and its sub-charts, which lie at the given field of the HelmRelease.
func (l *loaded) checkValues(c *chart.Chart, values map[string]any, at manifest.Path) (problems []Problem) {
	if c.Schema != nil {
		worker.Step(schemaName(c))
		// A chart's first file stands for it, as its copies share that.
		s := l.schemas.Get(c.Raw[0], func() *valuesSchema { return compileSchema(c.Schema) })
		problems = s.check(schemaName(c), values, at)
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
	if len(s.remote) > 0 {
		problems = append(problems, Problem{
			Code: SchemaUnchecked, Unchecked: true, Field: at,
			Message: fmt.Sprintf("%s refers to %s, so the values were not checked against that part", file, slices.Min(s.remote)),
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
		problems = append(problems, Problem{Code: ValuesSchema, Field: slices.Concat(at, field), Message: shorten(file + ": " + reason)})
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
