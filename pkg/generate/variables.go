package generate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

// use is the first field of a kustomization that needs a variable and gives it no default.
type use struct {
	name  string
	in    Manifest
	field manifest.Path
}

// flagged reports whether an object has one of Flux's switches, as a label or an annotation.
func flagged(o manifest.Object, key, value string) bool {
	return strings.EqualFold(o.Annotation(key), value) || strings.EqualFold(o.Label(key), value)
}

func appendUses(uses []use, m Manifest) []use {
	if flagged(m.Object, substituteKey, "disabled") {
		return uses
	}
	eachText(map[string]any(m.Object), nil, func(text string, field manifest.Path) {
		if !strings.Contains(text, "${") {
			return
		}
		tree, err := parse.Parse(text)
		if err != nil {
			return // rendering reports it
		}
		for _, name := range required(tree.Root) {
			if !slices.ContainsFunc(uses, func(u use) bool { return u.name == name }) {
				uses = append(uses, use{name, m, field})
			}
		}
	})
	return uses
}

// eachText visits keys and strings in the order that Flux writes them.
func eachText(value any, field manifest.Path, visit func(string, manifest.Path)) {
	switch value := value.(type) {
	case string:
		visit(value, field)
	case []any:
		for i, item := range value {
			eachText(item, field.Index(i), visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			below := field.Key(key)
			visit(key, below)
			eachText(value[key], below, visit)
		}
	}
}

// required lists the variables that Flux's strict substitution fails without.
func required(nodes ...parse.Node) []string {
	var names []string
	for _, node := range nodes {
		switch node := node.(type) {
		case *parse.ListNode:
			names = append(names, required(node.Nodes...)...)
		case *parse.FuncNode:
			if !strings.ContainsAny(node.Name, "-+=?") {
				names = append(names, node.Param)
			}
			names = append(names, required(node.Args...)...)
		}
	}
	return names
}

// checkValues reports the variables that the manifests need and nothing can supply.
func (p *part) checkValues() {
	if len(p.Settings.SubstituteFrom) > 0 {
		return
	}
	for _, u := range p.survey.uses {
		if _, set := p.values[u.name]; set {
			continue
		}
		declared := p.Kustomization.Variable(u.name)
		var problem, hint string
		switch {
		case declared != nil:
			problem = "has no value"
			hint = fmt.Sprintf("set it under values in %s, or give it a default at %s", p.result.Deployment.Cluster.File, declared.Position())
		case len(p.values) == 0:
			continue // with no variables Flux substitutes nothing, and the text stays
		default:
			problem = "is not declared"
			hint = project.Suggest(u.name, slices.Collect(maps.Keys(p.values)),
				fmt.Sprintf("add it to the substitutions at %s, or write $${%s} to keep the text", p.Kustomization.Position(), u.name))
		}
		p.result.add(u.in.report(finding.Error, MissingValue, u.field, hint, fmt.Sprintf("${%s} %s", u.name, problem)))
	}
}

// expand substitutes in one short field, such as a name. A field that needs a
// value from outside the project stays as it is, so it still equals its like.
func (p *part) expand(text string) (expanded string) {
	if !strings.Contains(text, "$") || len(p.values) == 0 {
		return text
	}
	if text == "${namespace}" {
		if value, set := p.values["namespace"].(string); set {
			return value
		}
	}
	// envsubst panics on some substring offsets. Rendering reports those.
	defer func() {
		if recover() != nil {
			expanded = text
		}
	}()
	expanded, err := envsubst.Eval(text, func(name string) (string, bool) {
		value, set := p.values[name].(string)
		return value, set
	})
	if err != nil {
		return text
	}
	return strings.Trim(expanded, `"'`)
}
