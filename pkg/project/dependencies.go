package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// Dependency is something that must be ready before a kustomization is applied.
type Dependency struct {
	Place
	// Ref is "kustomization", within the instance, or "instance/kustomization".
	Ref string         `key:",short"`
	Raw *RawDependency `key:"raw,required" doc:"A Flux Kustomization that is not part of the project."`
}

// RawDependency names a Flux Kustomization outside the project.
type RawDependency struct {
	Name      string `key:"name,required" format:"name"`
	Namespace string `key:"namespace,required" format:"namespace"`
}

func (dep *Dependency) check(*decoder, manifest.Document) { dep.Ref = strings.TrimSpace(dep.Ref) }

// target reads the reference from within an instance, and reports whether it is well-formed.
func (dep *Dependency) target(instance string) (unitID, bool) {
	first, second, across := strings.Cut(dep.Ref, "/")
	if !across {
		return unitID{instance, first}, first != ""
	}
	return unitID{first, second}, first != "" && second != "" && !strings.Contains(second, "/")
}

// FluxName returns the name of the Flux Kustomization that a dependency of the unit means.
func (u *Unit) FluxName(dep Dependency) string {
	if dep.Raw != nil {
		return dep.Raw.Name
	}
	id, _ := dep.target(u.Entry.Name)
	return id.instance + "-" + id.kustomization
}

// Needs returns the unit of the same cluster that a dependency means, or nil.
func (u *Unit) Needs(dep Dependency) *Unit {
	if id, ok := dep.target(u.Entry.Name); ok && dep.Raw == nil {
		return u.deployment.byID[id]
	}
	return nil
}

// CheckDependencies reports the references and cycles that are wrong whichever
// cluster deploys them, in unused templates too.
func (p *Project) CheckDependencies() []finding.Finding {
	all := p.newDeployment(&Cluster{})
	for _, t := range p.Templates {
		all.addInstance(t, &Entry{Name: t.Metadata.Name})
	}
	aliases := p.aliases()
	aliased := func(dep Dependency) bool {
		instance, _, across := strings.Cut(dep.Ref, "/")
		return across && aliases[instance]
	}
	var findings []finding.Finding
	for _, u := range all.Units {
		for _, dep := range u.Kustomization.DependsOn {
			id, ok := dep.target(u.Entry.Name)
			switch {
			case dep.Raw != nil:
			case !ok:
				findings = append(findings, dep.Report(finding.Error, InvalidDependency,
					"write kustomization, instance/kustomization, or raw: {name: ..., namespace: ...}", "%q is not a dependency", dep.Ref))
			case id == u.id():
				findings = append(findings, selfDependency(u, dep))
			case all.byID[id] == nil && !p.partial && !aliased(dep):
				findings = append(findings, all.unknownDependency(u, dep))
			}
		}
	}
	// What an alias stands for depends on the cluster, so only there can it close a cycle.
	_, cycles := sortUnits(all.Units, func(u *Unit, dep Dependency) *Unit {
		if target := u.Needs(dep); target != nil && !aliased(dep) {
			return target
		}
		return nil
	})
	return append(findings, cycles...)
}

// aliases returns the names that some cluster gives to an instance of a template of another name.
func (p *Project) aliases() map[string]bool {
	aliases := map[string]bool{}
	for _, c := range p.Clusters {
		for _, e := range c.Spec.Templates {
			if e.Name != e.Template {
				aliases[e.Name] = true
			}
		}
	}
	return aliases
}

func selfDependency(u *Unit, dep Dependency) finding.Finding {
	return dep.Report(finding.Error, InvalidDependency, "remove it", "%s depends on itself", u.ID())
}

// unknownDependency words its message so that the project and its clusters report one finding.
func (d *Deployment) unknownDependency(u *Unit, dep Dependency) finding.Finding {
	candidates := u.Template.kustomizationNames()
	for _, other := range d.Units {
		candidates = append(candidates, other.ID())
	}
	hint := Suggest(dep.Ref, candidates, "write kustomization or instance/kustomization; name a Flux Kustomization outside the project with raw:")
	return dep.Report(finding.Error, MissingDependency, hint, "the dependency %s does not exist", dep.Ref)
}

// Order returns the enabled units, each after those that it depends on. It
// reports cycles, and dependencies that this cluster lacks or disables.
func (d *Deployment) Order() ([]*Unit, []finding.Finding) {
	enabled := slices.DeleteFunc(slices.Clone(d.Units), func(u *Unit) bool { return !u.Enabled })
	var findings []finding.Finding
	order, cycles := sortUnits(enabled, func(u *Unit, dep Dependency) *Unit {
		id, wellFormed := dep.target(u.Entry.Name)
		switch target := u.Needs(dep); {
		case target == u:
			findings = append(findings, selfDependency(u, dep))
		case target != nil && target.Enabled:
			return target
		case target != nil:
			f := dep.Report(finding.Error, DisabledDependency, fmt.Sprintf("enable %s, or disable %s too", id, u.ID()),
				"%s is enabled, but depends on %s, which is disabled", u.ID(), id)
			f.SetAt = target.enabledAt().Position()
			findings = append(findings, f)
		case wellFormed && dep.Raw == nil && !d.Project.partial:
			findings = append(findings, d.absentDependency(u, dep, id))
		}
		return nil
	})
	return order, append(findings, cycles...)
}

func (d *Deployment) absentDependency(u *Unit, dep Dependency, id unitID) finding.Finding {
	t := d.Project.templates[id.instance]
	if !strings.Contains(dep.Ref, "/") || t == nil || !slices.Contains(t.kustomizationNames(), id.kustomization) {
		return d.unknownDependency(u, dep)
	}
	return dep.Report(finding.Error, MissingDependency, "add {name: "+id.instance+"} to spec.templates of the cluster",
		"%s depends on %s, which the cluster does not deploy", u.ID(), id)
}

// sortUnits puts each unit after its targets, and reports each cycle with its
// path. It asks once for the target of each dependency.
func sortUnits(units []*Unit, target func(*Unit, Dependency) *Unit) (order []*Unit, cycles []finding.Finding) {
	const done = -1
	depth := make(map[*Unit]int, len(units)) // one more than the index in trail, or done
	var trail []edge
	var visit func(u *Unit)
	visit = func(u *Unit) {
		depth[u] = len(trail) + 1
		for _, dep := range u.Kustomization.DependsOn {
			next := target(u, dep)
			if next == nil || next == u || depth[next] == done {
				continue
			}
			trail = append(trail, edge{u, dep.Place})
			if depth[next] == 0 {
				visit(next)
			} else {
				cycles = append(cycles, cycleFinding(trail[depth[next]-1:]))
			}
			trail = trail[:len(trail)-1]
		}
		depth[u], order = done, append(order, u)
	}
	for _, u := range units {
		if depth[u] == 0 {
			visit(u)
		}
	}
	return order, cycles
}

type edge struct {
	from *Unit
	at   Place
}

// cycleFinding starts the path at its least name, so a cycle reads the same wherever it was entered.
func cycleFinding(cycle []edge) finding.Finding {
	least := slices.MinFunc(cycle, func(a, b edge) int { return cmp.Compare(a.from.ID(), b.from.ID()) })
	start := slices.IndexFunc(cycle, func(e edge) bool { return e.from == least.from })
	names := make([]string, len(cycle)+1)
	for i := range names {
		names[i] = cycle[(start+i)%len(cycle)].from.ID()
	}
	return least.at.Report(finding.Error, DependencyCycle, "remove one of these dependencies",
		"the dependencies form a cycle: %s", strings.Join(names, " -> "))
}
