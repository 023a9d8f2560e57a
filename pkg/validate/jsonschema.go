package validate

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/keelson/keelson/pkg/manifest"
)

// JSONSchema checks an object against a schema from a catalogue. Such a schema
// has no defaults, CEL rules or list keys, so it lets more pass than a CRD.
func JSONSchema(s *jsonschema.Schema, object manifest.Object) Problems {
	err := s.Validate(map[string]any(object))
	if err == nil {
		return nil
	}
	tree, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return Problems{refusal(RulesFailed, nil, "the schema cannot be applied to this object", "")}
	}
	return appendViolations(nil, tree, s, object).sorted()
}

func appendViolations(problems Problems, err *jsonschema.ValidationError, root *jsonschema.Schema, object manifest.Object) Problems {
	path := manifest.PointerIn(object, err.InstanceLocation)
	switch violation := err.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range err.Causes {
			problems = appendViolations(problems, cause, root, object)
		}
	case *kind.Required:
		for _, name := range violation.Missing {
			problems = append(problems, refusal(MissingField, path.Key(name), name+" is required", ""))
		}
	case *kind.AdditionalProperties:
		for _, name := range violation.Properties {
			problems = append(problems, refusal(UnknownField, path.Key(name), "unknown field"+show(name), didYouMean(name, propertiesAt(root, path))))
		}
	case *kind.Type:
		problems = append(problems, refusal(WrongType, path, subject(path)+" must be of type "+strings.Join(violation.Want, " or ")+", not "+violation.Got, ""))
	default:
		detail := "it breaks the rule " + strings.Join(violation.KeywordPath(), "/")
		if !isSecret(object, path) { // the library's words quote the value
			detail = violation.LocalizedString(message.NewPrinter(language.English))
		}
		problems = append(problems, refusal(InvalidValue, path, subject(path)+" is invalid: "+detail, ""))
	}
	return problems
}

// propertiesAt names the fields that a schema has at a path, as far as plain properties and items lead there.
func propertiesAt(s *jsonschema.Schema, path manifest.Path) []string {
	if s != nil && s.Ref != nil {
		s = s.Ref
	}
	switch {
	case s == nil:
		return nil
	case len(path) == 0:
		return slices.Collect(maps.Keys(s.Properties))
	case !path[0].InList:
		return propertiesAt(s.Properties[path[0].Key], path[1:])
	}
	if items, ok := s.Items.(*jsonschema.Schema); ok {
		return propertiesAt(items, path[1:])
	}
	return propertiesAt(s.Items2020, path[1:])
}
