package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// PathEvidence is the facts about one field path.
type PathEvidence struct {
	Path  string `json:"path"`
	Error string `json:"error,omitempty"`
	// LastApplied is present, absent or no-annotation.
	LastApplied   string       `json:"lastApplied"`
	OwnedBy       []FieldOwner `json:"ownedBy"`
	OwnedByGitOps bool         `json:"ownedByGitOps"`
	Approximate   bool         `json:"approximate,omitempty"`
	// Partial says that only some entries of a wildcard are declared, and Empty that it has none.
	Partial bool `json:"partial,omitempty"`
	Empty   bool `json:"empty,omitempty"`
	// Ignored is effective, comparison-only or unevaluated.
	Ignored   string `json:"ignored,omitempty"`
	IgnoredBy string `json:"ignoredBy,omitempty"`
}

// FieldOwner is an entry of managedFields that covers a path.
type FieldOwner struct {
	Manager     string `json:"manager"`
	Operation   string `json:"operation"`
	Subresource string `json:"subresource,omitempty"`
	Tool        string `json:"tool,omitempty"`
	Approximate bool   `json:"approximate,omitempty"`
}

const maxExpansions = 256

// fields answers the paths of one request.
type fields struct {
	object, lastApplied manifest.Object
	owner               guard.Owner
	policy              *Policy
	expansions          int
}

func newFields(object manifest.Object, owner guard.Owner, policy *Policy) *fields {
	var applied map[string]any
	if json.Unmarshal([]byte(object.Annotation(guard.LastAppliedAnnotation)), &applied) != nil {
		applied = nil
	}
	return &fields{object: object, lastApplied: applied, owner: owner, policy: policy}
}

func (f *fields) evidence(path string) PathEvidence {
	e := PathEvidence{Path: path, LastApplied: "absent", OwnedBy: []FieldOwner{}}
	if f.lastApplied == nil {
		e.LastApplied = "no-annotation"
	}
	pattern, err := manifest.ParsePattern(path)
	var elements []manifest.Pattern
	if err == nil {
		elements, err = f.expand(pattern)
	}
	if err != nil {
		e.Error = err.Error()
		return e
	}
	if e.Empty = len(elements) == 0; e.Empty {
		return e
	}
	declared := make([]bool, len(elements))
	for i, element := range elements {
		if _, _, declared[i] = follow(element, f.lastApplied); declared[i] {
			e.LastApplied = "present"
		}
	}
	exact := false
	for _, entry := range f.object.Maps("metadata", "managedFields") {
		o := FieldOwner{Manager: entry.Text("manager"), Operation: entry.Text("operation"), Subresource: entry.Text("subresource")}
		ours := f.owner.Kind != "" && guard.KindOfManager(o.Manager) == f.owner.Kind && o.Subresource == ""
		covers := false
		for i, element := range elements {
			hold := holdOn(element, entry.Map("fieldsV1"))
			covers, o.Approximate = covers || hold != noHold, o.Approximate || hold != exactHold
			declared[i] = declared[i] || ours && hold != noHold
		}
		if covers {
			o.Tool = toolOf(o.Manager)
			e.OwnedBy, e.OwnedByGitOps, exact = append(e.OwnedBy, o), e.OwnedByGitOps || ours, exact || ours && !o.Approximate
		}
	}
	e.Approximate = e.OwnedByGitOps && !exact
	e.Partial = slices.Contains(declared, true) && slices.Contains(declared, false)
	e.Ignored, e.IgnoredBy = f.ignored(elements)
	return e
}

func toolOf(manager string) string {
	tools := map[string]string{"Argo CD": "argocd", "Flux": "fluxcd", "Helm": "helm"}
	if kind := guard.KindOfManager(manager); slices.Contains(ownerKinds, kind) {
		return tools[kind.Tool()]
	}
	return ""
}

// expand replaces each wildcard with the live entries: by name where one has it, else by index.
func (f *fields) expand(pattern manifest.Pattern) (elements []manifest.Pattern, err error) {
	at := slices.IndexFunc(pattern, func(s manifest.Selector) bool { return s.Kind == manifest.Every })
	if at < 0 {
		return []manifest.Pattern{pattern}, nil
	}
	_, value, _ := follow(pattern[:at], f.object)
	entries, _ := value.([]any)
	for i, entry := range entries {
		if f.expansions++; f.expansions > maxExpansions {
			return nil, fmt.Errorf("the wildcards of this request match more than %d entries", maxExpansions)
		}
		one := slices.Clone(pattern)
		one[at] = manifest.Selector{Kind: manifest.ByIndex, Index: i}
		if item, _ := entry.(map[string]any); manifest.Object(item).Text("name") != "" {
			one[at] = manifest.Selector{Kind: manifest.ByValue, Key: "name", Value: manifest.Object(item).Text("name")}
		}
		more, err := f.expand(one)
		if err != nil {
			return nil, err
		}
		elements = append(elements, more...)
	}
	return elements, nil
}

// follow resolves a pattern without wildcards. The path ends before a picked entry that is not there.
func follow(pattern manifest.Pattern, object manifest.Object) (path manifest.Path, value any, found bool) {
	value, found = map[string]any(object), true
	for _, s := range pattern {
		list, _ := value.([]any)
		switch s.Kind {
		case manifest.ByKey:
			path = path.Key(s.Key)
		case manifest.ByIndex:
			path = path.Index(s.Index)
		default:
			i := slices.IndexFunc(list, func(entry any) bool { return s.Picks(0, entry) })
			if i < 0 {
				return path, nil, false
			}
			path = path.Index(i)
		}
		value, found = path[len(path)-1:].In(value)
	}
	return path, value, found
}

// hold says how an entry of managedFields covers a field.
type hold int

const (
	noHold hold = iota
	// looseHold is on a value around the field that is replaced whole, or only on fields below it.
	looseHold
	exactHold
)

func holdOn(pattern manifest.Pattern, node manifest.Object) hold {
	if len(pattern) == 0 {
		if len(node) == 0 || node["."] != nil {
			return exactHold
		}
		return looseHold
	}
	best := noHold
	for name := range node {
		var keys map[string]any
		text, isEntry := strings.CutPrefix(name, "k:")
		s := pattern[0]
		switch {
		case s.Kind == manifest.ByKey && name == "f:"+s.Key:
		case s.Kind == manifest.ByValue && isEntry && json.Unmarshal([]byte(text), &keys) == nil && s.Picks(0, keys):
		default:
			continue
		}
		if child := node.Map(name); len(child) == 0 && len(pattern) > 1 {
			best = max(best, looseHold)
		} else {
			best = max(best, holdOn(pattern[1:], child))
		}
	}
	return best
}

// ignored says whether a rule of the owner covers the elements of a path, and which.
func (f *fields) ignored(elements []manifest.Pattern) (how, by string) {
	if f.policy == nil {
		return "", ""
	}
	if f.policy.ObjectReconcile != "" {
		return "effective", f.policy.optOut
	}
	var pointers []string
	whole, unsure := "effective", false
	switch spec := f.owner.Object.Map("spec"); f.owner.Kind {
	case guard.Application:
		if by = "spec.ignoreDifferences"; !f.policy.RespectIgnoreDifferences {
			whole = "comparison-only"
		}
		pointers, unsure = argoIgnored(spec.Maps("ignoreDifferences"), f.object.ID())
	case guard.HelmRelease:
		by, pointers = "spec.driftDetection.ignore", fluxIgnored(spec.Maps("driftDetection", "ignore"), f.object)
	default:
		by, whole, pointers = "spec.ignore", "unevaluated", fluxIgnored(spec.Maps("ignore"), f.object)
	}
	covered := 0
	for _, element := range elements {
		if path, _, _ := follow(element, f.object); guard.PointersCover(pointers, path) {
			covered++
		}
	}
	switch {
	case covered == len(elements):
		return whole, by
	case covered > 0 || unsure:
		return "unevaluated", by
	}
	return "", ""
}

// argoIgnored gives the pointers of the rules that match. The request names no
// new value, so a jq expression or a rule for the writer's manager leaves it unsure.
func argoIgnored(rules []manifest.Object, id manifest.ID) (pointers []string, unsure bool) {
	for _, rule := range rules {
		if slices.Contains([]string{"*", id.Group}, rule.Text("group")) && slices.Contains([]string{"*", id.Kind}, rule.Text("kind")) &&
			cmp.Or(rule.Text("name"), id.Name) == id.Name && cmp.Or(rule.Text("namespace"), id.Namespace) == id.Namespace {
			pointers = append(pointers, rule.Texts("jsonPointers")...)
			unsure = unsure || len(rule.Texts("jqPathExpressions")) > 0 || slices.Contains(rule.Texts("managedFieldsManagers"), defaultManager)
		}
	}
	return pointers, unsure
}

// fluxIgnored passes over rules with a selector: Flux matches those against the source, which is not read here.
func fluxIgnored(rules []manifest.Object, object manifest.Object) []string {
	return guard.FluxIgnored(slices.DeleteFunc(slices.Clone(rules), func(rule manifest.Object) bool {
		return rule.Text("target", "labelSelector")+rule.Text("target", "annotationSelector") != ""
	}), object)
}
