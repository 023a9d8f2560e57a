//go:build tidy

package apiserver

// Tests of k8s.io/kubernetes import this module, which it requires at v0.0.0.
// The import keeps a real version in go.mod, so that go mod tidy passes in a
// module that imports keelson.
import _ "k8s.io/cri-api/pkg/apis/runtime/v1"
