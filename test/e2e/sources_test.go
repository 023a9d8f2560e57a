//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
)

// The command tests hold keelson to the same cases.
func TestSourceCasesAreWhatFluxDoes(t *testing.T) {
	t.Parallel()
	for name, c := range testenv.SourceCases(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := testenv.SharedLab(t)
			namespace := lab.Namespace(t)
			objects := lab.Apply(t, strings.ReplaceAll(c.YAML, "$NS", namespace))
			for _, object := range objects {
				if object.Kind() == c.Fails {
					lab.Wait(t, object.Ref(), func(o manifest.Object) bool {
						ready := testenv.Ready(o)
						return ready.Text("status") == "False" && strings.Contains(ready.Text("message"), c.Message)
					})
					return
				}
			}
			lab.WaitReady(t, objects[len(objects)-1].Ref())
			got := lab.Kubectl(t, "get", "configmaps", "--namespace", namespace, "--output", "jsonpath={.items[*].metadata.name}")
			if strings.TrimSpace(got) != c.Deploys {
				t.Errorf("Flux deploys %q, not %q", got, c.Deploys)
			}
		})
	}
}
