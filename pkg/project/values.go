package project

import (
	"iter"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
)

// namespaceValue is the value that the opt-in dialect always sets.
const namespaceValue = "namespace"

// Variable is a name that a kustomization declares, in its substitutions or its template's versions.
type Variable struct {
	// Place is the declaration that gives the default, or else the first.
	Place
	Name    string
	Default *string
	secret  bool
}

// declare lists each name once. A later default wins, so a substitution's wins over a version's.
func declare(versions []Version, substitutions []Substitution) []Variable {
	var variables []Variable
	index := map[string]int{}
	add := func(v Variable) {
		if i, repeated := index[v.Name]; !repeated {
			index[v.Name], variables = len(variables), append(variables, v)
		} else if v.Default != nil {
			variables[i] = v
		}
	}
	for _, v := range versions {
		add(Variable{v.Place, v.Name, v.Default, false})
	}
	for _, s := range substitutions {
		add(Variable{s.Place, s.Name, s.Default, s.Secret != nil || s.fromProvider()})
	}
	return variables
}

// Variables returns the names that the kustomization declares. Callers must not change them.
func (k *Kustomization) Variables() []Variable { return k.variables }

// Variable returns the declaration of a name, or nil.
func (k *Kustomization) Variable(name string) *Variable {
	if i := slices.IndexFunc(k.variables, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return &k.variables[i]
	}
	return nil
}

func (d *Deployment) reserves(name string) bool {
	return name == namespaceValue && d.Project.Dialect == OptIn
}

// Values gives each declared name that has a value: the entry's, else the
// cluster's, else the default. In the opt-in dialect, namespace is the unit's namespace.
func (u *Unit) Values() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, v := range u.Kustomization.variables {
			value, set := u.Entry.Values[v.Name]
			if !set {
				value, set = u.deployment.Cluster.Spec.Values[v.Name]
			}
			if !set && v.Default != nil {
				value, set = *v.Default, true
			}
			if set && !u.deployment.reserves(v.Name) && !yield(v.Name, value) {
				return
			}
		}
		if u.deployment.reserves(namespaceValue) {
			yield(namespaceValue, u.Namespace)
		}
	}
}

// ValueAt returns the place that gives a name its value.
func (u *Unit) ValueAt(name string) Place {
	if u.deployment.reserves(name) {
		return u.NamespaceAt()
	}
	declared := u.Kustomization.At("substitutions")
	if v := u.Kustomization.Variable(name); v != nil {
		declared = v.At("default")
	}
	return firstWritten(u.Entry.At("values", name), u.deployment.Cluster.Spec.At("values", name), declared)
}

func (d *Deployment) checkClusterValues() {
	var templates []*Template
	for _, u := range d.Units {
		templates = append(templates, u.Template)
	}
	templates = slices.Compact(templates)
	for name := range d.Cluster.Spec.Values {
		d.checkValue(d.Cluster.Spec.Place, name, "any template of this cluster", templates...)
	}
}

// checkValue warns of a value, under the values of owner, that is dropped or should not be in Git.
func (d *Deployment) checkValue(owner Place, name, scope string, templates ...*Template) {
	warn := func(code finding.Code, hint, format string, args ...any) {
		d.add(owner.At("values", name).Report(finding.Warning, code, hint, format, args...))
	}
	if d.reserves(name) {
		warn(UnusedValue, "set namespace on the entry itself, beside its name", "the value namespace is ignored: it is always the kustomization's namespace")
		return
	}
	for v := range variablesOf(templates) {
		if v.Name == name {
			if v.secret {
				warn(SecretInClear, "keep it in a Secret, and name that under substitute_from", "%s is declared as a secret, but its value is written to the output in clear", name)
			}
			return
		}
	}
	if !d.Project.partial {
		var declared []string
		for v := range variablesOf(templates) {
			declared = append(declared, v.Name)
		}
		warn(UnusedValue, Suggest(name, declared, "declare it under substitutions, or remove it"), "the value %s is dropped: it is not declared by %s", name, scope)
	}
}

func variablesOf(templates []*Template) iter.Seq[*Variable] {
	return func(yield func(*Variable) bool) {
		for _, t := range templates {
			for _, k := range t.Spec.Kustomizations {
				for i := range k.variables {
					if !yield(&k.variables[i]) {
						return
					}
				}
			}
		}
	}
}
