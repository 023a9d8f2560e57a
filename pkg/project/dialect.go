package project

import (
	"fmt"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// Dialect is one of the two meanings that Kustodian's releases gave the same files.
type Dialect string

const (
	// OptIn deploys the templates that a cluster lists, and passes the namespace as a value.
	OptIn Dialect = "opt-in"
	// OptOut deploys all that a cluster does not disable, and sets targetNamespace.
	OptOut Dialect = "opt-out"
)

// ParseDialect reads a dialect by its name. The empty name leaves it to the project.
func ParseDialect(name string) (Dialect, error) {
	if d := Dialect(name); d == "" || d == OptIn || d == OptOut {
		return d, nil
	}
	return "", fmt.Errorf("unknown dialect %q: use opt-in or opt-out", name)
}

// sign is something that only one dialect's releases could read.
type sign struct {
	what string
	at   manifest.Position
}

// signs holds the first sign of each dialect.
type signs struct{ optIn, optOut sign }

func (s *signs) note(dialect Dialect, at manifest.Document, what string) {
	if dialect == OptIn {
		s.merge(signs{optIn: sign{what, at.Position()}})
	} else {
		s.merge(signs{optOut: sign{what, at.Position()}})
	}
}

func (s *signs) merge(other signs) {
	if s.optIn.what == "" {
		s.optIn = other.optIn
	}
	if s.optOut.what == "" {
		s.optOut = other.optOut
	}
}

func (d *decoder) noteDisabled(enabled *bool, doc manifest.Document) {
	if !isTrue(enabled, true) {
		d.disabled = append(d.disabled, doc.Field("enabled").Position())
	}
}

// settleDialect goes by certain signs only, since a wrong guess deploys or removes workloads.
func (p *Project) settleDialect(s signs) {
	const hint = "under spec: in " + File + " add 'dialect: opt-in' if a cluster gets only the templates that it lists, " +
		"or 'dialect: opt-out' if it gets all that it does not disable"
	unclear := func(format string, args ...any) {
		f := p.Config.At("spec").Report(finding.Error, UnclearDialect, hint, format, args...)
		f.File = File
		p.add(f)
	}
	switch in, out := s.optIn.what != "", s.optOut.what != ""; {
	case p.Dialect != "":
	case in && out:
		unclear("the project has signs of both dialects: opt-in in %s (%s), opt-out in %s (%s)",
			s.optIn.what, s.optIn.at, s.optOut.what, s.optOut.at)
	case in:
		p.Dialect = OptIn
	case out:
		p.Dialect = OptOut
	default:
		unclear("the project could be in either dialect, and they deploy different things")
	}
}

// checkLeftovers warns of the switches that Kustodian may have been ignoring.
func (p *Project) checkLeftovers(disabled []manifest.Position) {
	if p.DeclaresDialect() || p.Dialect == OptOut {
		return
	}
	for _, at := range disabled {
		p.add(finding.Finding{
			Severity: finding.Warning, Code: LeftoverDisabled, Position: at,
			Message: "keelson obeys enabled: false, but Kustodian's opt-in releases deployed this all the same",
			Hint:    "if it is live and should stay, remove the line; then set spec.dialect in " + File,
		})
	}
}

// checkTargetNamespace refuses to guess for a project from the releases between the dialects.
func (p *Project) checkTargetNamespace() {
	if p.Dialect != OptIn || p.Config.Spec.TargetNamespace != nil {
		return
	}
	for _, t := range p.Templates {
		if i := slices.IndexFunc(t.Spec.Kustomizations, func(k *Kustomization) bool { return k.Namespace.Create != nil }); i >= 0 {
			p.add(t.Spec.Kustomizations[i].At("namespace", "create").Report(finding.Error, UnclearDialect,
				"under spec: in "+File+" add 'target_namespace: true' if your live Flux Kustomizations have targetNamespace, else 'target_namespace: false'",
				"namespace.create dates from releases that set targetNamespace, but later opt-in releases do not, and objects would move"))
			return
		}
	}
}

// DeclaresDialect reports whether kustodian.yaml sets spec.dialect. Kustodian does
// not know the key, so a project without it may have been deployed by Kustodian.
func (p *Project) DeclaresDialect() bool { return p.Config.Spec.Dialect != "" }

// TargetNamespace reports whether Flux moves objects into their kustomization's namespace.
func (p *Project) TargetNamespace() bool {
	return isTrue(p.Config.Spec.TargetNamespace, p.Dialect == OptOut)
}

func isTrue(value *bool, unset bool) bool {
	if value == nil {
		return unset
	}
	return *value
}
