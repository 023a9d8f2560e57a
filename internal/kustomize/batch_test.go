package kustomize

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/keelson/keelson/pkg/source"
)

func TestBatchesGiveWhatOneBuildGives(t *testing.T) {
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a0}}"
	const binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, subjects: [{kind: ServiceAccount, name: a0}]}"
	for _, c := range []struct {
		kustomization, last string
		apart, fails        bool
	}{
		{last: binding, apart: true},
		{kustomization: "labels: [{pairs: {a: b}}]\nimages: [{name: a, newTag: b}]", last: binding, apart: true},
		{kustomization: "namePrefix: x-", last: binding},
		{kustomization: "namespace: x", last: binding},
		{last: account, apart: true, fails: true},
		{last: "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a0, namespace: default}}", apart: true, fails: true},
		{last: "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a0, annotations: {config.kubernetes.io/local-config: 'true'}}}", fails: true},
		{last: "kind: [", apart: true, fails: true},
	} {
		artifact, list := source.NewArtifact(), ""
		for i := range 3 * batchSize {
			list += fmt.Sprintf("%d.yaml, ", i)
			artifact.AddData(fmt.Sprintf("%d.yaml", i), "", fmt.Appendf(nil, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a%d}}", i))
		}
		artifact.AddData("last.yaml", "", []byte(c.last))
		artifact.AddData("kustomization.yaml", "", []byte("resources: ["+list+"last.yaml]\n"+c.kustomization))
		b := collect(artifact, Spec{})
		got, err := b.build()
		want, _ := run(b.contents(), ".", false)
		if b.keepsObjectsApart() != c.apart || (err != nil) != c.fails || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %v, %v\nwant %v", c, got, err, want)
		}
	}
}
