package plan

import (
	"fmt"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// claimTemplates is empty for anything but a StatefulSet that makes claims.
func claimTemplates(object *render.Object) []manifest.Object {
	if !object.Ref.ID().Is("apps", "StatefulSet") {
		return nil
	}
	return object.Data.Maps("spec", "volumeClaimTemplates")
}

// retention gives a field of a StatefulSet's retention policy: whenDeleted or whenScaled.
func retention(when string) manifest.Path {
	return specField.Key("persistentVolumeClaimRetentionPolicy", when)
}

func mayDeleteClaims(object *render.Object, when string) bool {
	policy, _ := retention(when).In(object.Data)
	return len(claimTemplates(object)) > 0 && (policy == "Delete" || policy != nil && object.IsUnknown(retention(when)))
}

// deletingPolicy words a policy of which [mayDeleteClaims] holds.
func deletingPolicy(set *render.Object, when string) (cause string, unsure bool) {
	if set.IsUnknown(retention(when)) {
		return "its " + when + " has a value that is not in Git", true
	}
	return "it has " + when + ": Delete", false
}

// ordinals gives the first pod of a StatefulSet, and the one after its last.
func ordinals(set *render.Object) (first, end int64) {
	first, _ = set.Data.Get("spec", "ordinals", "start").(int64)
	if replicas, ok := set.Data.Get("spec", "replicas").(int64); ok {
		return first, first + replicas
	}
	return first, first + 1
}

// claimNames names the claims of a StatefulSet's pods from one ordinal up to another.
func claimNames(set *render.Object, first, end int64) string {
	var names []string
	for _, template := range claimTemplates(set) {
		names = append(names, fmt.Sprintf("%s-%s-%d", template.Name(), set.Ref.Name, first))
	}
	if end > first+1 {
		return strings.Join(names, ", ") + " and up"
	}
	return strings.Join(names, ", ")
}

// scaleDownLoss reports the claims that go with the pods that a StatefulSet no longer has.
func (c *comparison) scaleDownLoss(earlier, object *render.Object) {
	if !mayDeleteClaims(object, "whenScaled") || len(claimTemplates(earlier)) == 0 {
		return
	}
	cause, unsure := deletingPolicy(object, "whenScaled")
	first, end := ordinals(earlier)
	field := specField.Key("replicas")
	if keptFirst, keptEnd := ordinals(object); keptFirst > first {
		field, end = specField.Key("ordinals", "start"), min(end, keptFirst)
	} else {
		first = max(first, keptEnd)
	}
	claims := "claims of " + object.Ref.String()
	switch {
	case mayChangeUnseen(earlier, object, field):
		cause, unsure = cause+", and may shrink by a value that is not in Git", true
	case first < end:
		cause, claims = cause+", and shrinks", claims+" ("+claimNames(earlier, first, end)+")"
	default:
		return
	}
	f := fate{unsure: unsure, remedy: "set persistentVolumeClaimRetentionPolicy.whenScaled: Retain"}
	found := c.loss(object, f, fmt.Sprintf("%s %s with their data: %s", claims, f.deletedAs("are"), cause))
	found.Position = object.Locate(field).Position
	c.findings = append(c.findings, found)
}

// claimsFate reports the claims of a StatefulSet that is deleted. They go by its policy or with its Namespace, and else stay.
func (c *comparison) claimsFate(set *render.Object, f fate) []finding.Finding {
	k := c.key(set)
	first, end := ordinals(set)
	claims := fmt.Sprintf("the claims of %s (%s)", k.id, claimNames(set, first, end))
	switch namespace := c.deletion(key{k.cluster, manifest.ID{Kind: "Namespace", Name: k.id.Namespace}}); {
	case namespace != nil:
		f = namespace.because("Namespace %s is deleted", k.id.Namespace)
	case mayDeleteClaims(set, "whenDeleted"):
		policy, unsure := deletingPolicy(set, "whenDeleted")
		f.cause, f.unsure = policy+", and "+f.cause, f.unsure || unsure
		f.remedy = "first set persistentVolumeClaimRetentionPolicy.whenDeleted: Retain in a commit of its own, and wait until Flux has applied that"
	case f.unsure || c.head.objects[k] != nil:
		return nil
	default:
		return []finding.Finding{c.about(set, finding.Warning, LeftBehind, claims+" stay in the cluster, and only a StatefulSet of this name takes them up again",
			"to list them: kubectl get pvc -n "+shellWord(k.id.Namespace))}
	}
	return []finding.Finding{c.loss(set, f, fmt.Sprintf("%s %s with their data: %s", claims, f.deletedAs("are"), f.cause))}
}
