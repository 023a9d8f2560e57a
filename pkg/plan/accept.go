package plan

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
)

// accept turns the losses that are named, sure or possible, into accepted ones. Each finding is of one cluster.
func accept(findings []finding.Finding, names []string, revisions *fleet.Revisions) []finding.Finding {
	used := map[string]bool{}
	for i := range findings {
		f := &findings[i]
		if !isLoss(f.Code) {
			continue
		}
		for _, name := range []string{f.Object.String(), f.Clusters[0] + ":" + f.Object.String()} {
			if slices.Contains(names, name) {
				used[name] = true
				f.Severity, f.Code, f.Hint, f.Unchecked = finding.Warning, AcceptedLoss, "", 0
			}
		}
	}
	for _, name := range names {
		if used[name] || !revisions.Decides(acceptedOn(name)) {
			continue
		}
		hint := "remove it, so that it cannot accept a later loss; the form is [CLUSTER:]Kind/namespace/name"
		findings = append(findings, finding.Finding{Severity: finding.Warning, Code: UnusedAccept, Message: "no loss is named " + name, Hint: hint})
	}
	return findings
}

// acceptedOn gives the cluster of [CLUSTER:]Kind/namespace/name. Names of objects may have colons too.
func acceptedOn(name string) string {
	cluster, object, _ := strings.Cut(name, ":")
	if !strings.Contains(object, "/") {
		return ""
	}
	return cluster
}
