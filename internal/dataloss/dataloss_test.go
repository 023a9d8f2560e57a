package dataloss_test

import (
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/pkg/manifest"
)

// object reads "apiVersion Kind spec". A value with ${ in it is unknown.
func object(t *testing.T, text string) dataloss.Object {
	t.Helper()
	parts := strings.SplitN(text, " ", 3)
	docs, err := manifest.Parse("", []byte("{apiVersion: "+parts[0]+", kind: "+parts[1]+", metadata: {name: db}, spec: "+parts[2]+"}"))
	if err != nil {
		t.Fatal(err)
	}
	data, err := docs[0].Object(manifest.Kubectl)
	if err != nil {
		t.Fatal(err)
	}
	return dataloss.Object{Object: data, Unknown: func(field manifest.Path) bool {
		value, _ := field.In(data)
		text, _ := value.(string)
		return strings.Contains(text, "${")
	}}
}

const set = "apps/v1 StatefulSet {volumeClaimTemplates: [{metadata: {name: data}}], "

func TestOnDelete(t *testing.T) {
	for want, objects := range map[dataloss.Certainty][]string{
		dataloss.Certain: {
			"v1 PersistentVolumeClaim {}",
			"v1 PersistentVolume {persistentVolumeReclaimPolicy: Delete}",
			`v1 PersistentVolume {persistentVolumeReclaimPolicy: "${policy}"}`,
			"postgresql.cnpg.io/v1 Cluster {}",
			"postgresql.cnpg.io/v1 Database {databaseReclaimPolicy: delete}",
			"scylla.scylladb.com/v1 ScyllaCluster {}",
			"objectbucket.io/v1alpha1 ObjectBucketClaim {}",
			"s3.aws.upbound.io/v1beta1 Bucket {}",
			"shop.example.com/v1 Ledger {}",
			"apiextensions.k8s.io/v1 CustomResourceDefinition {group: postgresql.cnpg.io, names: {kind: Cluster}}",
			set + "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}",
		},
		dataloss.Possible: {
			"v1 Namespace {}",
			"project.openshift.io/v1 Project {}",
			"kms.aws.upbound.io/v1beta1 Key {}",
			"ecr.aws.upbound.io/v1beta1 Repository {forProvider: {forceDelete: true}}",
			"apiextensions.k8s.io/v1 CustomResourceDefinition {group: shop.example.com, names: {kind: Widget}}",
			"operator.victoriametrics.com/v1beta1 VMCluster {vmstorage: {storage: {volumeClaimTemplate: {spec: {}}}}}",
			"operator.victoriametrics.com/v1beta1 VMSingle {storage: {resources: {requests: {storage: 1Gi}}}}",
			"monitoring.coreos.com/v1 Prometheus {storage: {volumeClaimTemplate: {spec: {}}}}",
			"infra.contrib.fluxcd.io/v1alpha2 Terraform {destroyResourcesOnDeletion: true}",
			"tf.upbound.io/v1beta1 Workspace {}",
			"shop.example.com/v1 StorageBucket {}",
			"shop.example.com/v1 XPostgreSQLInstance {}",
			"shop.example.com/v1 Search {nodes: [{persistence: {size: 1Gi}}]}",
			"shop.example.com/v1 Search {storageClassName: fast}",
			set + `persistentVolumeClaimRetentionPolicy: {whenDeleted: "${policy}"}}`,
		},
		dataloss.None: {
			"v1 PersistentVolume {persistentVolumeReclaimPolicy: Retain}",
			"v1 PersistentVolume {}",
			"postgresql.cnpg.io/v1 Database {}",
			"s3.aws.upbound.io/v1beta1 Bucket {deletionPolicy: Orphan}",
			"source.toolkit.fluxcd.io/v1 Bucket {}",
			"helm.toolkit.fluxcd.io/v2 HelmRelease {values: {persistence: {size: 1Gi}}}",
			"monitoring.coreos.com/v1 Prometheus {storage: {emptyDir: {}}}",
			"monitoring.coreos.com/v1 Prometheus {storage: {ephemeral: {volumeClaimTemplate: {spec: {}}}}}",
			"infra.contrib.fluxcd.io/v1alpha2 Terraform {}",
			"volsync.backube/v1alpha1 ReplicationSource {restic: {storageClassName: fast}}",
			"shop.example.com/v1 Search {persistence: {enabled: false, size: 1Gi}}",
			"shop.example.com/v1 Search {volumes: [{persistentVolumeClaim: {claimName: data}}]}",
			"apps/v1 Deployment {}",
			set + "replicas: 1}",
		},
	} {
		for _, text := range objects {
			if got := (dataloss.Rules{Kinds: []string{"ledgers"}}).OnDelete(object(t, text)); got.Certainty != want {
				t.Errorf("%s: got %+v, want certainty %d", text, got, want)
			}
		}
	}
}

func TestOnScale(t *testing.T) {
	const deletes = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, "
	before := object(t, set+"replicas: 3}")
	for after, want := range map[string]string{
		deletes + "replicas: 2}":                       "data-db-2",
		deletes + "replicas: 0}":                       "data-db-0 and up",
		deletes + "replicas: 3, ordinals: {start: 1}}": "data-db-0",
		deletes + "replicas: 4}":                       "",
		"replicas: 0}":                                 "",
	} {
		if got := dataloss.OnScale(before, object(t, set+after)); got.What != want {
			t.Errorf("%s: got %+v, want %q", after, got, want)
		}
	}
}

func TestCascades(t *testing.T) {
	const kustomization = "kustomize.toolkit.fluxcd.io/v1 Kustomization "
	for text, want := range map[string]bool{
		kustomization + "{prune: true}":                          true,
		kustomization + `{prune: "${prune}"}`:                    true,
		kustomization + "{prune: false, deletionPolicy: Delete}": true,
		kustomization + "{prune: false}":                         false,
		kustomization + "{prune: true, deletionPolicy: Orphan}":  false,
		kustomization + "{prune: true, suspend: true}":           false,
		"helm.toolkit.fluxcd.io/v2 HelmRelease {}":               true,
		"argoproj.io/v1alpha1 Application {}":                    false,
	} {
		if got := dataloss.Cascades(object(t, text)); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
