package generate

import (
	"cmp"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

const kustomizeGroup = "kustomize.toolkit.fluxcd.io"

// part is an enabled unit on its way to becoming a Flux Kustomization.
type part struct {
	*project.Unit
	result *Result
	spec   map[string]any
	values map[string]any
	survey *survey
}

// newPart fills in the fields that decide what the manifests are, and surveys those.
func (r *Result) newPart(u *project.Unit) *part {
	g := r.generator
	p := &part{Unit: u, result: r, spec: make(map[string]any, 14), values: map[string]any{}}
	for name, value := range u.Values() {
		p.values[name] = value
	}
	p.spec["path"] = g.fluxPath(u.Template, u.Kustomization)
	if g.project.TargetNamespace() {
		p.spec["targetNamespace"] = u.Namespace
	}
	for _, c := range u.Settings.Components {
		// Both are clean and below the top of the project, unless that has been reported.
		relative, _ := filepath.Rel(u.Kustomization.Dir, u.ComponentDir(c))
		p.append("components", filepath.ToSlash(relative))
	}
	p.append("images", dataList(u.Settings.Images)...)
	p.append("patches", dataList(u.Settings.Patches)...)
	if kinds := u.Preservation.Kinds(); len(kinds) > 0 {
		p.append("patches", g.markPatch(kinds))
	}
	p.survey = g.survey(u, p.spec)
	if p.survey.Findings != nil && g.project.HasFolders(u) {
		r.add(p.survey.Findings(p.locateInSpec)...)
	}
	p.report(p.survey.remarks...)
	return p
}

func (p *part) append(key string, items ...any) {
	if len(items) > 0 {
		p.spec[key] = append(manifest.Object(p.spec).List(key), items...)
	}
}

// kustomization finishes the spec.
func (p *part) kustomization() Object {
	p.checkValues()
	p.append("patches", p.survey.protection.patches...)
	p.append("patches", p.schedulingPatches()...)
	p.append("healthChecks", p.healthChecks()...)
	p.append("healthCheckExprs", dataList(p.Kustomization.HealthCheckExprs)...)
	for _, dep := range p.Kustomization.DependsOn {
		ref := map[string]any{"name": p.FluxName(dep)}
		if dep.Raw != nil {
			ref["namespace"] = dep.Raw.Namespace
		}
		p.append("dependsOn", ref)
	}
	s, spec := &p.Settings, p.spec
	spec["interval"], spec["timeout"], spec["prune"], spec["wait"] = s.Interval, s.Timeout, *s.Prune, *s.Wait
	spec["sourceRef"] = p.result.sourceRef()
	set(spec, "retryInterval", s.RetryInterval)
	set(spec, "serviceAccountName", s.ServiceAccountName)
	set(spec, "suspend", *s.Suspend)
	set(spec, "force", *s.Force)
	if d := s.Decryption; d != nil {
		decryption := map[string]any{"provider": cmp.Or(d.Provider, "sops")}
		set(decryption, "serviceAccountName", d.ServiceAccountName)
		setSecretRef(decryption, d.SecretRef)
		spec["decryption"] = decryption
	}
	postBuild := map[string]any{}
	if len(p.values) > 0 {
		postBuild["substitute"] = p.values
	}
	if len(s.SubstituteFrom) > 0 {
		postBuild["substituteFrom"] = dataList(s.SubstituteFrom)
	}
	if len(postBuild) > 0 {
		spec["postBuild"] = postBuild
	}
	return Object{p.result.fluxObject(kustomizeGroup+"/v1", "Kustomization", p.Name, spec), p.Unit, p.locate}
}

func (r *Result) fluxObject(apiVersion, kind, name string, spec map[string]any) manifest.Object {
	metadata := map[string]any{"name": name, "namespace": r.Deployment.Defaults.FluxNamespace}
	return manifest.Object{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": spec}
}

// set leaves out a zero value.
func set[T string | bool](fields map[string]any, key string, value T) {
	var zero T
	if value != zero {
		fields[key] = value
	}
}

func setSecretRef(fields map[string]any, name string) {
	if name != "" {
		fields["secretRef"] = map[string]any{"name": name}
	}
}

// data gives one of package project's types under the Kubernetes names in its json tags.
func data[T any](value *T) map[string]any {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(value)
	if err != nil {
		panic(err) // only for a type that JSON cannot hold
	}
	return fields
}

func dataList[T any](items []T) []any {
	var list []any
	for i := range items {
		list = append(list, data(&items[i]))
	}
	return list
}

// locate maps a field of the Kustomization to the place that caused it.
func (p *part) locate(field manifest.Path) project.Place {
	k := p.Kustomization
	if len(field) < 2 || field[0].Key != "spec" {
		return k.At("name")
	}
	key, rest := field[1].Key, field[2:]
	if key == "postBuild" && len(rest) > 0 {
		key, rest = rest[0].Key, rest[1:]
	}
	switch {
	case key == "substitute" && len(rest) > 0:
		return p.ValueAt(rest[0].Key)
	case key == "substitute" || key == "postBuild":
		return k.At("substitutions")
	case key == "targetNamespace":
		return p.NamespaceAt()
	case key == "sourceRef":
		return p.result.Deployment.Cluster.Spec.Place
	case len(rest) > 0 && rest[0].InList:
		return descend(p.item(key, rest[0].Index), rest[1:])
	default:
		return descend(p.Where(snakeCase(key)), rest)
	}
}

// item gives the place of a list's item. Lists are joined from several files.
func (p *part) item(list string, i int) project.Place {
	k, s := p.Kustomization, &p.Settings
	switch {
	case list == "dependsOn" && i < len(k.DependsOn):
		return k.DependsOn[i].Place
	case list == "substituteFrom" && i < len(s.SubstituteFrom):
		return s.SubstituteFrom[i].Place
	case list == "components" && i < len(s.Components):
		return s.Components[i].Place
	case list == "images" && i < len(s.Images):
		return s.Images[i].Place
	case list == "patches" && i < len(s.Patches):
		return s.Patches[i].Place
	case list == "patches" && i < len(s.Patches)+min(len(p.Preservation.Kinds()), 1)+len(p.survey.protection.patches):
		return p.Where("preservation")
	case list == "patches":
		return p.Where("scheduling")
	default:
		return k.At(snakeCase(list)).Item(i)
	}
}

// descend follows the rest of a Flux field in a project file, as far as that has it.
func descend(place project.Place, rest manifest.Path) project.Place {
	for _, step := range rest {
		if step.InList {
			place = place.Item(step.Index)
		} else {
			place = place.At(snakeCase(step.Key))
		}
	}
	return place
}

func snakeCase(key string) string {
	var b strings.Builder
	for _, r := range key {
		if 'A' <= r && r <= 'Z' {
			b.WriteByte('_')
		}
		b.WriteRune(r)
	}
	return strings.ToLower(b.String())
}
