package project

import (
	"path"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// Template is the content of a template.yaml.
type Template struct {
	Place
	APIVersion string       `key:"apiVersion,required" enum:"kustodian.io/v1"`
	Kind       string       `key:"kind,required" enum:"Template"`
	Metadata   Metadata     `key:"metadata,required"`
	Spec       TemplateSpec `key:"spec,required"`
	// Dir is the template's folder, from the top of the project.
	Dir string
}

// TemplateSpec is what a template deploys and needs.
type TemplateSpec struct {
	Kustomizations []*Kustomization `key:"kustomizations,required" doc:"Each becomes one Flux Kustomization."`
	Versions       []Version        `key:"versions,optin" doc:"Values that every kustomization of the template takes."`
	Requirements   []Requirement    `key:"requirements" doc:"Nodes that a cluster must have to deploy the template."`
}

// Kustomization is one folder of manifests in a template.
type Kustomization struct {
	Place
	Name             string            `key:"name,required" doc:"The Flux Kustomization is called <instance>-<name>."`
	Path             string            `key:"path,required" doc:"The folder of manifests, relative to the template's folder."`
	Enabled          *bool             `key:"enabled" doc:"Whether it is deployed unless a cluster says otherwise. Default: true."`
	Namespace        Namespace         `key:"namespace"`
	DependsOn        []Dependency      `key:"depends_on" doc:"What must be ready first: a kustomization of this template, instance/kustomization, or a raw Flux name."`
	Substitutions    []Substitution    `key:"substitutions" doc:"The values that the manifests take as ${name}."`
	HealthChecks     []HealthCheck     `key:"health_checks" doc:"Objects to wait for. Flux uses them only with wait: false."`
	HealthCheckExprs []HealthCheckExpr `key:"health_check_exprs" doc:"CEL expressions that say when a custom kind is ready."`
	Preservation     Preservation      `key:"preservation" doc:"What stays in the cluster when the kustomization goes."`
	Settings
	Auth Any `key:"auth,optin" ignored:"run plugins"`

	// Dir is the folder of manifests, from the top of the project.
	Dir       string
	variables []Variable
}

// Namespace is where a kustomization's objects go.
type Namespace struct {
	Default string `key:"default,required" format:"namespace" doc:"The namespace, unless the cluster's entry sets one."`
	Create  *bool  `key:"create" doc:"Generate the Namespace if no template declares it. Default: true for opt-out, false for opt-in."`
}

// HealthCheck names an object that Flux waits for.
type HealthCheck struct {
	Place
	Kind       string `key:"kind,required"`
	Name       string `key:"name,required"`
	Namespace  string `key:"namespace" doc:"Default: the kustomization's namespace."`
	APIVersion string `key:"api_version" doc:"Default: that of the kind."`
}

// HealthCheckExpr says in CEL when objects of a kind are ready.
type HealthCheckExpr struct {
	Place      `json:"-"`
	APIVersion string `key:"api_version,required" json:"apiVersion"`
	Kind       string `key:"kind,required" json:"kind"`
	Current    string `key:"current,required" json:"current" doc:"True when the object is ready."`
	InProgress string `key:"in_progress" json:"inProgress,omitempty" doc:"True while it is still being worked on."`
	Failed     string `key:"failed" json:"failed,omitempty" doc:"True when it has failed."`
	Namespace  Any    `key:"namespace" json:"-" ignored:"pass it on, since Flux applies a health expression in every namespace"`
}

// Version is a value that all of a template's kustomizations take.
type Version struct {
	Place
	Name    string  `key:"name,required" format:"variable"`
	Default *string `key:"default"`
	UpdateHints
}

// UpdateHints tell Kustodian where to look for newer versions.
type UpdateHints struct {
	Registry          Any `key:"registry" ignored:"look up newer versions"`
	Helm              Any `key:"helm" ignored:"look up newer versions"`
	Constraint        Any `key:"constraint" ignored:"look up newer versions"`
	TagPattern        Any `key:"tag_pattern" ignored:"look up newer versions"`
	ExcludePrerelease Any `key:"exclude_prerelease" ignored:"look up newer versions"`
}

// Substitution declares a value that a kustomization takes.
type Substitution struct {
	Place
	Name         string  `key:"name,required" format:"variable"`
	Default      *string `key:"default" doc:"The value unless a cluster sets one."`
	Type         string  `key:"type" doc:"generic, version, helm or namespace. All give their value alike."`
	Secret       *Any    `key:"secret" ignored:"read secrets (use substitute_from)"`
	PreserveCase Any     `key:"preserve_case" ignored:"ever change a value's case"`
	UpdateHints
}

func plainTypes() []string { return []string{"", "generic", "version", "helm", "namespace"} }

// takesAnyKey is true for the types of secret providers and other plugins.
func (s *Substitution) takesAnyKey() bool { return !slices.Contains(plainTypes(), s.Type) }

func (s *Substitution) fromProvider() bool { return s.Type == "1password" || s.Type == "doppler" }

func (s *Substitution) check(d *decoder, doc manifest.Document) {
	if !s.takesAnyKey() {
		return
	}
	at := doc.Field("type")
	if !s.fromProvider() {
		d.signs.note(OptIn, at, "the substitution type "+s.Type)
	}
	if hint := Suggest(s.Type, plainTypes()[1:], ""); hint != "" {
		d.report(finding.Warning, UnknownKey, at, hint, "unknown substitution type %s", s.Type)
	} else {
		d.ignore(at, "the substitution type "+s.Type, "ask plugins for values (use substitute_from)")
	}
}

func (t *Template) check(d *decoder, doc manifest.Document) {
	t.Dir = path.Dir(doc.File)
	t.Spec.Kustomizations = distinct(&d.findings, "kustomization", t.Spec.Kustomizations,
		func(k *Kustomization) (string, Place) { return k.Name, k.Place })
	for _, k := range t.Spec.Kustomizations {
		k.Dir = path.Join(t.Dir, k.Path)
		k.variables = declare(t.Spec.Versions, k.Substitutions)
	}
}

func (k *Kustomization) check(d *decoder, doc manifest.Document) { d.noteDisabled(k.Enabled, doc) }

func (t *Template) kustomizationNames() []string {
	names := make([]string, len(t.Spec.Kustomizations))
	for i, k := range t.Spec.Kustomizations {
		names[i] = k.Name
	}
	return names
}

// distinct reports and drops the items whose name an earlier one has.
func distinct[T any](findings *[]finding.Finding, what string, items []T, identify func(T) (string, Place)) []T {
	first := make(map[string]Place, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		name, place := identify(item)
		other, repeated := first[name]
		if repeated {
			*findings = append(*findings, place.At("name").Report(finding.Error, DuplicateName, "rename one of them",
				"the %s %s is also at %s", what, name, other.At("name").Position()))
		} else {
			first[name] = place
		}
		return repeated
	})
}
