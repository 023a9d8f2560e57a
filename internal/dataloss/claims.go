package dataloss

import (
	"fmt"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// The fields of a StatefulSet's retention policy.
const (
	whenDeleted = "whenDeleted"
	whenScaled  = "whenScaled"
)

// MakesClaims reports whether an object is a StatefulSet with claim templates.
func MakesClaims(o manifest.Object) bool {
	return o.ID().Is("apps", "StatefulSet") && len(o.List("spec", "volumeClaimTemplates")) > 0
}

func claimLoss(set Object, when, what string) Loss {
	switch policy := []string{"spec", "persistentVolumeClaimRetentionPolicy", when}; {
	case !MakesClaims(set.Object) || !set.mayHave("Delete", policy...):
		return Loss{}
	case set.has("Delete", policy...):
		return Loss{Certain, what}
	}
	return Loss{Possible, what}
}

// DeletesScaledClaims says how sure it is that a StatefulSet deletes the claims of the pods that it gives up.
func DeletesScaledClaims(set Object) Certainty { return claimLoss(set, whenScaled, "").Certainty }

// OnScale says which claims go with the pods that a changed StatefulSet no longer has. What names them.
func OnScale(before, after Object) Loss {
	if !MakesClaims(before.Object) {
		return Loss{}
	}
	first, end := ordinals(before.Object)
	if keptFirst, keptEnd := ordinals(after.Object); keptFirst > first {
		end = min(end, keptFirst)
	} else {
		first = max(first, keptEnd)
	}
	if first >= end {
		return Loss{}
	}
	return claimLoss(after, whenScaled, claimNames(before.Object, first, end))
}

// ClaimNames names the claims of all of a StatefulSet's pods.
func ClaimNames(set manifest.Object) string {
	first, end := ordinals(set)
	return claimNames(set, first, end)
}

// ordinals gives the first pod of a StatefulSet, and the one after its last.
func ordinals(set manifest.Object) (first, end int64) {
	first, _ = set.Get("spec", "ordinals", "start").(int64)
	if replicas, ok := set.Get("spec", "replicas").(int64); ok {
		return first, first + replicas
	}
	return first, first + 1
}

func claimNames(set manifest.Object, first, end int64) string {
	var names []string
	for _, template := range set.Maps("spec", "volumeClaimTemplates") {
		names = append(names, fmt.Sprintf("%s-%s-%d", template.Name(), set.Name(), first))
	}
	if end > first+1 {
		return strings.Join(names, ", ") + " and up"
	}
	return strings.Join(names, ", ")
}
