package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// lack is what one owner cannot know because one source of its variables cannot be read.
type lack struct {
	owner  *Owner
	source variableSource
	field  manifest.Path
	names  []string
	// objects counts those that use any of names.
	objects int
}

func (k *reconcile) lack(index int) *lack {
	l := &lack{owner: k.owner, source: k.vars.sources[index], field: postBuild.Key("substituteFrom").Index(index)}
	if l.source.object == k.owner.Object {
		l.field, l.source.id = postBuild.Key("substitute"), k.owner.ID()
	}
	if i := slices.IndexFunc(k.owner.lacks, func(other *lack) bool { return other.source.id == l.source.id }); i >= 0 {
		return k.owner.lacks[i]
	}
	k.owner.lacks = append(k.owner.lacks, l)
	return l
}

// checkSources notes each required source of variables that Git lacks, used or
// not: Flux fails without it. So it does on a new cluster if only it applies one.
func (k *reconcile) checkSources() {
	for i, s := range k.vars.sources {
		switch {
		case s.optional || s.object == k.owner.Object:
		case s.object == nil:
			k.lack(i)
		case s.object.Owner != nil && s.object.Owner.ID() == k.owner.ID():
			f := k.owner.Finding(finding.Warning, SelfSupplied, postBuild.Key("substituteFrom").Index(i),
				"needs "+s.id.String()+", which only this Kustomization applies, so it cannot start on a new cluster")
			f.Hint = "move it to a Kustomization that comes earlier, or apply it by hand once"
			k.owner.Report(f)
		}
	}
}

// lacking lists each unreadable source of variables once, at its first use.
func (c *Cluster) lacking() []finding.Finding {
	var order []objectKey
	groups := map[objectKey][]*lack{}
	for _, owner := range c.Owners {
		for _, l := range owner.lacks {
			key := objectKey{owner.Home, l.source.id}
			if groups[key] == nil {
				order = append(order, key)
			}
			groups[key] = append(groups[key], l)
		}
	}
	findings := make([]finding.Finding, len(order))
	for i, key := range order {
		findings[i] = c.describe(groups[key])
	}
	return findings
}

func (c *Cluster) describe(lacks []*lack) finding.Finding {
	first, objects := lacks[0], 0
	var names []string
	for _, l := range lacks {
		names, objects = append(names, l.names...), objects+l.objects
	}
	slices.Sort(names)
	id := first.source.id
	what := id.String() + " is not in Git"
	if first.source.object != nil {
		what = id.String() + " has values that are encrypted or come from outside Git"
	}
	f := first.owner.Unchecked(ExternalVariables, first.field, 1, what+"; Flux fails if the cluster lacks it too")
	if objects > 0 {
		f.Unchecked, f.Hint = objects, "supply values with --var NAME=VALUE or --var-file FILE"
		f.Message = fmt.Sprintf("%s, so fields with %s are not checked", what, strings.Join(slices.Compact(names), ", "))
	}
	if first.source.object != nil || first.source.optional {
		return f
	}
	var siblings []string
	for _, other := range c.List(first.owner.Home, "", id.Kind) {
		if other.Ref.Namespace == id.Namespace {
			siblings = append(siblings, other.Ref.Name)
		} else if other.Ref.Name == id.Name {
			f.Severity, f.Hint = finding.Warning, "there is one in "+other.Ref.Namespace+", but Flux looks only in the Kustomization's own namespace"
		}
	}
	if near := finding.Closest(id.Name, siblings); near != "" {
		f.Severity, f.Hint = finding.Warning, "did you mean "+near+"?"
	}
	return f
}
