package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
)

func TestFnUnderKustomize(t *testing.T) {
	keelson, err := exec.LookPath("keelson")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		field, config, name string
		passes              bool
		want                string
	}{
		{"transformers", `strict: "true"`, "web", true, "name: web"},
		{"transformers", `strict: "true"`, "Web", false, `name "Web" is invalid`},
		{"validators", `emit_items: "false"`, "web", true, "name: web"},
		{"validators", `emit_items: "false"`, "Web", false, `name "Web" is invalid`},
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"kustomization.yaml": "resources: [app.yaml]\n" + c.field + ": [check.yaml]\n",
			"app.yaml":           "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + c.name + "\ndata:\n  debug: yes\n",
			"check.yaml": fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: check\n  annotations:\n"+
				"    config.kubernetes.io/function: |\n      exec: {path: %q, args: [fn]}\ndata: {%s}\n", keelson, c.config),
		} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		out, err := exec.Command(testenv.Tool(t, "kustomize"), "build", "--enable-alpha-plugins", "--enable-exec", dir).CombinedOutput()
		if (err == nil) != c.passes || !strings.Contains(string(out), c.want) {
			t.Errorf("%s with %s: %v\n%s", c.field, c.name, err, out)
		}
	}
}

func TestCRDsSavedFromAClusterValidate(t *testing.T) {
	cluster := testenv.Shared(t)
	crd, err := os.ReadFile("../../pkg/validate/testdata/widgets.example.com.yaml")
	if err != nil {
		t.Fatal(err)
	}
	cluster.Apply(t, string(crd))
	saved, err := exec.Command("keelson", "crds", "--kubeconfig", cluster.Kubeconfig).Output()
	if err != nil {
		t.Fatal(err)
	}
	validate := exec.Command("keelson", "validate")
	validate.Stdin = strings.NewReader("{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {min: 11}}\n" + string(saved))
	if out, _ := validate.Output(); !strings.Contains(string(out), "min must not exceed max") || !strings.Contains(string(out), ": 1 error") {
		t.Errorf("got:\n%s", out)
	}
}
