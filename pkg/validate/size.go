package validate

import (
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

const (
	// maxRequestBytes is kube-apiserver's limit on the body of a request.
	maxRequestBytes = 3 << 20
	// maxStoredBytes is etcd's default limit on a request.
	maxStoredBytes = 3 << 19
)

// checkStoredSize refuses an object that passes a dry run, and then does not fit into etcd.
// Custom resources and CRDs are stored as JSON, and other kinds as protobuf.
func checkStoredSize(r *rules, object manifest.Object) Problems {
	if size(map[string]any(object), r.crd != nil || schema.IsCRD(object)) <= maxStoredBytes {
		return nil
	}
	return Problems{refusal(TooLarge, nil, "the object is larger than the 1.5 MiB that etcd stores", "")}
}

// size is at most the length of a value as JSON, or else as protobuf, which has no field names.
func size(value any, asJSON bool) (total int) {
	switch value := value.(type) {
	case string:
		total = len(value)
		if asJSON {
			total += 2
		}
	case []any:
		for _, item := range value {
			total += size(item, asJSON) + 1
		}
	case map[string]any:
		for key, child := range value {
			total += size(child, asJSON)
			if asJSON {
				total += len(key) + 4
			}
		}
	default:
		total = 1
	}
	return total
}
