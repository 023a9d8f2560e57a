package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// status says what is known of a variable.
type status int64

const (
	unset status = iota
	set
	// unknown is set, or may be, to a value that Git does not show.
	unknown
	// perhaps is unset unless an optional object, which Git lacks, sets it.
	perhaps
)

// variable is the value that one name has for one Kustomization.
type variable struct {
	status status
	value  string
	// secret says that a Secret has shaped the value, and varied is what another one would have given.
	secret bool
	varied string
	// from is the index of the source that decided it.
	from int
}

// newVariable takes the line breaks out of a value, as Flux does.
func newVariable(value, varied string, secret bool, from int) variable {
	return variable{set, strings.ReplaceAll(value, "\n", ""), secret, strings.ReplaceAll(varied, "\n", ""), from}
}

// variableSource is an entry of substituteFrom, or spec.postBuild.substitute.
type variableSource struct {
	// object holds the values in the mappings at sections, weakest first. It is nil if Git lacks it.
	object   *Object
	sections []manifest.Path
	id       manifest.ID
	optional bool
}

// variables is all that a Kustomization substitutes from, weakest first.
type variables struct {
	sources []variableSource
	// supplied stands in for what Git lacks or holds encrypted.
	supplied map[string]string
	// active says that substitution runs. Without any variable it does not, not even for defaults.
	active bool
}

var postBuild = manifest.Keys("spec", "postBuild")

// variableSources lists an owner's sources, of which its own spec is the last. get finds an object, or gives nil.
func variableSources(owner *Owner, get func(manifest.ID) *Object) (sources []variableSource) {
	for _, ref := range owner.Spec().Maps("postBuild", "substituteFrom") {
		s := variableSource{id: manifest.ID{Kind: ref.Text("kind"), Namespace: owner.Ref.Namespace, Name: ref.Text("name")}, optional: ref.Bool("optional")}
		s.object, s.sections = get(s.id), []manifest.Path{manifest.Keys("data")}
		if s.id.Kind == "Secret" {
			s.sections = append(s.sections, manifest.Keys("stringData"))
		}
		sources = append(sources, s)
	}
	return append(sources, variableSource{object: owner.Object, sections: []manifest.Path{postBuild.Key("substitute")}})
}

func variablesOf(view *View, owner *Owner) variables {
	v := variables{sources: variableSources(owner, view.Get), active: owner.Spec().Text("postBuild", "substituteStrategy") == "Always"}
	v.supplied = view.supplied(v.sources)
	for _, s := range v.sources {
		v.active = v.active || s.object == nil && (!s.optional || len(v.supplied) > 0) || s.object != nil && s.object.IsUnknown(manifest.Keys("data"))
		for _, section := range s.sections {
			v.active = v.active || len(s.values(section)) > 0
		}
	}
	return v
}

func (s variableSource) values(section manifest.Path) map[string]any {
	if s.object == nil {
		return nil
	}
	value, _ := section.In(s.object.Data)
	values, _ := value.(map[string]any)
	return values
}

// find gives the field that sets a name, and its value.
func (s variableSource) find(name string) (manifest.Path, string, bool) {
	for _, section := range slices.Backward(s.sections) {
		value, ok := s.values(section)[name]
		if !ok {
			continue
		}
		text, isText := value.(string)
		if !isText && value != nil {
			text = fmt.Sprint(value) // the server refuses this, and validation says so
		}
		if s.id.Kind == "Secret" && section[0].Key == "data" {
			text = decodeBase64(text)
		}
		return section.Key(name), text, true
	}
	return nil, "", false
}

// maySupplySecret reports whether a value that is given from outside may stand for one of this source's secrets.
func (s variableSource) maySupplySecret(name string) bool {
	_, _, found := s.find(name)
	return s.id.Kind == "Secret" && (s.object == nil || found || s.object.IsUnknown(manifest.Keys("data", name)))
}

func (v variables) lookup(name string) variable {
	var result variable
	supplied, isSupplied := v.supplied[name]
	for i, s := range slices.Backward(v.sources) {
		field, value, found := s.find(name)
		// A copy of what Git lacks may have any name.
		hidden := s.object == nil || found && s.object.IsUnknown(field) || !found && s.object.IsUnknown(manifest.Keys("data", name))
		switch {
		case hidden && isSupplied:
			secret := value == Masked || slices.ContainsFunc(v.sources, func(s variableSource) bool { return s.maySupplySecret(name) })
			return newVariable(supplied, taint.VaryText(supplied), secret, i)
		case hidden && found:
			return variable{status: unknown, from: i}
		case found && s.id.Kind == "Secret":
			return newVariable(value, taint.VaryText(value), true, i)
		case found && s.object.IsSensitive(field):
			return newVariable(value, s.object.VariedText(field), true, i)
		case found:
			return newVariable(value, "", false, i)
		case hidden && (!s.optional || s.object != nil):
			result = variable{status: unknown, from: i}
		case hidden && result.status == unset:
			result = variable{status: perhaps, from: i}
		}
	}
	return result
}

// setAt says where a variable got its value.
func (v variables) setAt(name string) manifest.Position {
	if found := v.lookup(name); found.status == set {
		s := v.sources[found.from]
		if field, _, ok := s.find(name); ok {
			site := s.object.Locate(field)
			return cmp.Or(site.SetAt, site.Position)
		}
	}
	return manifest.Position{}
}

func (v variables) names() []string {
	var names []string
	for _, s := range v.sources {
		for _, section := range s.sections {
			names = slices.AppendSeq(names, maps.Keys(s.values(section)))
		}
	}
	return names
}

// checkNames fails the owner for each key that cannot be a variable, used or not.
func (v variables) checkNames(owner *Owner) {
	for _, s := range v.sources {
		for _, section := range s.sections {
			for name := range s.values(section) {
				if !isVariableName(name) {
					f := s.object.Finding(finding.Error, InvalidVariable, section.Key(name),
						fmt.Sprintf("%q cannot be a variable's name, and Flux fails every Kustomization that substitutes from it", name))
					f.Position, f.Hint = cmp.Or(s.object.Locate(section.Key(name)).Key, f.Position), "use only letters, digits and _, and no digit first"
					owner.Fail(f)
				}
			}
		}
	}
}

func isVariableName(name string) bool {
	for i, c := range name {
		if c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}
