package guard

import (
	"cmp"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// applicationSet mirrors the ApplicationSet controller, which overwrites an
// Application's whole spec and metadata, declared or not.
type applicationSet struct{ *trial }

// updatesApplications goes by the controller's own policy, if it has one that no set may override.
func (o *Owner) updatesApplications() bool {
	policy := o.Object.Text("spec", "syncPolicy", "applicationsSync")
	if global := o.Settings.Text("data", "applicationsetcontroller.policy"); global != "" &&
		(policy == "" || o.Settings.Text("data", "applicationsetcontroller.enable.policy.override") != "true") {
		policy = global
	}
	return policy != "create-only" && policy != "create-delete"
}

func (s applicationSet) exempt() (Result, bool) { return Result{}, false }

func (s applicationSet) reapplied() []manifest.Object { return nil }

func (s applicationSet) hold() *hold {
	if condition(s.owner.Object, "ErrorOccurred").Text("status") != "True" {
		return nil
	}
	return &hold{reason: "The ApplicationSet reports an error.", until: "when the ApplicationSet is repaired, if not before"}
}

func (s applicationSet) deleted() Result {
	return s.hold().delay("The ApplicationSet generates this Application, so it creates it again.", "at once")
}

func (s applicationSet) written(fields []field) []Result {
	ignore := s.argoRules(slices.DeleteFunc(s.owner.Object.Maps("spec", "ignoreApplicationDifferences"), func(rule manifest.Object) bool {
		return cmp.Or(rule.Text("name"), s.id.Name) != s.id.Name
	}))
	results := make([]Result, len(fields))
	for i, f := range fields {
		inList := slices.ContainsFunc(f.path, func(to step) bool { return to.InList })
		switch ignored := ignore.byPath(s.trial, f); {
		case !f.path.under("spec") && !f.path.under("metadata"):
			results[i] = stays("The ApplicationSet writes only the spec and metadata.")
		case !s.owner.updatesApplications():
			results[i] = stays("The ApplicationSet's sync policy never updates an Application.")
			if gap, ok := s.owner.gap(NeedSettings); ok {
				results[i] = unknown("The ApplicationSet's own sync policy never updates an Application, but its controller's may. " + gap.String())
			}
		case s.preserves(f):
			results[i] = stays("The ApplicationSet preserves this key.")
		case ignored && inList:
			results[i] = stays("ignoreApplicationDifferences covers this field. It is lost if anything else in its list changes.")
		case ignored:
			results[i] = stays("ignoreApplicationDifferences covers this field.")
		default:
			results[i] = s.hold().delay("The ApplicationSet overwrites the whole spec and metadata, also fields that its template omits.", "at once")
		}
	}
	return results
}

// preserves reports whether a label or annotation is copied over the template's. One that was removed cannot be.
func (s applicationSet) preserves(f field) bool {
	p := f.path
	if len(p) != 3 || !p.isLabelOrAnnotation() {
		return false
	}
	if _, templated := p.in(s.owner.Object.Map("spec", "template")); templated && !f.has {
		return false
	}
	keys := s.owner.Object.Texts("spec", "preservedFields", p.key(1))
	if p.key(1) == "annotations" {
		keys = append(keys, "argocd.argoproj.io/refresh", "argocd.argoproj.io/hydrate", "notified.notifications.argoproj.io")
	}
	return slices.Contains(keys, p.key(0))
}
