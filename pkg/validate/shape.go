package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/internal/apiserver"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// shapeCheck is the first stage of a server-side apply: field names, types and
// list keys. A null passes it, except as an item of a keyed list.
type shapeCheck struct {
	validator *Validator
	rules     *rules
	object    manifest.Object
	// created is set for a plain create, which does not look at list keys.
	created bool

	path     manifest.Path
	problems Problems
}

func (v *Validator) checkShape(r *rules, object manifest.Object, created bool) Problems {
	c := shapeCheck{validator: v, rules: r, object: object, created: created, path: make(manifest.Path, 0, 16)}
	c.value(r.shape, map[string]any(object))
	return c.problems
}

func (c *shapeCheck) add(code finding.Code, message, hint string) {
	c.problems = append(c.problems, refusal(code, slices.Clone(c.path), message, hint))
}

func (c *shapeCheck) value(shape *schema.Shape, value any) {
	got := typeOf(value)
	switch {
	case value == nil || shape.Type == schema.Any || len(c.problems) >= apiserver.MaxErrors:
	case !fits(got, shape.Type):
		c.wrongType(shape, value)
	case got == schema.Map:
		for key, child := range value.(map[string]any) {
			c.path = append(c.path, manifest.Step{Key: key})
			if field := shape.Field(key); field != nil {
				c.value(field, child)
			} else if len(c.problems) < apiserver.MaxErrors {
				c.unknownField(shape, key)
			}
			c.path = c.path[:len(c.path)-1]
		}
	case got == schema.List:
		c.list(shape, value.([]any))
	}
}

func typeOf(value any) schema.Type {
	switch value.(type) {
	case string:
		return schema.String
	case map[string]any:
		return schema.Map
	case []any:
		return schema.List
	case int64:
		return schema.Integer
	case float64:
		return schema.Number
	case bool:
		return schema.Boolean
	}
	return schema.Any
}

func fits(got, want schema.Type) bool {
	return got == want || want == schema.Number && got == schema.Integer ||
		want == schema.Scalar && (got == schema.String || got == schema.Integer || got == schema.Number)
}

func noun(t schema.Type) string {
	switch t {
	case schema.Map:
		return "a mapping"
	case schema.List:
		return "a list"
	case schema.Integer:
		return "an integer"
	case schema.Scalar:
		return "a string or a number"
	default:
		return "a " + string(t)
	}
}

func (c *shapeCheck) wrongType(shape *schema.Shape, value any) {
	got, hint := typeOf(value), ""
	text, _ := value.(string)
	_, notNumber := strconv.ParseFloat(text, 64)
	switch {
	case shape.Type == schema.String && got == schema.Boolean:
		hint = "put it in quotes: unquoted, yes, no, on, off, y and n are booleans too"
	case shape.Type == schema.String && fits(got, schema.Number):
		hint = "put it in quotes"
	case fits(shape.Type, schema.Number) && notNumber == nil, shape.Type == schema.Boolean && (text == "true" || text == "false"):
		hint = "remove the quotes"
	case shape.Type == schema.List && fits(got, shape.Elem.Type):
		hint = `start each item with "- "`
	}
	is := noun(got)
	if shown := showAt(c.object, c.path); shown != "" {
		is = "the " + strings.Fields(is)[1] + shown
	}
	c.add(WrongType, fmt.Sprintf("%s must be %s, not %s", subject(c.path), noun(shape.Type), is), hint)
}

func (c *shapeCheck) unknownField(parent *schema.Shape, key string) {
	problem := refusal(UnknownField, slices.Clone(c.path), "unknown field"+show(key), "")
	misspelt := didYouMean(key, slices.Sorted(maps.Keys(parent.Fields)))
	problem.Hint = cmp.Or(c.laterMinor(), misspelt, c.misplaced(parent, key))
	switch {
	case key == "sops" && len(c.path) == 1:
		problem.Hint = "the object is encrypted with SOPS: decrypt it first"
	case c.validator.applier == HelmClientSide: // Helm does not ask for strict validation
		problem.Message += ": the server drops it silently"
		problem.Severity = finding.Warning
	case parent.Prunes && !c.created:
		problem.Message += ": the server drops it silently"
		if c.validator.applier == Kubectl {
			problem.Severity = finding.Warning
		}
	case c.normalised():
		problem.Message += ": Flux drops it silently"
	}
	c.problems = append(c.problems, problem)
}

// normalised reports whether Flux passes the object through its Go type.
func (c *shapeCheck) normalised() bool {
	switch c.object.Kind() {
	case "Role", "ClusterRole", "CustomResourceDefinition", "APIService":
		return false
	}
	return c.validator.applier == Flux && c.rules.crd == nil
}

// laterMinor is the hint for a field that a later Kubernetes has.
func (c *shapeCheck) laterMinor() string {
	for _, minor := range schema.Minors() {
		if minor <= c.validator.minor || c.rules.crd != nil {
			continue
		}
		if builtin := minor.Builtin(c.object.APIVersion(), c.object.Kind()); builtin != nil && shapeAt(builtin.Shape(), c.path) != nil {
			return c.validator.needs(minor)
		}
	}
	return ""
}

// misplaced is the hint for a field that is indented too much or too little.
func (c *shapeCheck) misplaced(parent *schema.Shape, key string) string {
	for depth := len(c.path) - 2; depth >= max(0, len(c.path)-4); depth-- {
		if above := c.path[:depth]; shapeAt(c.rules.shape, above).Fields[key] != nil {
			return "it belongs at " + above.Key(key).String()
		}
	}
	written, _ := c.path[:len(c.path)-1].In(c.object)
	for _, name := range slices.Sorted(maps.Keys(parent.Fields)) {
		if _, isWritten := written.(map[string]any)[name]; !isWritten {
			continue
		}
		below := c.path[:len(c.path)-1].Key(name)
		child := parent.Fields[name]
		if child != nil && child.Type == schema.List {
			below, child = below.Index(0), child.Elem
		}
		if child != nil && child.Fields[key] != nil {
			return "it belongs at " + below.Key(key).String()
		}
	}
	return ""
}

func shapeAt(shape *schema.Shape, path manifest.Path) *schema.Shape {
	for _, step := range path {
		if shape = shape.Field(step.Key); shape == nil {
			return nil
		}
	}
	return shape
}

func (c *shapeCheck) list(shape *schema.Shape, items []any) {
	keyed := (shape.Set || len(shape.Keys) > 0) && !c.created
	var first map[itemKey]int
	if keyed && len(items) > 1 {
		first = make(map[itemKey]int, len(items))
	}
	for i, item := range items {
		c.path = append(c.path, manifest.Step{Index: i, InList: true})
		c.value(shape.Elem, item)
		if keyed && len(c.problems) < apiserver.MaxErrors {
			c.keyedItem(shape, item, first)
		}
		c.path = c.path[:len(c.path)-1]
	}
}

func (c *shapeCheck) keyedItem(list *schema.Shape, item any, first map[itemKey]int) {
	if item == nil && c.normalised() {
		item = map[string]any{}
	}
	key, ok := keyOf(list, item)
	switch earlier, repeated := first[key]; {
	case item == nil:
		c.add(WrongType, subject(c.path)+" must not be null", `remove the empty "-"`)
	case !fits(typeOf(item), list.Elem.Type) && list.Elem.Type != schema.Any:
	case !ok:
		c.problems = append(c.problems, refusal(MissingField, c.path.Key(list.Keys[0]), list.Keys[0]+" is required", ""))
	case repeated:
		path, what := slices.Clone(c.path), "value"
		if !list.Set {
			path, what = path.Key(list.Keys[0]), strings.Join(list.Keys, " and ")
		}
		c.problems = append(c.problems, refusal(DuplicateItem, path,
			fmt.Sprintf("%s has the same %s as %s", subject(c.path), what, subject(c.path[:len(c.path)-1].Index(earlier))), ""))
	case first != nil:
		first[key] = c.path[len(c.path)-1].Index
	}
}

// itemKey tells the items of a keyed list apart. It is always comparable.
type itemKey any

// keyOf fails for an item that has none of the keys.
func keyOf(list *schema.Shape, item any) (key itemKey, ok bool) {
	if list.Set {
		return comparableValue(item), true
	}
	fields, _ := item.(map[string]any)
	for _, name := range list.Keys {
		value, written := fields[name]
		if field := list.Elem.Fields[name]; !written && field != nil {
			value = field.Default
		}
		ok = ok || written || value != nil
		if len(list.Keys) == 1 {
			return comparableValue(value), ok
		}
		key = [2]any{key, comparableValue(value)}
	}
	return key, ok
}

func comparableValue(value any) any {
	if t := typeOf(value); t == schema.Map || t == schema.List {
		return manifest.Sum(value)
	}
	return value
}
