package fleet

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// ErrNoClusters says that a tree has no cluster that could be found.
var ErrNoClusters = errors.New("no cluster found")

const lookedFor = `. Looked for:
  a kustodian.yaml at the top
  the Kustomization that flux bootstrap writes (gotk-sync.yaml)
  a FluxInstance with spec.sync, or Helm values for one
  Flux Kustomizations in clusters/NAME, cluster, flux/cluster or flux/config
Name the folder that Flux starts from with --path`

// discover finds the clusters of a plain Flux repository: those that start at
// the given paths, or else all.
func discover(tree *source.Tree, paths []string) ([]Cluster, []finding.Finding, error) {
	s, err := takeSurvey(tree)
	if err != nil {
		return nil, nil, err
	}
	roots, findings := s.declaredRoots()
	entries := slices.Collect(maps.Keys(roots))
	if len(paths) == 0 {
		entries = append(entries, s.usualEntries(entries)...)
	} else if entries, err = givenEntries(tree, paths); err != nil {
		return nil, nil, err
	} else {
		findings = nil
	}
	if len(entries) == 0 {
		return nil, nil, fmt.Errorf("%w%s", ErrNoClusters, lookedFor)
	}
	slices.Sort(entries)
	entries = slices.Compact(entries)
	clusters := make([]Cluster, len(entries))
	for i, name := range shortNames(entries) {
		clusters[i] = Cluster{Name: name, Entry: entries[i], Start: func() Start {
			root, declared := roots[entries[i]]
			if !declared {
				root = s.impliedRoot(entries[i])
			}
			root.Tree = tree
			return Start{Root: root}
		}}
	}
	return clusters, findings, nil
}

func givenEntries(tree *source.Tree, paths []string) ([]string, error) {
	var entries []string
	for _, given := range paths {
		entry := path.Clean(filepath.ToSlash(given))
		if !filepath.IsLocal(given) {
			return nil, fmt.Errorf("path %s must be relative to the repository, and inside it", given)
		}
		if tree.Kind(entry) != source.Folder {
			return nil, fmt.Errorf("path %s is not a folder of the repository: %w", given, ErrNoClusters)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// shortNames names each entry folder by as many of its last parts as tell it from the others.
func shortNames(entries []string) []string {
	endings := map[string]int{}
	for _, entry := range entries {
		for _, ending := range endingsOf(entry) {
			endings[ending]++
		}
	}
	names := slices.Clone(entries)
	for i, entry := range entries {
		for _, ending := range endingsOf(entry) {
			if endings[ending] == 1 {
				names[i] = ending
				break
			}
		}
	}
	return names
}

func endingsOf(entry string) []string {
	parts := strings.Split(entry, "/")
	endings := make([]string, len(parts))
	for i := range parts {
		endings[i] = strings.Join(parts[len(parts)-1-i:], "/")
	}
	return endings
}

// usualEntries finds clusters that Git does not declare, as when Terraform or a
// command installed Flux, by where their Kustomizations lie.
func (s *survey) usualEntries(declared []string) []string {
	candidates := map[string]bool{}
	for _, f := range s.files {
		if entry := usualEntry(f.name); entry != "" && f.hasKustomization {
			candidates[entry] = true
		}
	}
	var entries []string
	for candidate := range candidates {
		for _, entry := range s.split(candidate, declared) {
			overlaps := func(other string) bool { return source.Within(other, entry) || source.Within(entry, other) }
			if !slices.ContainsFunc(declared, overlaps) {
				entries = append(entries, entry)
			}
		}
	}
	if len(entries) == 0 {
		return nil
	}
	used := s.usedFolders()
	return slices.DeleteFunc(entries, func(entry string) bool {
		return slices.ContainsFunc(used, func(u usage) bool { return u.takes(entry) })
	})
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
func (s *survey) split(dir string, declared []string) []string {
	folders, owners := map[string]bool{}, map[string]string{}
	several := slices.ContainsFunc(declared, func(entry string) bool { return entry != dir && source.Within(dir, entry) })
	for _, f := range s.files {
		if !f.hasKustomization || !source.Within(dir, f.name) {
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
		entries = append(entries, s.split(path.Join(dir, folder), declared)...)
	}
	return entries
}

// usage is a file's reference to a folder or another file.
type usage struct{ by, of string }

// takes reports whether the usage makes a folder a part of something else, and so no cluster.
func (u usage) takes(entry string) bool {
	if source.Within(entry, u.by) {
		return false
	}
	// One cluster may borrow a file of another's.
	return u.of == entry || source.Within(entry, u.of) && slices.Contains([]string{"base", "common", "shared"}, path.Base(entry))
}

// usedFolders lists what Flux Kustomizations and kustomization files refer to.
func (s *survey) usedFolders() []usage {
	var used []usage
	for _, f := range s.files {
		for _, object := range f.objects {
			if specPath := object.Data.Text("spec", "path"); specPath != "" && object.Ref.ID().Group == render.KustomizeGroup {
				base, _ := s.baseOf(f.name, specPath)
				used = append(used, usage{f.name, path.Join(base, source.Resolve(specPath))})
			}
		}
	}
	for _, name := range s.overlays {
		docs, _ := s.tree.Documents(name)
		for _, doc := range docs {
			for _, entry := range slices.Concat(doc.Field("resources").Items(), doc.Field("bases").Items(), doc.Field("components").Items()) {
				used = append(used, usage{name, path.Join(path.Dir(name), entry.Text())})
			}
		}
	}
	return used
}
