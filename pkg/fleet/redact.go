package fleet

import (
	"cmp"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/validate"
)

// Attribute names the cluster in findings, and takes Secrets' values out of them.
func (r *Rendered) Attribute(findings []finding.Finding) []finding.Finding {
	if len(findings) == 0 {
		return findings
	}
	clusters, redactor := []string{r.Name}, mask.For(r.Cluster)
	for i, f := range findings {
		f.Clusters = clusters
		findings[i] = redactor.Finding(f)
	}
	return findings
}

// Report makes a finding of a problem of a rendered object, at the place where the field is written.
func Report(object *render.Object, p validate.Problem) finding.Finding {
	f := object.Finding(p.Severity, p.Code, p.Path, p.Message)
	f.Hint = p.Hint
	if p.AtKey() {
		f.Position, f.SetAt = cmp.Or(object.Locate(p.Path).Key, f.Position), manifest.Position{}
	} else if _, written := p.Path.In(object.Data); written && p.Code != validate.WrongType && object.IsSensitive(p.Path) {
		f = object.Finding(p.Severity, p.Code, p.Path, "the API server objects to this field; the reason is not shown, because it holds a value from a Secret")
		f.Cleared = true
	}
	return f
}
