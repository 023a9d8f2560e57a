//go:build unix

package bench

import (
	"os"
	"testing"
)

// BenchmarkValidate validates the same objects as files and as a stream, and one alone, with two workers.
//
//	OBJECTS=DIR go test ./bench -bench Validate -benchtime 3x
//
// OBJECTS is a folder with files/, stream.yaml and one.yaml, all valid for Kubernetes 1.34.
// Without it, only one Deployment is validated. KUBECONFORM and FLUX_SCHEMA are the commands
// of the peers, and KUBECONFORM_SCHEMAS and FLUX_SCHEMA_SCHEMAS their local schema folders.
func BenchmarkValidate(b *testing.B) {
	keelson := build(b)
	b.Setenv("GOMAXPROCS", "2")
	dir, inputs := os.Getenv("OBJECTS"), []string{"files", "stream.yaml", "one.yaml"}
	if dir == "" {
		dir, inputs = "../pkg/validate/testdata/cases", []string{"deployment-anchored-labels.yaml"}
	}
	tools := []struct {
		name, program string
		args          []string
	}{
		{"keelson", keelson, []string{"validate", "--kubernetes-version", "1.34"}},
		{"keelson-kubeconform", keelson, []string{"kubeconform", "-strict", "-kubernetes-version", "1.34.3"}},
		{"kubeconform", validatePeer("KUBECONFORM"), []string{"-n", "2", "-strict", "-kubernetes-version", "1.34.3", "-schema-location", os.Getenv("KUBECONFORM_SCHEMAS")}},
		{"flux-schema", validatePeer("FLUX_SCHEMA"), []string{"validate", "--concurrent", "2", "--schema-location", os.Getenv("FLUX_SCHEMA_SCHEMAS")}},
	}
	for _, input := range inputs {
		for _, tool := range tools {
			if tool.program == "" {
				continue
			}
			measure(b, input+"/"+tool.name, func() cost { return run(b, dir, tool.program, append(tool.args, input)...) })
		}
	}
}

// validatePeer leaves out a peer that has no local schemas, as it would download some.
func validatePeer(variable string) string {
	if os.Getenv(variable+"_SCHEMAS") == "" {
		return ""
	}
	return os.Getenv(variable)
}
