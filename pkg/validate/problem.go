package validate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// The codes of problems. docs/validate.md describes each.
const (
	NoSchema        finding.Code = "no-schema"
	UnknownKind     finding.Code = "unknown-kind"
	RemovedAPI      finding.Code = "removed-api"
	DeprecatedAPI   finding.Code = "deprecated-api"
	UnknownField    finding.Code = "unknown-field"
	WrongType       finding.Code = "wrong-type"
	MissingField    finding.Code = "missing-field"
	InvalidValue    finding.Code = "invalid-value"
	ForbiddenField  finding.Code = "forbidden-field"
	DuplicateItem   finding.Code = "duplicate-item"
	ImmutableField  finding.Code = "immutable-field"
	InvalidUpdate   finding.Code = "invalid-update"
	DroppedField    finding.Code = "dropped-field"
	ServerWarning   finding.Code = "server-warning"
	SuspiciousValue finding.Code = "suspicious-value"
	TooLarge        finding.Code = "too-large"
	RulesFailed     finding.Code = "rules-failed"
)

// Problem is one thing that is wrong with an object. It never holds a value of a Secret.
type Problem struct {
	Severity finding.Severity
	Code     finding.Code
	// Path names the field as the object has it. For a missing field, its last steps are absent.
	Path    manifest.Path
	Message string
	Hint    string
}

// AtKey reports whether the problem lies in the field's name and not in its value.
func (p Problem) AtKey() bool {
	return p.Code == UnknownField || p.Code == ForbiddenField || p.Code == DroppedField
}

// Locate says where the problem is in the document that the object was read from.
func (p Problem) Locate(doc manifest.Document) manifest.Position {
	if p.AtKey() {
		return doc.LocateKey(p.Path)
	}
	return doc.Locate(p.Path)
}

// Finding reports the problem for an object at a position. A [NoSchema] problem counts as one unchecked object.
func (p Problem) Finding(object manifest.Ref, at manifest.Position) finding.Finding {
	f := finding.Finding{
		Severity: p.Severity, Code: p.Code, Message: p.Message, Hint: p.Hint,
		Position: at, Field: p.Path.String(), Object: object,
	}
	if p.Code == NoSchema && p.Severity == finding.Info {
		f.Unchecked = 1
	}
	return f
}

// Problems is the result for one object, ordered by path. It is empty for a faultless one.
type Problems []Problem

// Refused reports whether any problem is an error.
func (ps Problems) Refused() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return p.Severity == finding.Error })
}

// Unchecked reports that the kind has no schema, so nothing is known about the
// object. There is then one problem, of code [NoSchema] and severity info.
func (ps Problems) Unchecked() bool { return len(ps) == 1 && ps[0].Code == NoSchema }

// sorted orders the problems, since maps are walked in no fixed order, and drops repeats.
func (ps Problems) sorted() Problems {
	compare := func(a, b Problem) int {
		return cmp.Or(slices.CompareFunc(a.Path, b.Path, compareSteps), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	}
	slices.SortFunc(ps, compare)
	return slices.CompactFunc(ps, func(a, b Problem) bool { return compare(a, b) == 0 })
}

func compareSteps(a, b manifest.Step) int {
	return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Index, b.Index))
}

func refusal(code finding.Code, path manifest.Path, message, hint string) Problem {
	return Problem{finding.Error, code, path, message, hint}
}

// subject names a field in a message: its last key, with any indices after it.
func subject(path manifest.Path) string {
	for i, step := range slices.Backward(path) {
		if !step.InList {
			return step.Key + path[i+1:].String()
		}
	}
	return "the object"
}

// maxShown is the longest value that a message quotes. A longer one is left out whole.
const maxShown = 80

// show gives a scalar for a message, after a space, and nothing for any other value.
func show(value any) string {
	switch value := value.(type) {
	case string:
		if len(value) <= maxShown {
			return " " + strconv.Quote(value)
		}
	case bool:
		return " " + strconv.FormatBool(value)
	case int64:
		return " " + strconv.FormatInt(value, 10)
	case float64:
		return " " + strconv.FormatFloat(value, 'g', -1, 64)
	}
	return ""
}

// showAt is like show for a field of an object, and gives nothing for what a Secret keeps secret.
func showAt(object manifest.Object, path manifest.Path) string {
	if isSecret(object, path) {
		return ""
	}
	value, _ := path.In(object)
	return show(value)
}

func isSecret(object manifest.Object, path manifest.Path) bool {
	return strings.EqualFold(object.Kind(), "Secret") && !path.HasPrefix(manifest.Keys("metadata", "name")) && !path.HasPrefix(manifest.Keys("metadata", "namespace"))
}

func didYouMean(word string, candidates []string) string {
	if closest := finding.Closest(word, candidates); closest != "" {
		return "did you mean " + closest + "?"
	}
	return ""
}
