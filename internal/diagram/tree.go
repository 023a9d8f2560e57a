package diagram

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/terminal"
)

// tree shows each kustomization once, below the dependency that is deployed last.
func tree(b *strings.Builder, graphs []Graph) {
	const top = -1
	for i, g := range graphs {
		index, children := g.indices(), map[int][]int{}
		for i, n := range g.Nodes {
			parent := top
			for _, id := range n.DependsOn {
				if index[id] < i {
					parent = max(parent, index[id])
				}
			}
			children[parent] = append(children[parent], i)
		}
		var draw func(parent int, margin string)
		draw = func(parent int, margin string) {
			for i, child := range children[parent] {
				branch, below := "├── ", "│   "
				if i == len(children[parent])-1 {
					branch, below = "└── ", "    "
				}
				n := g.Nodes[child]
				line := n.label()
				if others := slices.DeleteFunc(slices.Clone(n.DependsOn), func(id string) bool { return index[id] == parent }); len(others) > 0 {
					line += " (also after " + strings.Join(others, ", ") + ")"
				}
				b.WriteString(margin + branch + terminal.Escape(line) + "\n")
				draw(child, margin+below)
			}
		}
		if i > 0 {
			b.WriteString("\n")
		}
		b.WriteString(terminal.Escape(g.Cluster) + "\n")
		draw(top, "")
	}
}
