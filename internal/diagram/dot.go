package diagram

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/keelson/keelson/internal/terminal"
)

// dot draws for Graphviz, with arrows that point in the order of deployment.
func dot(b *strings.Builder, graphs []Graph) {
	b.WriteString("digraph fleet {\n  rankdir=LR\n  node [shape=box]\n")
	for c, g := range graphs {
		fmt.Fprintf(b, "  subgraph cluster_%d {\n    label=%s\n", c, dotText(g.Cluster))
		index := g.indices()
		for i, n := range g.Nodes {
			style := ""
			if n.State != Enabled {
				style = ", style=dashed"
			}
			fmt.Fprintf(b, "    c%dn%d [label=%s%s]\n", c, i, dotText(n.label()), style)
			for _, id := range n.DependsOn {
				fmt.Fprintf(b, "    c%dn%d -> c%dn%d\n", c, index[id], c, i)
			}
		}
		b.WriteString("  }\n")
	}
	b.WriteString("}\n")
}

func dotText(text string) string { return strconv.Quote(terminal.Escape(text)) }
