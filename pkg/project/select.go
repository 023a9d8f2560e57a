package project

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
)

// Select returns the clusters that have the given names or else codes, or all if none is given.
func (p *Project) Select(names []string) ([]*Cluster, error) {
	if len(names) == 0 {
		return p.Clusters, nil
	}
	known := make([]string, len(p.Clusters))
	for i, c := range p.Clusters {
		known[i] = c.Name()
	}
	picked := map[*Cluster]bool{}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			i = slices.IndexFunc(p.Clusters, func(c *Cluster) bool { return name != "" && c.Code() == name })
		}
		if i >= 0 {
			picked[p.Clusters[i]] = true
		} else if !p.partial {
			return nil, fmt.Errorf("the project has no cluster %q: %s", name, Suggest(name, known, "see the files clusters/*/cluster.yaml"))
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Clusters), func(c *Cluster) bool { return !picked[c] }), nil
}

// ClustersAt names the clusters whose output is in the given folders, which start at the top of the project.
func (p *Project) ClustersAt(folders []string) ([]string, error) {
	names := make([]string, len(folders))
	for i, folder := range folders {
		clean := path.Clean(filepath.ToSlash(folder))
		if names[i] = path.Base(clean); path.Dir(clean) != p.OutputDir() {
			return nil, fmt.Errorf("%s is no cluster's output folder: those are %s/CLUSTER", folder, p.OutputDir())
		}
	}
	return names, nil
}
