package server

import "testing"

func TestAWriteThatLosesDataNeedsAcknowledgment(t *testing.T) {
	n := serveNamespace(t)
	n.put(t, "", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`)
	scale := n.object(t, "{kind: StatefulSet, group: apps, namespace: NS, name: db, replicas: 0}")
	review := n.call(t, 200, verdictPath, scale)
	equal(t, review.Get("verdict", "dataLoss"), "certain")
	equal(t, review.Get("verdict", "headline"), "This change destroys data.")
	n.call(t, 428, writePath, confirmed(scale, review).Without("acknowledgment"))
}

func TestTheOwnerOfAnObjectWithoutLabelsIsFound(t *testing.T) {
	n := serveNamespace(t)
	n.kustomization(t, "")
	n.put(t, "someone", deployment(""))
	review := n.call(t, 200, verdictPath, n.about(t, "replicas: 5"))
	equal(t, review.Get("verdict", "owner", "name"), "apps")
	equal(t, review.Get("verdict", "outcome"), "unknown")
}
