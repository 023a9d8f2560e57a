package guard_test

import (
	"fmt"

	"github.com/keelson/keelson/pkg/guard"
)

func ExampleJudge() {
	live := object(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {mode: prod}}`)
	change := guard.Change{Before: live, After: live.With("debug", "data", "mode"), Manager: "kubectl-edit"}
	verdict := guard.Judge(change, guard.Evidence{Owners: []guard.Owner{{
		OwnerRef: guard.OwnerRef{Kind: guard.Kustomization, Namespace: "flux-system", Name: "apps"},
		Object:   object(`{spec: {interval: 10m}}`),
		Source:   &guard.Source{Name: "the source", Object: live},
	}}})
	fmt.Println(verdict.Outcome, verdict.When)
	fmt.Println(verdict.Summary)
	// Output:
	// undone at the next reconcile, within 10m
	// Flux Kustomization flux-system/apps will undo this change. The source declares this field.
}
