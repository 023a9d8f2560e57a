package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

func kustomization(name, path, source string) string {
	return fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system},
  spec: {interval: 1h, prune: true, path: %s, sourceRef: {kind: GitRepository, name: %s}}}`, name, path, source)
}

const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}"

func TestDiscovery(t *testing.T) {
	apps := kustomization("apps", "./apps", "flux-system")
	for name, c := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"sync file anywhere": {map[string]string{
			"ops/live/flux-system/gotk-sync.yaml": kustomization("flux-system", "./ops/live", "flux-system"), "ops/live/apps.yaml": apps,
		}, []string{"live"}},
		"artifact made from a folder": {map[string]string{
			"k8s/edge/flux-system/gotk-sync.yaml": kustomization("flux-system", "./edge", "flux-system"),
			"k8s/edge/apps.yaml":                  kustomization("apps", "./web", "flux-system"), "k8s/web/settings.yaml": settings,
		}, []string{"edge"}},
		"values of the instance's chart": {map[string]string{
			"setup/values.yaml": "instance: {sync: {kind: GitRepository, path: live}}", "live/apps.yml": apps,
		}, []string{"live"}},
		"source with another name": {map[string]string{"clusters/a/apps.yaml": kustomization("apps", "./apps", "fleet")}, []string{"a"}},
		"groups of clusters": {map[string]string{
			"clusters/prod/eu/apps.yaml": apps, "clusters/prod/us/apps.yaml": apps, "clusters/test/eu/apps.yaml": apps, "clusters/test/us/apps.yaml": apps,
		}, []string{"prod/eu", "prod/us", "test/eu", "test/us"}},
		"one cluster with folders": {map[string]string{
			"clusters/a/one/apps.yaml": apps, "clusters/a/two/more.yaml": kustomization("more", "./more", "flux-system"), "more/README": "",
		}, []string{"a"}},
		"a base is no cluster": {map[string]string{
			"clusters/base/apps.yaml": apps, "clusters/base/kustomization.yaml": "resources: [apps.yaml]",
			"clusters/a/kustomization.yaml": "resources: [../base]", "clusters/b/kustomization.yaml": "resources: [../base]",
		}, []string{"a", "b"}},
		"nor is a Kustomization's path": {map[string]string{
			"clusters/a/extra.yaml": kustomization("extra", "./clusters/a-extra", "flux-system"), "clusters/a-extra/apps.yaml": apps,
		}, []string{"a"}},
		"a hub before bootstrap, with a spoke": {map[string]string{
			"hub/flux-system/kustomization.yaml": "resources: [gotk-sync.yaml]", "hub/flux-system/gotk-sync.yaml": "# to be filled",
			"hub/apps.yaml": apps, "hub/spoke.yaml": kustomization("spoke", "./clusters/spoke/web", "flux-system"),
			"clusters/spoke/web/source.yaml": "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: a, namespace: a}}",
		}, []string{"hub"}},
		"a root that overlays put together": {map[string]string{
			"flux/all.yaml":                 kustomization("flux-system", "./unset", "fleet") + "\n---\n" + kustomization("apps", "./apps", "fleet"),
			"flux/a.yaml":                   kustomization("flux-system", "./clusters/a", "fleet"),
			"clusters/a/kustomization.yaml": "{resources: [../../flux/all.yaml], patches: [{path: ../../flux/a.yaml}]}",
		}, []string{"a"}},
		"a cluster that lists the Kustomization of its own sub-folder": {map[string]string{
			"clusters/a/kustomization.yaml": "resources: [../../flux/a.yaml]", "clusters/a/own/README": "",
			"flux/a.yaml": kustomization("own", "./clusters/a/own", "fleet") + "\n---\n" + kustomization("apps", "./apps", "fleet"),
		}, []string{"a"}},
		"a root that applies itself": {map[string]string{
			"ops/edge/root.yaml": kustomization("root", "./ops/edge", "fleet"), "ops/edge/apps.yaml": kustomization("apps", "./apps", "fleet"),
			"apps/web/own.yaml": kustomization("web", "./apps/web", "fleet"),
		}, []string{"edge"}},
		"a sync file that is patched to decrypt": {map[string]string{
			"live/flux-system/gotk-sync.yaml": kustomization("flux-system", "./live", "flux-system"), "live/apps.yaml": apps,
			"live/flux-system/kustomization.yaml": `{resources: [gotk-sync.yaml], patches: [{target: {kind: Kustomization},
  patch: '- {op: add, path: /spec/decryption, value: {provider: sops}}'}]}`,
			"live/secret.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: a}, stringData: {a: "ENC[AES256_GCM,a]"}, sops: {mac: a}}`,
		}, []string{"live"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["apps/settings.yaml"] = settings
			clusters, err := fleet.Open(scenario.Tree(c.files), fleet.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			err = clusters.Each(t.Context(), func(r *fleet.Rendered) func() error {
				notable := func(f finding.Finding) bool { return f.Code != render.Encrypted }
				if slices.ContainsFunc(r.Findings(), notable) || len(r.List("", "", "ConfigMap")) != 1 {
					t.Errorf("%s lacks its ConfigMap: %+v", r.Name, r.Findings())
				}
				return func() error { got = append(got, r.Name); return nil }
			})
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestNoClusterIsAnError(t *testing.T) {
	if _, err := fleet.Open(scenario.Tree(map[string]string{"apps/settings.yaml": settings}), fleet.Options{}); !errors.Is(err, fleet.ErrNoClusters) {
		t.Errorf("got %v", err)
	}
}

func ExampleFleet_Check() {
	tree := scenario.Tree(map[string]string{
		"clusters/eu/apps.yaml": kustomization("apps", "./apps", "flux-system"),
		"apps/settings.yaml":    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: default}\ndate: {}",
	})
	clusters, err := fleet.Open(tree, fleet.Options{})
	if err != nil {
		panic(err)
	}
	report, err := clusters.Check(context.Background())
	if err != nil {
		panic(err)
	}
	for _, f := range report.Findings {
		fmt.Println(f.Position, f.Code, f.Hint, f.Clusters)
	}
	// Output: apps/settings.yaml:4:1 unknown-field did you mean data? [eu]
}
