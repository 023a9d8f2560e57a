package fleet

import (
	"path"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// usualEntries finds clusters that Git does not declare, as when Terraform or a
// command installed Flux, by where their Kustomizations lie.
func (s *survey) usualEntries(declared []string) []string {
	candidates := map[string][]surveyed{}
	for _, f := range s.files {
		if entry := usualEntry(f.name); entry != "" {
			candidates[entry] = append(candidates[entry], f)
		}
	}
	for _, name := range s.overlays {
		if s.awaitsBootstrap(path.Dir(name)) {
			entry := path.Dir(path.Dir(name))
			candidates[entry] = append(candidates[entry], surveyed{name: name})
		} else if entry := usualEntry(name); entry != "" && !slices.Contains(declared, entry) {
			for _, f := range s.reachedFrom(name, map[string]bool{}) {
				candidates[entry] = append(candidates[entry], surveyed{name, f.objects})
			}
		}
	}
	var entries []string
	for candidate, files := range candidates {
		for _, entry := range split(candidate, files, declared) {
			overlaps := func(other string) bool { return source.Within(other, entry) || source.Within(entry, other) }
			if !slices.ContainsFunc(declared, overlaps) {
				entries = append(entries, entry)
			}
		}
	}
	if len(entries) == 0 {
		return nil
	}
	usedWithin := map[string][]usage{}
	for _, u := range s.usedFolders() {
		for _, dir := range append(above(u.of), u.of) {
			usedWithin[dir] = append(usedWithin[dir], u)
		}
	}
	return slices.DeleteFunc(entries, func(entry string) bool {
		isLeaf := len(s.kustomizationsOf(entry)) == 0
		return slices.ContainsFunc(usedWithin[entry], func(u usage) bool { return u.takes(entry, isLeaf) })
	})
}

// awaitsBootstrap reports whether a folder has the empty sync file that flux bootstrap is to fill.
func (s *survey) awaitsBootstrap(dir string) bool {
	file := path.Join(dir, "gotk-sync.yaml")
	return path.Base(dir) == fluxSystem && s.tree.Kind(file) == source.File && s.within[file] == nil
}

// usualEntry gives the entry folder that a file's place suggests, or "".
func usualEntry(file string) string {
	const deepest = 3
	parts := strings.Split(path.Dir(file), "/")
	for i, part := range parts[:min(len(parts), deepest)] {
		more := i+1 < len(parts)
		switch {
		case part == "clusters" && more,
			part == "flux" && more && slices.Contains([]string{"cluster", "config"}, parts[i+1]):
			return path.Join(parts[:i+2]...)
		case part == "cluster" && (!more || parts[i+1] == "flux-system") && i < 2:
			return path.Join(parts[:i+1]...)
		}
	}
	return ""
}

// split gives the clusters in a folder such as clusters/production, which may
// group several. It does if its folders repeat a Kustomization, or one is declared.
func split(dir string, files []surveyed, declared []string) []string {
	folders, owners := map[string]bool{}, map[string]string{}
	several := slices.ContainsFunc(declared, func(entry string) bool { return entry != dir && source.Within(dir, entry) })
	for _, f := range files {
		if !source.Within(dir, f.name) {
			continue
		}
		folder, _, nested := strings.Cut(source.Rel(dir, f.name), "/")
		if !nested || folder == "flux-system" {
			return []string{dir}
		}
		folders[folder] = true
		for _, object := range f.objects {
			id := object.Ref.String()
			several = several || owners[id] != "" && owners[id] != folder
			owners[id] = folder
		}
	}
	if !several {
		return []string{dir}
	}
	var entries []string
	for folder := range folders {
		entries = append(entries, split(path.Join(dir, folder), files, declared)...)
	}
	return entries
}

// usage is a file's reference to a folder or another file.
type usage struct {
	by, of string
	// byFlux says that the reference is the path of a Flux Kustomization.
	byFlux bool
}

// takes reports whether the usage makes a folder a part of something else, and so no cluster.
// A leaf is a folder that neither holds nor lists a Flux Kustomization.
func (u usage) takes(entry string, isLeaf bool) bool {
	if source.Within(entry, u.by) {
		return false
	}
	// One cluster may borrow a file of another's.
	return u.of == entry || source.Within(entry, u.of) && (u.byFlux && isLeaf || slices.Contains([]string{"base", "common", "shared"}, path.Base(entry)))
}

// usedFolders lists what Flux Kustomizations and kustomization files refer to.
func (s *survey) usedFolders() []usage {
	var used []usage
	for _, f := range s.files {
		for _, object := range f.objects {
			// A cluster's root names its own entry folder, wherever it is written.
			if specPath := object.Data.Text("spec", "path"); specPath != "" && object.Ref.ID().Group == render.KustomizeGroup && object.Ref.Name != fluxSystem {
				base, _ := s.baseOf(f.name, specPath)
				used = append(used, usage{f.name, path.Join(base, source.Resolve(specPath)), true})
			}
		}
	}
	for _, name := range s.overlays {
		for _, target := range s.listedBy(name) {
			used = append(used, usage{name, target, false})
		}
	}
	return used
}

// listedBy gives the files and folders that a kustomization file brings objects from.
func (s *survey) listedBy(overlay string) []string {
	var targets []string
	docs, _ := s.tree.Documents(overlay) // the render reports a file that cannot be read
	for _, doc := range docs {
		for _, entry := range slices.Concat(doc.Field("resources").Items(), doc.Field("bases").Items(), doc.Field("components").Items()) {
			targets = append(targets, path.Join(path.Dir(overlay), entry.Text()))
		}
	}
	return targets
}

// reachedFrom gives the surveyed files that a kustomization file brings in, through any others.
func (s *survey) reachedFrom(overlay string, seen map[string]bool) []surveyed {
	if seen[overlay] {
		return nil
	}
	seen[overlay] = true
	var found []surveyed
	for _, target := range s.listedBy(overlay) {
		if s.tree.Kind(target) == source.File {
			found = append(found, s.within[target]...)
		}
		found = append(found, s.reachedBy(target, seen)...)
	}
	return found
}

// reachedBy is like reachedFrom for the kustomization file of a folder.
func (s *survey) reachedBy(dir string, seen map[string]bool) []surveyed {
	return append(s.reachedFrom(path.Join(dir, "kustomization.yaml"), seen), s.reachedFrom(path.Join(dir, "kustomization.yml"), seen)...)
}
