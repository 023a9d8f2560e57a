package generate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/project"
)

// checkValues reports the variables that the manifests need and nothing can supply.
func (p *part) checkValues() {
	if len(p.Settings.SubstituteFrom) > 0 {
		return
	}
	for _, m := range p.survey.Objects {
		for name := range m.Needs {
			if _, set := p.values[name]; !set {
				p.reportMissing(m, name)
			}
		}
	}
}

func (p *part) reportMissing(m Manifest, name string) {
	var problem, hint string
	switch declared := p.Kustomization.Variable(name); {
	case declared != nil:
		problem = "has no value"
		hint = fmt.Sprintf("set it under values in %s, or give it a default at %s", p.result.Deployment.Cluster.File, declared.Position())
	case len(p.values) == 0:
		return // with no variables Flux substitutes nothing, and the text stays
	default:
		problem = "is not declared"
		hint = project.Suggest(name, slices.Collect(maps.Keys(p.values)),
			fmt.Sprintf("add it to the substitutions at %s, or write $${%s} to keep the text", p.Kustomization.Position(), name))
	}
	r := m.remark(finding.Error, MissingValue, m.Needs[name], hint, fmt.Sprintf("${%s} %s", name, problem))
	r.part = "${" + name
	p.report(r)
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
