package fleet

import (
	"cmp"
	"path"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/source"
)

// The codes of the findings that only checking a project has.
const (
	RawDependency  finding.Code = "raw-dependency"
	UnknownVersion finding.Code = "unknown-version"
)

// Inspector gives package generate its facts about a project's manifests.
func Inspector(tree *source.Tree, p *project.Project) generate.Inspector {
	return render.New(render.Options{}).Inspector(projectRoot(render.Root{Base: "."}, tree, p))
}

func projectRoot(root render.Root, tree *source.Tree, p *project.Project) render.Root {
	root.Tree, root.Mount = tree, p.Config.Spec.PathPrefix
	return root
}

// openProject takes the fleet's clusters from a project. Each is generated only when it starts.
func (f *Fleet) openProject(tree *source.Tree) error {
	p, err := f.loader.Load(tree)
	if err != nil {
		return err
	}
	return f.take(tree, p)
}

func (f *Fleet) take(tree *source.Tree, p *project.Project) error {
	selected, err := p.Select(f.opts.Clusters)
	if err != nil {
		return err
	}
	inspect := f.renderer.Inspector(projectRoot(render.Root{Base: "."}, tree, p))
	f.Generator = generate.New(p, func(spec manifest.Object) generate.Manifests {
		found := inspect(spec)
		found.Findings = nil // rendering meets the same faults, and reports them
		return found
	}, generate.Options{})
	f.Findings = f.Generator.Findings()
	for _, c := range selected {
		var own schema.Minor
		if text := c.Spec.KubernetesVersion; text != "" && f.opts.Kubernetes == 0 {
			if own, err = schema.ParseMinor(text); err != nil {
				f.Findings = append(f.Findings, unknownVersion(c, "kubernetes_version", err))
			}
		}
		f.Clusters = append(f.Clusters, Cluster{
			Name: c.Name(), Kubernetes: cmp.Or(f.opts.Kubernetes, own, schema.Newest()), Definition: c,
			Start: func() Start { return f.committed(c.Name()).addTo(f.startGenerated(tree, c)) },
		})
	}
	return nil
}

func unknownVersion(c *project.Cluster, key string, err error) finding.Finding {
	f := c.Spec.At(key).Report(finding.Warning, UnknownVersion, "", "%v; the nearest known version stands in for it", err)
	f.Clusters = []string{c.Name()}
	return f
}

func (f *Fleet) startGenerated(tree *source.Tree, c *project.Cluster) Start {
	result := f.Generator.Cluster(c)
	p := f.Generator.Project()
	entry := "./" + path.Join(p.Config.Spec.PathPrefix, p.OutputDir(), c.Name())
	start := Start{
		Root:      projectRoot(ImpliedRoot(result.Source().ID(), entry, manifest.Position{File: c.File}), tree, p),
		Before:    result.Findings,
		Generated: result,
	}
	start.Given = objectsOf(result)
	for _, found := range append(onlyErrors(f.Findings), onlyErrors(result.Findings)...) {
		start.Partial, start.repeats = true, append(start.repeats, repeatedAs(found.Code)...)
	}
	if text := c.Spec.FluxVersion; text != "" {
		var err error
		if start.Flux, err = render.ParseFluxVersion(text); err != nil {
			start.Before = append(start.Before, unknownVersion(c, "flux_version", err))
		}
	}
	start.listRawDependencies()
	return start
}

func objectsOf(result *generate.Result) []*render.Object {
	objects := make([]*render.Object, len(result.Objects))
	for i, o := range result.Objects {
		objects[i] = &render.Object{
			Content: render.NewContent(o.Object),
			Locate:  func(field manifest.Path) render.Site { return render.Site{Position: o.Locate(field)} },
		}
	}
	return objects
}

// repeatedAs gives the codes under which later stages would report a project's error again.
func repeatedAs(code finding.Code) []finding.Code {
	switch code {
	case generate.MissingValue:
		return []finding.Code{render.UnsetVariable}
	case project.InvalidPath:
		return []finding.Code{render.MissingPath, render.OutsidePath}
	case project.DuplicateName:
		return []finding.Code{DuplicateObject}
	case project.InvalidDependency, project.MissingDependency, project.DisabledDependency, project.DependencyCycle:
		return []finding.Code{MissingDependency, DependencyCycle}
	default:
		return nil
	}
}

// unrepeated leaves out of a later stage's findings those that the project's checks have reported in its own terms.
func (s *Start) unrepeated(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		inProjectFile := slices.Contains([]string{"template.yaml", "cluster.yaml"}, path.Base(f.File))
		return slices.Contains(s.repeats, f.Code) && (inProjectFile || f.Code == render.UnsetVariable)
	})
}

// listRawDependencies counts as unchecked those that name nothing generated.
func (s *Start) listRawDependencies() {
	for _, u := range s.Generated.Deployment.Units {
		for _, dep := range u.Kustomization.DependsOn {
			if dep.Raw == nil || !u.Enabled {
				continue
			}
			id := manifest.ID{Group: render.KustomizeGroup, Kind: "Kustomization", Namespace: dep.Raw.Namespace, Name: dep.Raw.Name}
			if !slices.ContainsFunc(s.Given, func(o *render.Object) bool { return o.Ref.ID() == id }) {
				f := dep.Report(finding.Info, RawDependency, "", "%s is outside the project; Flux waits forever if the cluster lacks it", id)
				f.Unchecked = 1
				s.Before, s.Outside = append(s.Before, f), append(s.Outside, id)
			}
		}
	}
}
