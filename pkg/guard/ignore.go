package guard

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keelson/keelson/pkg/manifest"
)

// pointer is a decoded JSON pointer, or a path that a jq expression picked.
type pointer []string

func parsePointers(texts []string) []pointer {
	var pointers []pointer
	for _, text := range texts {
		if rest, ok := strings.CutPrefix(text, "/"); ok {
			tokens := strings.Split(rest, "/")
			for i, token := range tokens {
				tokens[i] = strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
			}
			pointers = append(pointers, tokens)
		}
	}
	return pointers
}

func pointerTo(at manifest.Path) pointer {
	tokens := make(pointer, len(at))
	for i, s := range at {
		tokens[i] = s.Key
		if s.InList {
			tokens[i] = strconv.Itoa(s.Index)
		}
	}
	return tokens
}

func (p pointer) covers(other pointer) bool {
	return len(p) <= len(other) && slices.Equal(p, other[:len(p)])
}

// PointersCover reports whether one of some JSON pointers leads to a field, or to something above it.
func PointersCover(pointers []string, field manifest.Path) bool {
	return slices.ContainsFunc(parsePointers(pointers), func(p pointer) bool { return p.covers(pointerTo(field)) })
}

// covering returns the length of the shortest pointer that covers a field, or 0.
// Pointers go by index, so they hold only for an entry that has not moved; the
// removal of an entry moves those behind it.
func (t *trial) covering(pointers []pointer, f field) int {
	before, after := pointerTo(f.path.at(t.Before)), pointerTo(f.path.at(t.After))
	shortest := 0
	for _, p := range pointers {
		covered := p.covers(after) && (!f.had || p.covers(before))
		if f.described {
			covered = p.covers(before)
		}
		if covered && (shortest == 0 || len(p) < shortest) {
			shortest = len(p)
		}
	}
	return shortest
}

// jqTimeout is what Argo CD allows one expression.
const jqTimeout = time.Second

// jqPointers lists what del(expression) would remove from an object. As in
// Argo CD, an expression that fails removes nothing.
func jqPointers(expressions []string, object manifest.Object) []pointer {
	var pointers []pointer
	for _, expression := range expressions {
		query, err := gojq.Parse("[path(" + expression + ")]")
		if err != nil {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), jqTimeout)
		result, _ := query.RunWithContext(ctx, jqValue(map[string]any(object))).Next()
		cancel()
		paths, _ := result.([]any)
		for _, found := range paths {
			steps, _ := found.([]any)
			var p pointer
			for _, s := range steps {
				token, _ := s.(string)
				if index, ok := s.(int); ok {
					token = strconv.Itoa(index)
				}
				p = append(p, token)
			}
			pointers = append(pointers, p)
		}
	}
	return pointers
}

// jqValue copies data into the types that gojq takes.
func jqValue(value any) any {
	switch value := value.(type) {
	case int64:
		return int(value)
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = jqValue(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(value))
		for key, item := range value {
			out[key] = jqValue(item)
		}
		return out
	default:
		return value
	}
}

// argoRules are the ignore rules of Argo CD that match one object.
type argoRules struct {
	pointers []pointer
	// before and after are what the jq expressions pick on each side of the write.
	before, after []pointer
	managers      []string
}

func (t *trial) argoRules(rules []manifest.Object) argoRules {
	var r argoRules
	for _, rule := range rules {
		r.pointers = append(r.pointers, parsePointers(rule.Texts("jsonPointers"))...)
		r.before = append(r.before, jqPointers(rule.Texts("jqPathExpressions"), t.Before)...)
		r.after = append(r.after, jqPointers(rule.Texts("jqPathExpressions"), t.After)...)
		r.managers = append(r.managers, rule.Texts("managedFieldsManagers")...)
	}
	return r
}

// byPath reports whether a pointer or a jq expression covers the field.
func (r argoRules) byPath(t *trial, f field) bool {
	picks := func(pointers []pointer, object manifest.Object) bool {
		at := pointerTo(f.path.at(object))
		return slices.ContainsFunc(pointers, func(p pointer) bool { return p.covers(at) })
	}
	return t.covering(r.pointers, f) > 0 || (!f.had || picks(r.before, t.Before)) && (!f.has || picks(r.after, t.After))
}

// FluxIgnored lists the paths of the Flux ignore rules whose target matches an object.
func FluxIgnored(rules []manifest.Object, object manifest.Object) (paths []string) {
	group, version := manifest.SplitAPIVersion(object.APIVersion())
	for _, rule := range rules {
		target := rule.Map("target")
		if matchesRegexp(target.Text("group"), group) && matchesRegexp(target.Text("version"), version) &&
			matchesRegexp(target.Text("kind"), object.Kind()) && matchesRegexp(target.Text("name"), object.Name()) &&
			matchesRegexp(target.Text("namespace"), object.Namespace()) &&
			matchesSelector(target.Text("labelSelector"), object.Map("metadata", "labels")) &&
			matchesSelector(target.Text("annotationSelector"), object.Map("metadata", "annotations")) {
			paths = append(paths, rule.Texts("paths")...)
		}
	}
	return paths
}

func matchesRegexp(pattern, text string) bool {
	if pattern == "" || pattern == text {
		return true
	}
	matched, err := regexp.MatchString("^(?:"+pattern+")$", text)
	return err == nil && matched
}

func matchesSelector(selector string, values manifest.Object) bool {
	parsed, err := labels.Parse(selector)
	return err == nil && parsed.Matches(labelSet(values))
}

func labelSet(values manifest.Object) labels.Set {
	set := labels.Set{}
	for key := range values {
		set[key] = values.Text(key)
	}
	return set
}

// matchesGlob matches as Argo CD does: a star also crosses slashes and dots.
func matchesGlob(pattern, text string) bool {
	if !strings.ContainsAny(pattern, "*?[{") {
		return pattern == text
	}
	toRegexp := strings.NewReplacer(`\*`, ".*", `\?`, ".", `\[!`, "[^", `\[`, "[", `\]`, "]", `\{`, "(?:", `\}`, ")", ",", "|")
	return matchesRegexp(toRegexp.Replace(regexp.QuoteMeta(pattern)), text)
}

func matchesAnyGlob(patterns []string, texts ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return matchesGlob(pattern, text) })
	})
}

// existsIn reports whether the pointer leads to something in data.
func (p pointer) existsIn(data any) bool {
	for _, token := range p {
		index, err := strconv.Atoi(token)
		_, isList := data.([]any)
		data, _ = manifest.Path{{Key: token, Index: index, InList: isList && err == nil}}.In(data)
	}
	return data != nil
}
