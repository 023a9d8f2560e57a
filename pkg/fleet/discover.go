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
	"github.com/keelson/keelson/pkg/source"
)

// ErrNoClusters says that a tree has no cluster that could be found.
var ErrNoClusters = errors.New("no cluster found")

const lookedFor = `. Looked for:
  a kustodian.yaml at the top
  the Kustomization that flux bootstrap writes (gotk-sync.yaml)
  a FluxInstance with spec.sync, or Helm values for one
  Flux objects in clusters/NAME, cluster, flux/cluster or flux/config
  a Kustomization that lies in its own path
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
		if len(entries) == 0 {
			roots = s.selfApplied()
			entries = slices.Collect(maps.Keys(roots))
		}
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
