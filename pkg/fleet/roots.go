package fleet

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

const fluxSystem = "flux-system"

// declaredRoots finds the roots that files declare, by entry folder.
func (s *survey) declaredRoots() (map[string]render.Root, []finding.Finding) {
	roots := map[string]render.Root{}
	var findings []finding.Finding
	for _, f := range s.files {
		for _, object := range f.objects {
			spec, keys := render.InstanceSpec(object.Data)
			specPath, isSet := spec.Get("sync", "path").(string)
			if !isSet || strings.Contains(specPath, "${") || strings.Contains(specPath, "{{") {
				continue
			}
			base, found := s.baseOf(f.name, specPath)
			entry := path.Join(base, source.Resolve(specPath))
			if !found && (entry != "." || spec.Text("sync", "kind") != "GitRepository") {
				findings = append(findings, object.Finding(finding.Warning, UnusedSync, manifest.Keys(keys...).Key("sync", "path"),
					"this instance syncs "+specPath+", which is no folder of this repository"))
			} else if _, taken := roots[entry]; !taken {
				roots[entry] = instanceRoot(object, base)
			}
		}
	}
	// A sync file is applied as it stands, so it says more than an instance.
	for _, f := range s.files {
		for _, object := range f.objects {
			if isSync(f.name, object) {
				entry, root := s.rootOf(f, object)
				if earlier, taken := roots[entry]; !taken || earlier.Implied || source.Within(entry, f.name) {
					roots[entry] = root
				}
			}
		}
	}
	return roots, findings
}

// rootOf takes a Kustomization of a file for a root, and gives its entry folder too.
func (s *survey) rootOf(f surveyed, kustomization *render.Object) (string, render.Root) {
	specPath := kustomization.Data.Text("spec", "path")
	base, _ := s.baseOf(f.name, specPath)
	return path.Join(base, source.Resolve(specPath)), render.Root{Base: base, Sync: kustomization, Source: sourceOf(kustomization), Present: f.objects}
}

// selfApplied finds roots of any name and place: Kustomizations that lie in their own path, which no other's path covers.
func (s *survey) selfApplied() map[string]render.Root {
	roots := map[string]render.Root{}
	for _, f := range s.files {
		for _, object := range f.objects {
			if !object.Ref.ID().Is(render.KustomizeGroup, "Kustomization") || sourceOf(object).Name == "" {
				continue
			}
			if entry, root := s.rootOf(f, object); entry != root.Base && source.Within(entry, f.name) {
				roots[entry] = root
			}
		}
	}
	used := s.usedFolders()
	maps.DeleteFunc(roots, func(entry string, _ render.Root) bool {
		return slices.ContainsFunc(used, func(u usage) bool { return u.of != "." && source.Within(u.of, entry) && !source.Within(entry, u.by) })
	})
	return roots
}

func sourceOf(kustomization *render.Object) manifest.ID {
	return render.SourceID(kustomization.Data.Map("spec", "sourceRef"), kustomization.Ref.Namespace)
}

// isSync recognises what flux bootstrap writes: a Kustomization and a source
// that are both named after their namespace. A patch for it lacks the source.
func isSync(file string, object *render.Object) bool {
	id, sourceName := object.Ref.ID(), object.Data.Text("spec", "sourceRef", "name")
	if !id.Is(render.KustomizeGroup, "Kustomization") || sourceName == "" || strings.Contains(object.Data.Text("spec", "path"), "${") {
		return false
	}
	return id.Namespace == id.Name && sourceName == id.Name && (id.Name == fluxSystem || strings.HasPrefix(path.Base(file), "gotk-sync."))
}

func syncObject(name string, from manifest.ID, specPath string) manifest.Object {
	return manifest.Object{
		"apiVersion": render.KustomizeGroup + "/v1", "kind": "Kustomization",
		"metadata": map[string]any{"name": name, "namespace": cmp.Or(from.Namespace, fluxSystem)},
		"spec": map[string]any{
			"path": specPath, "prune": true,
			"sourceRef": map[string]any{"kind": from.Kind, "name": from.Name},
		},
	}
}

// ImpliedRoot is the root that flux bootstrap would make for a path of a source.
// Findings about it are reported at the given position.
func ImpliedRoot(from manifest.ID, specPath string, at manifest.Position) render.Root {
	sync := &render.Object{
		Content: render.NewContent(syncObject(fluxSystem, from, specPath)),
		Locate:  func(manifest.Path) render.Site { return render.Site{Position: at} },
	}
	return render.Root{Base: ".", Source: from, Sync: sync, Implied: true}
}

// impliedRoot guesses the root of an entry folder that no file declares. The
// source is flux-system if the folder's Kustomizations use that, or else the
// first whose path leads to a folder here.
func (s *survey) impliedRoot(entry string) render.Root {
	from, base := manifest.ID{Group: render.SourceGroup, Kind: "GitRepository", Namespace: fluxSystem, Name: fluxSystem}, "."
	best := 0
	for _, k := range s.kustomizationsOf(entry) {
		id, specPath := sourceOf(k), k.Data.Text("spec", "path")
		id.Namespace = cmp.Or(id.Namespace, fluxSystem)
		top, rank := ".", 0
		for _, dir := range above(entry) {
			if source.Resolve(specPath) != "." && s.tree.Kind(path.Join(dir, source.Resolve(specPath))) == source.Folder {
				top, rank = dir, 1
				break
			}
		}
		if id.Name == fluxSystem {
			rank += 2
		}
		if rank > best && id.Kind != "ExternalArtifact" {
			from, base, best = id, top, rank
		}
	}
	root := ImpliedRoot(from, "./"+source.Rel(base, entry), manifest.Position{File: entry})
	root.Base = base
	return root
}
