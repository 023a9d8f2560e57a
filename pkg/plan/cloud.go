package plan

import (
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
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

// staysInCloud reports whether a live object is sure to have its operator leave the cloud resource when it is deleted.
func staysInCloud(object *render.Object) bool {
	annotated := func(key, value string) bool {
		return object.Data.Annotation(key) == value && !object.IsUnknown(manifest.Keys("metadata", "annotations", key))
	}
	stays := false
	switch cloudOperator(object.Ref.ID().Group) {
	case upbound, crossplane:
		stays = crossplaneOrphans(object)
	case ack:
		stays = annotated("services.k8s.aws/deletion-policy", "retain")
	case configConnector:
		stays = annotated("cnrm.cloud.google.com/deletion-policy", "abandon")
	}
	return stays && whyNotLive(object) == ""
}

// crossplaneOrphans mirrors Crossplane's ShouldDelete: management policies other
// than the default win, and the namespaced kinds have no deletionPolicy.
func crossplaneOrphans(object *render.Object) bool {
	policies := object.Data.List("spec", "managementPolicies")
	switch {
	case object.IsUnknown(specField.Key("managementPolicies")), object.IsUnknown(specField.Key("deletionPolicy")), slices.Contains(policies, "Delete"):
		return false
	case len(policies) > 0 && !slices.Contains(policies, "*"):
		return true
	}
	return object.Data.Text("spec", "deletionPolicy") == "Orphan" && !strings.Contains(object.Ref.ID().Group, ".m.")
}
