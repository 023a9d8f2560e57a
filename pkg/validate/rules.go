package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/apiserver"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// rules is all that decides on one version of one kind, or the problem that stands in its way.
type rules struct {
	problem *Problem

	shape  *schema.Shape
	server *apiserver.Kind
	// crd is nil for a built-in kind.
	crd      *schema.CRD
	warnings Problems
}

func without(severity finding.Severity, code finding.Code, key, message, hint string) *rules {
	return &rules{problem: &Problem{severity, code, manifest.Keys(key), message, hint}}
}

func (v *Validator) rulesFor(object manifest.Object, crds *schema.CRDs) *rules {
	apiVersion, kind := object.APIVersion(), object.Kind()
	if builtin := v.minor.Builtin(apiVersion, kind); builtin != nil {
		return v.builtins.Get(builtin, func() *rules {
			server := apiserver.Builtin(apiVersion, kind)
			if server == nil {
				return without(finding.Error, UnknownKind, "kind", kind+" is a request that the server does not store, so it cannot be applied", "")
			}
			return &rules{shape: builtin.Shape(), server: server}
		})
	}
	group, version := manifest.SplitAPIVersion(apiVersion)
	if crd := crds.Find(group, kind); crd != nil {
		return v.customs.Get(customKey{crd.Digest, version}, func() *rules { return v.compile(crd, version) })
	}
	return v.explainUnknown(apiVersion, kind, crds)
}

func (v *Validator) compile(crd *schema.CRD, version string) (r *rules) {
	apiVersion, entry := crd.Group+"/"+version, crd.Version(version)
	served := strings.Join(crd.APIVersions(), " or ")
	switch {
	case entry == nil && crd.Origin != "":
		return without(finding.Info, NoSchema, "apiVersion",
			fmt.Sprintf("no schema for %s %s: the built-in one, from Flux %s, has only %s", apiVersion, crd.Kind, crd.Origin, served),
			"move to "+served+", or give the CRDs of your Flux release with --crds")
	case entry == nil && served == "":
		return without(finding.Error, UnknownKind, "apiVersion", "the CRD of "+crd.Kind+" serves no version", "")
	case entry == nil:
		return without(finding.Error, UnknownKind, "apiVersion", fmt.Sprintf("the CRD of %s does not serve %s", crd.Kind, apiVersion), "use "+served)
	}
	unusable := func(cause any) *rules {
		return without(finding.Info, NoSchema, "kind", fmt.Sprintf("no schema for %s %s: its CRD is invalid: %v", apiVersion, crd.Kind, cause), "")
	}
	defer func() {
		if cause := recover(); cause != nil {
			r = unusable(cause)
		}
	}()
	server, err := apiserver.Custom(apiVersion, crd.Kind, crd.Namespaced, entry, int(v.minor))
	if err != nil {
		return unusable(err)
	}
	r = &rules{shape: crd.Shape(version, v.minor), server: server, crd: crd}
	if entry.Bool("deprecated") {
		message := cmp.Or(entry.Text("deprecationWarning"), apiVersion+" "+crd.Kind+" is deprecated")
		r.warnings = Problems{{finding.Warning, DeprecatedAPI, manifest.Keys("apiVersion"), message, ""}}
	}
	return r
}

// explainUnknown tells a kind that no cluster of this minor has from one that some cluster may have.
func (v *Validator) explainUnknown(apiVersion, kind string, crds *schema.CRDs) *rules {
	group, version := manifest.SplitAPIVersion(apiVersion)
	name := apiVersion + " " + kind
	var servedAs, siblings []string
	for _, builtin := range v.minor.Builtins() {
		if builtin.Kind == kind && !strings.Contains(builtin.APIVersion, "beta") {
			servedAs = append(servedAs, builtin.APIVersion)
		}
		if g, _ := manifest.SplitAPIVersion(builtin.APIVersion); g == group {
			siblings = append(siblings, builtin.Kind)
		}
	}
	hint := didYouMean(kind, append(crds.Suggestions(group), siblings...))
	// Only a group with a dot can hold custom kinds.
	builtinGroup := len(siblings) > 0 || !strings.Contains(group, ".")
	if len(servedAs) > 0 && (builtinGroup || finding.Closest(apiVersion, servedAs) != "") {
		hint = "use apiVersion: " + slices.Max(servedAs)
	}
	removed := schema.Minor(apiserver.Removed(apiVersion, kind))
	known := apiserver.Knows(apiVersion, kind)
	prerelease := strings.Contains(version, "alpha") || strings.Contains(version, "beta")
	switch since := firstMinor(apiVersion, kind); {
	case removed != 0 && removed <= v.minor:
		if kind == "PodSecurityPolicy" {
			hint = "use Pod Security Admission: label the namespace with pod-security.kubernetes.io/enforce"
		}
		return without(finding.Error, RemovedAPI, "apiVersion", fmt.Sprintf("%s was removed in Kubernetes %s", name, removed), hint)
	case since > v.minor:
		return without(finding.Error, UnknownKind, "apiVersion", fmt.Sprintf("%s needs Kubernetes %s or later, not %s", name, since, v.minor), hint)
	case known && prerelease:
		return without(finding.Info, NoSchema, "apiVersion",
			fmt.Sprintf("no schema for %s: Kubernetes %s does not serve it by default", name, v.minor), hint)
	case !strings.Contains(group, "."), builtinGroup && !prerelease && hint != "":
		key := "kind"
		if len(servedAs) > 0 || len(siblings) == 0 {
			key = "apiVersion"
		}
		return without(finding.Error, UnknownKind, key, fmt.Sprintf("Kubernetes %s has no %s", v.minor, name), hint)
	}
	return without(finding.Info, NoSchema, "kind", "no schema for "+name, cmp.Or(hint, "give its CRD with --crds"))
}

func firstMinor(apiVersion, kind string) schema.Minor {
	if schema.Newest().Builtin(apiVersion, kind) == nil {
		return 0
	}
	minors := schema.Minors()
	return minors[slices.IndexFunc(minors, func(m schema.Minor) bool { return m.Builtin(apiVersion, kind) != nil })]
}
