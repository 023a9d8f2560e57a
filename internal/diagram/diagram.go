// Package diagram draws the dependencies of a project's clusters, one file for each format.
package diagram

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/project"
)

// Graph is one cluster's kustomizations, each after those that it depends on.
type Graph struct {
	Cluster string `json:"cluster"`
	Nodes   []Node `json:"kustomizations"`
}

// State says whether the project deploys a kustomization.
type State string

// The states.
const (
	Enabled  State = "enabled"
	Disabled State = "disabled"
	External State = "external"
)

// Node is one kustomization.
type Node struct {
	// ID is instance/kustomization, or raw:namespace/name for an external one.
	ID        string   `json:"id"`
	FluxName  string   `json:"fluxName"`
	State     State    `json:"state"`
	DependsOn []string `json:"dependsOn,omitempty"`
}

func (n Node) label() string {
	if n.State == Enabled {
		return n.ID
	}
	return strings.TrimPrefix(n.ID, "raw:") + " (" + string(n.State) + ")"
}

// Of gives the graphs of some clusters, and the errors in the project that make them unsound.
func Of(p *project.Project, clusters []*project.Cluster) ([]Graph, []finding.Finding) {
	findings := append(p.Findings(), p.CheckDependencies()...)
	graphs := make([]Graph, len(clusters))
	for i, c := range clusters {
		d := p.Resolve(c)
		order, faults := d.Order()
		for _, f := range append(faults, d.Findings...) {
			f.Clusters = []string{c.Name()}
			findings = append(findings, f)
		}
		graphs[i] = Graph{c.Name(), nodes(order, d.Units)}
	}
	return graphs, finding.Merge(slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Severity != finding.Error }))
}

func nodes(order, all []*project.Unit) []Node {
	list, external := []Node{}, map[string]bool{}
	for _, u := range order {
		n := Node{ID: u.ID(), FluxName: u.Name, State: Enabled}
		for _, dep := range u.Kustomization.DependsOn {
			var id string
			if target := u.Needs(dep); target != nil {
				id = target.ID()
			} else if dep.Raw != nil {
				if id = "raw:" + dep.Raw.Namespace + "/" + dep.Raw.Name; !external[id] {
					external[id], list = true, append(list, Node{ID: id, FluxName: dep.Raw.Name, State: External})
				}
			}
			if id != "" && !slices.Contains(n.DependsOn, id) {
				n.DependsOn = append(n.DependsOn, id)
			}
		}
		list = append(list, n)
	}
	for _, u := range all {
		if !u.Enabled {
			list = append(list, Node{ID: u.ID(), FluxName: u.Name, State: Disabled})
		}
	}
	return list
}

// indices maps each ID to its place in Nodes.
func (g Graph) indices() map[string]int {
	index := make(map[string]int, len(g.Nodes))
	for i, n := range g.Nodes {
		index[n.ID] = i
	}
	return index
}

// Formats lists the names of the formats.
const Formats = "tree, mermaid, dot, json"

// For returns the writer of a format.
func For(format string) (func(io.Writer, []Graph) error, error) {
	if format == "json" {
		return func(w io.Writer, graphs []Graph) error { return report.JSON(w, map[string]any{"clusters": graphs}) }, nil
	}
	draw := map[string]func(*strings.Builder, []Graph){"tree": tree, "mermaid": mermaid, "dot": dot}[format]
	if draw == nil {
		return nil, fmt.Errorf("unknown output format %q: use one of %s", format, Formats)
	}
	return func(w io.Writer, graphs []Graph) error {
		var b strings.Builder
		draw(&b, graphs)
		_, err := io.WriteString(w, b.String())
		return err
	}, nil
}
