package plan

import (
	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

// redaction takes the secrets of both revisions out of what a comparison reports.
type redaction struct{ masker *mask.Masker }

func newRedaction(base, head *fleet.Rendered) redaction {
	var clusters []*render.Cluster
	for _, r := range []*fleet.Rendered{base, head} {
		if r != nil {
			clusters = append(clusters, r.Cluster)
		}
	}
	return redaction{mask.For(clusters...)}
}

func (r redaction) redactChange(change Change) Change {
	hide := r.masker.Text
	change.Reason, change.Object.Name, change.Object.Namespace = hide(change.Reason), hide(change.Object.Name), hide(change.Object.Namespace)
	return change
}

// redactFindings also names the cluster in each finding.
func (c *comparison) redactFindings() {
	for _, s := range []side{c.base, c.head} {
		if s.Rendered != nil {
			c.findings = s.Attribute(c.findings)
		}
	}
}
