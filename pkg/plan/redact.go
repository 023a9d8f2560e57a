package plan

import (
	"cmp"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

// redaction takes the secrets of both revisions out of what a comparison reports.
type redaction struct{ redactor *mask.Redactor }

// newRedaction puts the head first, so that its hidden objects are named as check names them.
func newRedaction(base, head *fleet.Rendered) redaction {
	var clusters []*render.Cluster
	for _, r := range []*fleet.Rendered{head, base} {
		if r != nil {
			clusters = append(clusters, r.Cluster)
		}
	}
	return redaction{mask.For(clusters...)}
}

func (r redaction) redactChange(change Change) Change {
	if change.Reason != "" {
		change.Reason = r.redactor.About(change.Object, change.Reason)
	}
	change.Object, change.Owner, change.From = r.redactor.Ref(change.Object), r.redactor.Ref(change.Owner), r.redactor.Ref(change.From)
	return change
}

// inBrackets gives the names of a StatefulSet's claims for a message, or nothing if a secret has shaped them.
func (r redaction) inBrackets(claims string, forms ...*render.Object) string {
	for _, set := range forms {
		spec := r.redactor.Marks(set).Key("spec")
		if cmp.Or(spec.Key("volumeClaimTemplates"), spec.Key("replicas"), spec.Key("ordinals")) != nil {
			return ""
		}
	}
	return " (" + claims + ")"
}

// redactFindings also names the cluster in each finding.
func (c *comparison) redactFindings() {
	for i, f := range c.findings {
		f.Clusters = []string{cmp.Or(c.head.Rendered, c.base.Rendered).Name}
		c.findings[i] = c.redactor.Finding(f)
	}
}
