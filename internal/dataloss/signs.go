package dataloss

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/pkg/manifest"
)

// holdsOthers reports whether an operator deletes a namespace, a group of cloud resources or a release with an object.
func holdsOthers(id manifest.ID) bool {
	return id.Is("project.openshift.io", "Project") || id.Is("hnc.x-k8s.io", "SubnamespaceAnchor") || id.Is("capsule.clastix.io", "Tenant") ||
		id.Is("helm.cattle.io", "HelmChart") || id.Kind == "ResourceGroup" && strings.Contains(id.Group, "azure")
}

// destroysInfrastructure reports whether deleting an object runs terraform destroy, or the like.
func destroysInfrastructure(o Object) bool {
	id := o.ID()
	// Without its key, all that it encrypted is lost.
	if cloudOperator(id.Group) != "" && (id.Kind == "Workspace" || strings.HasPrefix(id.Group, "kms.") && strings.HasSuffix(id.Kind, "Key")) {
		return true
	}
	return slices.ContainsFunc([]string{"destroyResourcesOnDeletion", "destroyOnFinalize", "allowDestroyPlan", "forceDelete", "forceDestroy"}, func(key string) bool {
		return o.mayHave(true, "spec", key) || o.mayHave(true, "spec", "forProvider", key)
	})
}

var (
	// storeKind matches the ending of a kind that is named after a store.
	storeKind = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(Bucket|BucketClaim|Database|Volume|VolumeClaim|Disk|File[Ss]ystem|FileShare|Topic|StorageAccount)$|` +
			`(Postgres|Postgre[Ss][Qq][Ll]|SQL|[a-z]DB|^DB|Database|Mongo|Redis|Valkey|Etcd|Cassandra|Scylla|Click[Hh]ouse|Elasticsearch|OpenSearch|Kafka)` +
			`(Cluster|Instance|Server|FlexibleServer)?$`)
	})
	// claimKey matches a field that asks for a volume, whatever it holds.
	claimKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)((volumeClaim|pvc|dataVolume)(Templates?|Specs?)|storageClass(Name)?|(storage|disk|volume)Size(G[bi]?)?|allocatedStorage|storageGB)$`)
	})
	// storageKey matches a field that asks for a volume if it gives a size.
	storageKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(storage|persistence|persistentVolume|persistentVolumeClaim|pvc)$`)
	})
	quantity = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+(\.\d+)?[MGT]i?B?$|\$\{`) })
)

// storageSign says what suggests that a custom resource of an unknown kind holds data, or is empty.
func storageSign(o manifest.Object) string {
	id := o.ID()
	switch {
	case onlyDescribes(id):
		return ""
	case storeKind().MatchString(id.Kind):
		return "its kind is named like a store"
	}
	if field := storageField(o.Get("spec"), manifest.Keys("spec")); field != nil {
		return "it has " + field.String()
	}
	return ""
}

// onlyDescribes reports whether the storage that a kind names is that of other objects, or is scratch space.
func onlyDescribes(id manifest.ID) bool {
	return !strings.Contains(id.Group, ".") || slices.ContainsFunc([]string{
		".k8s.io", ".toolkit.fluxcd.io", ".fluxcd.controlplane.io", ".argoproj.io", ".apiextensions.crossplane.io", ".kro.run",
		".kyverno.io", ".gatekeeper.sh", ".tekton.dev", ".volsync.backube", ".actions.github.com", ".actions.summerwind.dev", ".velero.io",
	}, func(ending string) bool { return strings.HasSuffix("."+id.Group, ending) }) ||
		slices.ContainsFunc([]string{"Template", "Policy", "Class", "Profile", "Schedule", "Config", "Definition"},
			func(ending string) bool { return strings.HasSuffix(id.Kind, ending) })
}

// storageField finds the first field that asks for lasting storage.
func storageField(value any, at manifest.Path) manifest.Path {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if found := storageField(item, at.Index(i)); found != nil {
				return found
			}
		}
	case map[string]any:
		if value["enabled"] == false {
			return nil
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if strings.Contains(strings.ToLower(key), "ephemeral") {
				continue
			}
			if asksForStorage(key, value[key]) {
				return at.Key(key)
			}
			if found := storageField(value[key], at.Key(key)); found != nil {
				return found
			}
		}
	}
	return nil
}

func asksForStorage(key string, value any) bool {
	switch value := value.(type) {
	case nil, bool:
		return false
	case []any:
		return len(value) > 0 && claimKey().MatchString(key)
	case string:
		return value != "" && claimKey().MatchString(key) || storageKey().MatchString(key) && quantity().MatchString(value)
	case map[string]any:
		sized := value["size"] != nil || value["capacity"] != nil || value["enabled"] == true
		return value["enabled"] != false && (len(value) > 0 && claimKey().MatchString(key) || sized && storageKey().MatchString(key))
	}
	return claimKey().MatchString(key)
}
