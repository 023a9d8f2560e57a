package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/render"
)

// dataKinds lists, by API group, the kinds whose deletion deletes stored data,
// or has an operator delete it.
func dataKinds(group string) []string {
	switch group {
	case "":
		return []string{"PersistentVolumeClaim", "PersistentVolume"}
	case "snapshot.storage.k8s.io":
		return []string{"VolumeSnapshot", "VolumeSnapshotContent"}
	case "postgresql.cnpg.io":
		return []string{"Cluster", "Database"}
	case "acid.zalan.do":
		return []string{"postgresql"}
	case "postgres-operator.crunchydata.com":
		return []string{"PostgresCluster"}
	case "stackgres.io":
		return []string{"SGCluster", "SGShardedCluster"}
	case "pgv2.percona.com", "pxc.percona.com", "ps.percona.com", "psmdb.percona.com":
		return []string{"PerconaPGCluster", "PerconaXtraDBCluster", "PerconaServerMySQL", "PerconaServerMongoDB"}
	case "k8s.mariadb.com":
		return []string{"MariaDB", "Database"}
	case "mysql.oracle.com", "moco.cybozu.com":
		return []string{"InnoDBCluster", "MySQLCluster"}
	case "mongodbcommunity.mongodb.com", "mongodb.com":
		return []string{"MongoDBCommunity", "MongoDB"}
	case "redis.redis.opstreelabs.in", "databases.spotahome.com", "dragonflydb.io":
		return []string{"Redis", "RedisCluster", "RedisReplication", "RedisFailover", "Dragonfly"}
	case "elasticsearch.k8s.elastic.co", "opensearch.opster.io", "opensearch.org":
		return []string{"Elasticsearch", "OpenSearchCluster"}
	case "kafka.strimzi.io":
		return []string{"Kafka", "KafkaNodePool", "KafkaTopic"}
	case "jetstream.nats.io":
		return []string{"Stream", "KeyValue", "ObjectStore"}
	case "rabbitmq.com":
		return []string{"RabbitmqCluster", "Queue", "Vhost"}
	case "kubedb.com", "apps.kubeblocks.io":
		return []string{"Cluster", "Postgres", "MySQL", "MariaDB", "MongoDB", "Redis", "Elasticsearch", "Kafka"}
	case "clickhouse.altinity.com":
		return []string{"ClickHouseInstallation"}
	case "k8ssandra.io", "cassandra.datastax.com", "scylla.scylladb.com":
		return []string{"K8ssandraCluster", "CassandraDatacenter", "ScyllaCluster"}
	case "crdb.cockroachlabs.com", "pingcap.com":
		return []string{"CrdbCluster", "TidbCluster"}
	case "ceph.rook.io":
		return []string{"CephCluster", "CephBlockPool", "CephFilesystem", "CephObjectStore"}
	case "longhorn.io":
		return []string{"Volume"}
	case "minio.min.io":
		return []string{"Tenant"}
	case "objectbucket.io":
		return []string{"ObjectBucketClaim"}
	case "cdi.kubevirt.io", "kubevirt.io":
		return []string{"DataVolume", "VirtualMachine"}
	case "cluster.x-k8s.io":
		return []string{"Cluster"}
	}
	return cloudDataKinds(group)
}

func (c *comparison) isDataKind(group, kind string) bool {
	return slices.Contains(dataKinds(group), kind) || slices.ContainsFunc(c.opts.DataKinds, func(name string) bool {
		plural, singular := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
		given, givenGroup, _ := strings.Cut(strings.ToLower(name), ".")
		return (given == singular.Resource || given == plural.Resource) && (givenGroup == "" || givenGroup == group)
	})
}

var dataKindForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*(\.[-A-Za-z0-9]+)*$`)

// checkDataKinds refuses a name that can match no kind, since it would silently protect nothing.
func checkDataKinds(names []string) error {
	for _, name := range names {
		if !dataKindForm.MatchString(name) {
			return fmt.Errorf("%q does not name a kind: write each by itself as Kind or Kind.group, such as Cluster.postgresql.cnpg.io", name)
		}
	}
	return nil
}

// hashSuffix ends the name of a generated ConfigMap or Secret, which no policy preserves.
var hashSuffix = regexp.MustCompile(`-[bcdfghkmt24-9]{10}$`)

// losesData reports whether stored data goes when an object is deleted.
func (c *comparison) losesData(object *render.Object) bool {
	return c.isDataKind(object.Ref.ID().Group, object.Ref.Kind) && !staysInCloud(object)
}

// holdsData says why deleting an object is a loss, or is empty.
func (c *comparison) holdsData(object *render.Object) string {
	id := object.Ref.ID()
	switch {
	case c.losesData(object):
		return "with its data"
	case id.Group == "" && hashSuffix.MatchString(id.Name), isNamespace(object):
		return ""
	case slices.Contains(c.preserved(object.Owner), id.Kind):
		return "although its kind is to be preserved"
	}
	return ""
}

// preserved gives the kinds that the policy of the nearest generated Kustomization covers:
// at the head, or else by its marks at the base.
func (c *comparison) preserved(owner *render.Owner) []string {
	for !owner.IsKustomization() && owner.Parent() != nil {
		owner = owner.Parent()
	}
	if c.policies == nil {
		c.policies = map[string][]string{}
		if c.head.Rendered != nil && c.head.Start.Generated != nil {
			for _, unit := range c.head.Start.Generated.Deployment.Units {
				c.policies[unit.Name] = unit.Preservation.Kinds()
			}
		}
	}
	if kinds, known := c.policies[owner.Ref.Name]; known {
		return kinds
	}
	if c.marked[owner] == nil {
		c.marked[owner] = append([]string{}, generate.PreservedKinds(owner.Data)...)
	}
	return c.marked[owner]
}

func isClaim(object *render.Object) bool { return object.Ref.ID().Is("", "PersistentVolumeClaim") }

func isNamespace(object *render.Object) bool { return object.Ref.ID().Is("", "Namespace") }

func isCRD(object *render.Object) bool {
	return object.Ref.ID().Is("apiextensions.k8s.io", "CustomResourceDefinition")
}

func definedKind(crd *render.Object) (group, kind string) {
	return crd.Data.Text("spec", "group"), crd.Data.Text("spec", "names", "kind")
}
