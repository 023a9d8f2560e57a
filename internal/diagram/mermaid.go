package diagram

import (
	"fmt"
	"strings"
	"unicode"
)

// mermaid draws a flowchart whose arrows point in the order of deployment.
func mermaid(b *strings.Builder, graphs []Graph) {
	b.WriteString("flowchart LR\n")
	for c, g := range graphs {
		fmt.Fprintf(b, "  subgraph c%d[\"%s\"]\n", c, mermaidText(g.Cluster))
		index := g.indices()
		for i, n := range g.Nodes {
			fmt.Fprintf(b, "    c%dn%d[\"%s\"]\n", c, i, mermaidText(n.label()))
			if n.State != Enabled {
				fmt.Fprintf(b, "    style c%dn%d stroke-dasharray: 4\n", c, i)
			}
			for _, id := range n.DependsOn {
				fmt.Fprintf(b, "    c%dn%d --> c%dn%d\n", c, index[id], c, i)
			}
		}
		b.WriteString("  end\n")
	}
}

// mermaidText spells out whatever Mermaid could read as syntax, Markdown or HTML.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ()-./", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
