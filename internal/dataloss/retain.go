package dataloss

import (
	"slices"
	"strings"
)

// The operators that manage cloud resources, by how their API groups end.
const (
	upbound         = ".upbound.io"
	crossplane      = ".crossplane.io"
	ack             = ".services.k8s.aws"
	configConnector = ".cnrm.cloud.google.com"
)

func cloudOperator(group string) string {
	for _, operator := range []string{upbound, crossplane, ack, configConnector} {
		if strings.HasSuffix(group, operator) {
			return operator
		}
	}
	return ""
}

// cloudDataKinds lists the buckets and databases of an API group, if it is a cloud operator's.
func cloudDataKinds(group string) []string {
	service, _, _ := strings.Cut(group, ".")
	if cloudOperator(group) == "" || !slices.Contains([]string{"s3", "rds", "dynamodb", "efs", "sql", "storage", "database"}, service) {
		return nil
	}
	return []string{"Bucket", "StorageBucket", "Account", "Instance", "Cluster", "DBInstance", "DBCluster", "RDSInstance",
		"Table", "FileSystem", "Database", "DatabaseInstance", "SQLInstance", "SQLDatabase"}
}

// Retains reports whether an object is sure to leave its data behind when it is deleted.
func Retains(o Object) bool {
	id := o.ID()
	switch cloudOperator(id.Group) {
	case upbound, crossplane:
		return crossplaneOrphans(o)
	case ack:
		return o.has("retain", "metadata", "annotations", "services.k8s.aws/deletion-policy")
	case configConnector:
		return o.has("abandon", "metadata", "annotations", "cnrm.cloud.google.com/deletion-policy")
	}
	switch {
	case id.Is("", "PersistentVolume"):
		// The server's default is Retain.
		return o.Get("spec", "persistentVolumeReclaimPolicy") == nil || o.has("Retain", "spec", "persistentVolumeReclaimPolicy")
	case id.Is("snapshot.storage.k8s.io", "VolumeSnapshotContent"):
		return o.has("Retain", "spec", "deletionPolicy")
	case id.Is("postgresql.cnpg.io", "Database"):
		return o.Get("spec", "databaseReclaimPolicy") == nil || o.has("retain", "spec", "databaseReclaimPolicy")
	}
	return false
}

// crossplaneOrphans mirrors Crossplane's ShouldDelete: management policies other
// than the default win, and the namespaced kinds have no deletionPolicy.
func crossplaneOrphans(o Object) bool {
	policies := o.List("spec", "managementPolicies")
	switch {
	case o.isUnknown("spec", "managementPolicies"), o.isUnknown("spec", "deletionPolicy"), slices.Contains(policies, "Delete"):
		return false
	case len(policies) > 0 && !slices.Contains(policies, "*"):
		return true
	}
	return o.Text("spec", "deletionPolicy") == "Orphan" && !strings.Contains(o.ID().Group, ".m.")
}
