package validate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/keelson/keelson/internal/apiserver"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// explain adds the server's answer to the problems of the object's shape,
// leaving out what merely follows from a problem that is already there.
func explain(problems Problems, answer apiserver.Answer, object manifest.Object, r *rules) Problems {
	for _, bad := range answer.BadValues {
		if !slices.ContainsFunc(problems, func(p Problem) bool { return p.Code == WrongType && bad.Path.HasPrefix(p.Path) }) {
			problems = append(problems, explainBadValue(bad, object))
		}
	}
	causes := newCauses(problems)
	for _, path := range answer.Dropped {
		_, written := path.In(object)
		if written && shapeAt(r.shape, path) != nil && !causes.holds(path) {
			problems = append(problems, Problem{finding.Warning, DroppedField, path, "the server drops " + subject(path) + " silently",
				"check that the cluster has the field's feature gate on: by default this minor does not use it"})
		}
	}
	var found Problems
	for _, err := range answer.Errors[:min(len(answer.Errors), apiserver.MaxErrors)] {
		if isSkipNotice(err) {
			continue
		}
		if problem := explainError(err, object, r); !causes.explain(problem, object) {
			found = append(found, problem)
		}
	}
	problems = append(problems, withoutEchoes(found, object)...)
	for _, warning := range answer.Warnings[:min(len(answer.Warnings), apiserver.MaxErrors)] {
		if problem := explainWarning(warning, object, r); !causes.explain(problem, object) {
			problems = append(problems, problem)
		}
	}
	return problems
}

// isSkipNotice tells the remark that CEL rules wait for other errors to be fixed.
func isSkipNotice(err *field.Error) bool {
	return strings.HasPrefix(err.Detail, "some validation rules were not checked")
}

// isRedacted tells the error for a Secret's value that is not JSON, whose detail quotes that value.
func isRedacted(err *field.Error) bool { return err.BadValue == "<secret contents redacted>" }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// causes holds the paths of values that did not reach the server's rules as they were written.
type causes struct{ at, above map[string]bool }

func newCauses(problems Problems) (c causes) {
	for _, p := range problems {
		if p.Severity != finding.Error || p.Code == UnknownField {
			continue
		}
		if c.at == nil {
			c = causes{map[string]bool{}, map[string]bool{}}
		}
		path := p.Path
		if p.Code == DuplicateItem && !path[len(path)-1].InList {
			path = path[:len(path)-1]
		}
		c.at[path.String()] = true
		for i := range path {
			c.above[path[:i].String()] = true
		}
	}
	return c
}

func (c causes) explain(p Problem, object manifest.Object) bool {
	if c.at == nil {
		return false
	}
	_, written := p.Path.In(object)
	return c.holds(p.Path) || c.above[p.Path.String()] || !written && p.Code == InvalidValue
}

// holds reports whether a path is that of a cause, or lies below one.
func (c causes) holds(path manifest.Path) bool {
	for i := range path {
		if c.at[path[:i+1].String()] {
			return true
		}
	}
	return false
}

// withoutEchoes drops an error about a default that was copied from a bad value, as targetPort is from port.
func withoutEchoes(problems Problems, object manifest.Object) (kept Problems) {
	reason := func(p Problem) string {
		_, detail, _ := strings.Cut(p.Message, ": ")
		return detail
	}
	written := map[string]bool{}
	for _, p := range problems {
		if _, ok := p.Path.In(object); ok {
			written[reason(p)] = true
		}
	}
	for _, p := range problems {
		if _, ok := p.Path.In(object); ok || p.Code != InvalidValue || !written[reason(p)] {
			kept = append(kept, p)
		}
	}
	return kept
}

func explainBadValue(bad apiserver.BadValue, object manifest.Object) Problem {
	problem := refusal(InvalidValue, bad.Path, subject(bad.Path)+showAt(object, bad.Path)+" "+bad.Err.Error(), "")
	switch value, _ := bad.Path.In(object); {
	case errors.Is(bad.Err, apiserver.ErrWraps):
		problem.Severity, problem.Code = finding.Warning, SuspiciousValue
	case errors.Is(bad.Err, apiserver.ErrBase64) && object.Kind() == "Secret":
		problem.Hint = "encode it, or write it under stringData"
	case errors.Is(bad.Err, apiserver.ErrQuantity):
		problem.Hint = quantityHint(value)
	}
	return problem
}

// noise matches the parts of the server's messages that repeat the path or spell out a pattern.
var noise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\S* ?in body |^Invalid value: (\[.*?\]|".*?"|\S+): | \(e\.g\. [^()]*regex used for validation is '.*'\)| \(regex used for validation is '.*'\)`)
})

func explainError(err *field.Error, object manifest.Object, r *rules) Problem {
	path := locate(err.Field, err.BadValue, object, r.shape)
	value, written := path.In(object)
	name, detail, shown := subject(path), firstLine(noise().ReplaceAllString(err.Detail, "")), showAt(object, path)
	if bad, ok := err.BadValue.(string); ok && bad == name {
		name, shown = "key", show(bad)
	}
	if _, wanted, cut := strings.Cut(detail, "must be of type "); cut && err.Type == field.ErrorTypeTypeInvalid {
		format, _, _ := strings.Cut(wanted, ":")
		detail = "must be of type " + format
	}
	if isRedacted(err) {
		detail = "must be JSON"
	}
	problem := refusal(InvalidValue, path, name+shown+" is invalid", "")
	switch err.Type {
	case field.ErrorTypeRequired:
		problem.Code, problem.Message = MissingField, name+" is required"
		if typeOf(value) == schema.Map {
			problem.Message = name + " is incomplete"
		} else if value == int64(0) {
			problem.Message = name + " must not be 0"
		}
	case field.ErrorTypeForbidden:
		problem.Code, problem.Message = ForbiddenField, name+" is not allowed"
	case field.ErrorTypeDuplicate:
		problem.Code, problem.Message = DuplicateItem, name+shown+" is there twice"
	case field.ErrorTypeNotFound:
		problem.Message = name + shown + " names nothing that this object declares"
	case field.ErrorTypeNotSupported:
		problem.Message = name + shown + " is not supported"
		if text, ok := value.(string); ok && shown != "" {
			problem.Hint = didYouMean(text, quoted(detail))
		}
	case field.ErrorTypeTypeInvalid:
		if written && value == nil {
			return refusal(WrongType, path, name+" must not be null", "remove the key, or give it a value")
		}
	default:
	}
	if !written && problem.Code == InvalidValue {
		problem.Message = name + " is invalid when it is not set"
	}
	if detail != "" {
		problem.Message += ": " + detail
	}
	return problem
}

// quoted returns the parts of text that stand in double quotes.
func quoted(text string) (parts []string) {
	for i, part := range strings.Split(text, `"`) {
		if i%2 == 1 {
			parts = append(parts, part)
		}
	}
	return parts
}

// explainWarning splits off the path that most warnings start with.
func explainWarning(warning string, object manifest.Object, r *rules) Problem {
	problem := Problem{Severity: finding.Warning, Code: ServerWarning, Message: warning}
	if at, rest, ok := strings.Cut(warning, ": "); ok && !strings.Contains(at, " ") {
		if problem.Path = locate(at, nil, object, r.shape); len(problem.Path) > 0 {
			problem.Message = fmt.Sprintf("%s: %s", subject(problem.Path), rest)
		}
	}
	return problem
}
