package dataloss

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Rules say what holds data. The zero value knows the usual kinds.
type Rules struct {
	// Kinds are further kinds, as Kind or Kind.group. Case does not count, and a plural will do.
	Kinds []string
}

var kindForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*(\.[-A-Za-z0-9]+)*$`)

// Check refuses a name that can match no kind, since it would silently protect nothing.
func (r Rules) Check() error {
	for _, name := range r.Kinds {
		if !kindForm.MatchString(name) {
			return fmt.Errorf("%q does not name a kind: write each by itself as Kind or Kind.group, such as Cluster.postgresql.cnpg.io", name)
		}
	}
	return nil
}

// HoldsData reports whether a kind is known to hold data.
func (r Rules) HoldsData(group, kind string) bool {
	return slices.Contains(dataKinds(group), kind) || slices.ContainsFunc(r.Kinds, func(name string) bool {
		plural, singular := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
		given, givenGroup, _ := strings.Cut(strings.ToLower(name), ".")
		return (given == singular.Resource || given == plural.Resource) && (givenGroup == "" || givenGroup == group)
	})
}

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
