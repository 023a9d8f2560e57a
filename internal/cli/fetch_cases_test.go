package cli_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/finding"
)

// The end-to-end tests hold Flux to the same cases.
func TestSourcesResolveAsInFlux(t *testing.T) {
	for name, c := range testenv.SourceCases(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, cache := t.TempDir(), t.TempDir()
			testenv.Files{"cluster/all.yaml": strings.ReplaceAll(c.YAML, "$NS", "default")}.Write(t, dir)
			run := func(args ...string) ([]byte, error) {
				return exec.Command("keelson", append(args, dir, "--path=cluster", "--cache-dir="+cache)...).Output()
			}
			out, err := run("render", "--fetch", "--kind=ConfigMap")
			var names []string
			for _, object := range testenv.Objects(t, string(out)) {
				names = append(names, object.Name())
			}
			if slices.Sort(names); strings.Join(names, " ") != c.Deploys || (err != nil) != (c.Fails != "") {
				t.Fatalf("render gives %q and %v, want %q", names, err, c.Deploys)
			}
			if c.Fails == "" {
				return
			}
			args := []string{"check", "--output=json"}
			if c.Code == "fetch-failed" { // Git alone shows the others
				args = append(args, "--fetch")
			}
			out, _ = run(args...)
			var report finding.Report
			if err := json.Unmarshal(out, &report); err != nil || len(report.Findings) != 1 || string(report.Findings[0].Code) != c.Code || report.Findings[0].Line == 0 {
				t.Errorf("want one finding with the code %s, got %v:\n%s", c.Code, err, out)
			}
		})
	}
}

func TestAFlagAllowsALargerChart(t *testing.T) {
	const controller = `---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: source-controller, namespace: flux-system},
 spec: {template: {spec: {containers: [{name: manager, image: "fluxcd/source-controller:v1.9.0", args: [--helm-chart-max-size=20971520]}]}}}}`
	dir := t.TempDir()
	testenv.Files{"cluster/all.yaml": strings.ReplaceAll(testenv.SourceCases(t)["a chart over 10 MiB"].YAML, "$NS", "default") + controller}.Write(t, dir)
	if out, err := exec.Command("keelson", "render", dir, "--fetch", "--path=cluster", "--cache-dir="+t.TempDir()).CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
