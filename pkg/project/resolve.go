package project

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/source"
)

// maxFluxName is the length of a label value, which Flux copies the name into.
const maxFluxName = 63

// Deployment is what one cluster gets.
type Deployment struct {
	Project  *Project
	Cluster  *Cluster
	Defaults Defaults
	// Units has the disabled ones too, in the order of the cluster's entries and their kustomizations.
	Units []*Unit
	// Findings is what is wrong with the cluster, but for its dependencies ([Deployment.Order]).
	Findings []finding.Finding

	byID map[unitID]*Unit
}

// Unit is one kustomization of one instance, with all that its cluster says of it resolved.
type Unit struct {
	// Name is that of the Flux Kustomization.
	Name          string
	Template      *Template
	Kustomization *Kustomization
	// Entry and Override are never nil. Entry.Name is the instance's name.
	Entry    *Entry
	Override *Override

	Enabled      bool
	Namespace    string
	Preservation Preservation
	// Settings has Interval, Timeout, Prune, Wait, Suspend and Force filled in.
	Settings Settings

	deployment *Deployment
}

type unitID struct{ instance, kustomization string }

func (id unitID) String() string { return id.instance + "/" + id.kustomization }

func (u *Unit) id() unitID { return unitID{u.Entry.Name, u.Kustomization.Name} }

// ID gives instance/kustomization, as dependencies are written.
func (u *Unit) ID() string { return u.id().String() }

// Where returns the place that decides a key of the unit: in its override, its
// entry, its cluster or else its kustomization.
func (u *Unit) Where(keys ...string) Place {
	return firstWritten(u.Override.At(keys...), u.Entry.At(keys...), u.deployment.Cluster.Spec.At(keys...), u.Kustomization.At(keys...))
}

// enabledAt returns the place that decides whether the unit is enabled.
func (u *Unit) enabledAt() Place {
	switch {
	case !isTrue(u.Entry.Enabled, true):
		return u.Entry.At("enabled")
	case u.Override.Enabled != nil:
		return u.Override.At("enabled")
	default:
		return u.Kustomization.At("enabled")
	}
}

// NamespaceAt returns the place that decides the unit's namespace.
func (u *Unit) NamespaceAt() Place {
	return firstWritten(u.Entry.At("namespace"), u.Kustomization.At("namespace", "default"))
}

// CreatesNamespace reports whether the unit asks for its Namespace to be generated.
func (u *Unit) CreatesNamespace() bool {
	return isTrue(u.Kustomization.Namespace.Create, u.deployment.Project.Dialect == OptOut)
}

// ComponentDir returns a component's folder, from the top of the project.
func (u *Unit) ComponentDir(c Component) string {
	if rooted, ok := strings.CutPrefix(c.Path, "/"); ok {
		return path.Clean(rooted)
	}
	return path.Join(u.Kustomization.Dir, c.Path)
}

// HasFolders reports whether a unit's folder and components exist. If not, that has been reported.
func (p *Project) HasFolders(u *Unit) bool {
	missing := func(c Component) bool { return p.tree.Kind(u.ComponentDir(c)) != source.Folder }
	return p.tree.Kind(u.Kustomization.Dir) == source.Folder && !slices.ContainsFunc(u.Settings.Components, missing)
}

// Resolve works out what a cluster of the project gets, and checks it.
func (p *Project) Resolve(c *Cluster) *Deployment {
	d := p.newDeployment(c)
	d.add(p.ofCluster[c]...)
	if p.Dialect == "" {
		return d
	}
	listed := make(map[string]bool, len(c.Spec.Templates))
	for _, e := range c.Spec.Templates {
		listed[e.Name] = true
		if t := p.templates[e.Template]; t != nil {
			d.addInstance(t, e)
			d.checkEntry(t, e)
		} else if !p.partial {
			hint := Suggest(e.Template, slices.Collect(maps.Keys(p.templates)), "a template is named by the metadata.name in its template.yaml")
			d.add(firstWritten(e.At("template"), e.At("name")).Report(finding.Error, UnknownName, hint, "there is no template %s", e.Template))
		}
	}
	if p.Dialect == OptOut {
		for _, t := range p.Templates {
			if name := t.Metadata.Name; !listed[name] {
				d.addInstance(t, &Entry{Name: name, Template: name})
			}
		}
	}
	d.checkUnits()
	d.checkClusterValues()
	d.checkRequirements()
	return d
}

func (p *Project) newDeployment(c *Cluster) *Deployment {
	return &Deployment{Project: p, Cluster: c, Defaults: p.defaults(c), byID: map[unitID]*Unit{}}
}

func (d *Deployment) add(findings ...finding.Finding) { d.Findings = append(d.Findings, findings...) }

func (d *Deployment) addInstance(t *Template, e *Entry) {
	var unchanged Override
	yes, no := true, false
	for _, k := range t.Spec.Kustomizations {
		o := cmp.Or(e.Kustomizations[k.Name], &unchanged)
		u := &Unit{
			Name: e.Name + "-" + k.Name, Template: t, Kustomization: k, Entry: e, Override: o, deployment: d,
			Enabled:      d.Project.enableAll || isTrue(e.Enabled, true) && isTrue(cmp.Or(o.Enabled, k.Enabled), true),
			Namespace:    cmp.Or(e.Namespace, k.Namespace.Default, "default"),
			Preservation: k.Preservation.overlaid(o.Preservation),
			Settings: Settings{
				Interval: d.Defaults.Interval, Timeout: d.Defaults.Timeout, RetryInterval: d.Defaults.RetryInterval,
				Prune: &yes, Wait: &yes, Suspend: &no, Force: &no,
			},
		}
		for _, layer := range []*Settings{&k.Settings, &d.Cluster.Spec.Settings, &e.Settings, &o.Settings} {
			u.Settings.overlay(layer)
		}
		d.Units, d.byID[u.id()] = append(d.Units, u), u
	}
}

func (d *Deployment) checkEntry(t *Template, e *Entry) {
	for name, o := range e.Kustomizations {
		if d.byID[unitID{e.Name, name}] == nil {
			names := t.kustomizationNames()
			d.add(o.Report(finding.Error, UnknownName, Suggest(name, names, "it has "+strings.Join(names, ", ")),
				"the template %s has no kustomization %s", e.Template, name))
		}
	}
	for name := range e.Values {
		d.checkValue(e.Place, name, "the template "+e.Template, t)
	}
}

func (d *Deployment) checkUnits() {
	byName := make(map[string]*Unit, len(d.Units))
	for _, u := range d.Units {
		if !u.Enabled {
			continue
		}
		if other := byName[u.Name]; other != nil {
			d.add(u.Kustomization.At("name").Report(finding.Error, DuplicateName, "rename the one that is not deployed yet",
				"%s and %s (%s) both get the Flux name %s", u.ID(), other.ID(), other.Kustomization.At("name").Position(), u.Name))
		}
		byName[u.Name] = u
		d.checkName(u)
		d.checkPolicy(u)
		for _, c := range u.Settings.Components {
			d.Project.checkFolder(&d.Findings, c.Place, "path", u.ComponentDir(c))
		}
	}
	if len(byName) == 0 && !d.Project.partial && !Failed(d.Findings) {
		d.add(d.Cluster.At("spec", "templates").Report(finding.Warning, EmptyCluster, "list a template under spec.templates, or enable one",
			"the cluster deploys nothing"))
	}
}

func (d *Deployment) checkName(u *Unit) {
	rule := formats()["name"]
	var problem, hint string
	switch {
	case len(u.Name) > maxFluxName:
		problem, hint = "is longer than the 63 characters that fit the label Flux puts on its objects", "shorten the instance's or the kustomization's name"
	case !rule.pattern.MatchString(u.Name):
		problem, hint = "is not "+rule.what, rule.hint
	case u.Name == d.Defaults.FluxNamespace:
		problem, hint = "is that of the bootstrap Kustomization, so Flux would prune itself", "rename the instance or the kustomization"
	default:
		return
	}
	at := u.Kustomization.At("name")
	if !rule.pattern.MatchString(u.Entry.Name) {
		at = firstWritten(u.Entry.At("name"), u.Template.At("metadata", "name"))
	}
	d.add(at.Report(finding.Error, InvalidName, hint, "the Flux name %s %s", u.Name, problem))
}
