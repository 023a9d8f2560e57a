package plan

import (
	"fmt"
	"reflect"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// scaleDownLoss reports the claims that go with the pods that a StatefulSet no longer has.
func (c *comparison) scaleDownLoss(earlier, object *render.Object) {
	certainty := dataloss.DeletesScaledClaims(forLoss(object))
	if certainty == dataloss.None || !dataloss.MakesClaims(earlier.Data) {
		return
	}
	f := fate{unsure: certainty == dataloss.Possible, remedy: "set persistentVolumeClaimRetentionPolicy.whenScaled: Retain"}
	field, start := specField.Key("replicas"), specField.Key("ordinals", "start")
	if !reflect.DeepEqual(earlier.Data.Get("spec", "ordinals"), object.Data.Get("spec", "ordinals")) || mayChangeUnseen(earlier, object, start) {
		field = start
	}
	cause, claims := deletingPolicy("whenScaled", certainty), "claims of "+object.Ref.String()
	switch lost := dataloss.OnScale(forLoss(earlier), forLoss(object)); {
	case mayChangeUnseen(earlier, object, start), mayChangeUnseen(earlier, object, specField.Key("replicas")):
		cause, f.unsure = cause+", and may shrink by a value that is not in Git", true
	case lost.Certainty != dataloss.None:
		cause, claims = cause+", and shrinks", claims+c.inBrackets(lost.What, earlier, object)
	default:
		return
	}
	found := c.loss(object, f, fmt.Sprintf("%s %s with their data: %s", claims, f.deletedAs("are"), cause))
	found.Position = object.Locate(field).Position
	c.findings = append(c.findings, found)
}

// deletingPolicy words a field of a StatefulSet's retention policy that deletes claims, or may.
func deletingPolicy(when string, certainty dataloss.Certainty) string {
	if certainty == dataloss.Possible {
		return "its " + when + " has a value that is not in Git"
	}
	return "it has " + when + ": Delete"
}

// claimsFate reports the claims of a StatefulSet that is deleted. They go by its policy or with its Namespace, and else stay.
func (c *comparison) claimsFate(set *render.Object, f fate) []finding.Finding {
	k := c.key(set)
	certainty := c.rules.OnDelete(forLoss(set)).Certainty
	claims := "the claims of " + k.id.String() + c.inBrackets(dataloss.ClaimNames(set.Data), set)
	switch namespace := c.deletion(key{k.cluster, manifest.ID{Kind: "Namespace", Name: k.id.Namespace}}); {
	case namespace != nil:
		f = namespace.because("Namespace %s is deleted", k.id.Namespace)
	case certainty != dataloss.None:
		f.cause, f.unsure = deletingPolicy("whenDeleted", certainty)+", and "+f.cause, f.unsure || certainty == dataloss.Possible
		f.remedy = "first set persistentVolumeClaimRetentionPolicy.whenDeleted: Retain in a commit of its own, and wait until Flux has applied that"
	case f.unsure || c.head.objects[k] != nil:
		return nil
	default:
		return []finding.Finding{c.about(set, finding.Warning, LeftBehind, claims+" stay in the cluster, and only a StatefulSet of this name takes them up again",
			"to list them: kubectl get pvc -n "+shellWord(k.id.Namespace))}
	}
	return []finding.Finding{c.loss(set, f, fmt.Sprintf("%s %s with their data: %s", claims, f.deletedAs("are"), f.cause))}
}
