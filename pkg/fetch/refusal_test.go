package fetch_test

import (
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/manifest"
)

func fieldsOf(t *testing.T, refusals []fetch.Refusal) string {
	t.Helper()
	var fields []string
	for _, refusal := range refusals {
		if fields = append(fields, refusal.Field.String()); strings.Contains(refusal.Message+refusal.Hint, "hunter2") {
			t.Errorf("%+v shows a password", refusal)
		}
	}
	return strings.Join(fields, " ")
}

func TestSourceRefusals(t *testing.T) {
	const git, oci = "url: 'https://example.com/apps', ", "url: 'oci://example.com:5000/apps', "
	for _, c := range []struct{ kind, spec, want string }{
		{"GitRepository", git, ""},
		{"GitRepository", "url: 'ssh://git@example.com:22/a/b', secretRef: {name: key}", ""},
		{"GitRepository", "url: 'ssh://git@example.com:a/b', secretRef: {name: key}", "spec.url"},
		{"GitRepository", "url: 'https://me:hunter2/x@example.com/a'", "spec.url"},
		{"GitRepository", "url: 'ssh://git@example.com/a/b'", "spec.url"},
		{"GitRepository", git + "provider: github", "spec.provider"},
		{"GitRepository", git + "ref: {commit: " + strings.Repeat("a", 40) + ", name: main}", ""},
		{"GitRepository", git + "ref: {commit: abcdef1}", "spec.ref.commit"},
		{"GitRepository", git + "ref: {name: main}", "spec.ref.name"},
		{"GitRepository", git + "ref: {semver: latest}", "spec.ref.semver"},
		{"GitRepository", git + "ref: {semver: latest, tag: v1}", ""},
		{"OCIRepository", oci + "ref: {tag: 1.0.0_1}", ""},
		{"OCIRepository", oci + "ref: {tag: '1.0.0@sha256:abc'}", ""},
		{"OCIRepository", oci + "ref: {tag: 1.0.0+1}", "spec.ref.tag"},
		{"OCIRepository", oci + "ref: {tag: '>=1.0.0'}", "spec.ref.tag"},
		{"OCIRepository", oci + "ref: {tag: 1.0.0+1, semver: 1.x}", ""},
		{"OCIRepository", oci + "ref: {semver: latest, semverFilter: '*-rc'}", "spec.ref.semver spec.ref.semverFilter"},
		{"OCIRepository", oci + "ref: {digest: 'sha256:abc'}", "spec.ref.digest"},
		{"OCIRepository", "url: 'oci://example.com/apps:1.0.0'", "spec.url"},
		{"OCIRepository", "url: 'oci://example.com/apps@sha256:" + strings.Repeat("a", 64) + "'", "spec.url"},
		{"OCIRepository", "url: 'oci://example.com/Team/apps'", "spec.url"},
		{"HelmRepository", "url: 'https://example.com/Charts:x'", ""},
		{"HelmRepository", "type: oci, url: 'oci://example.com:5000'", ""},
		{"HelmRepository", "type: oci, url: 'oci://example.com/a/'", ""},
		{"HelmRepository", "type: oci, url: 'oci://example.com/charts/web:1.0.0'", "spec.url"},
		{"HelmRepository", "type: oci, url: 'https://example.com/charts'", "spec.url"},
		{"HelmRepository", "url: 'oci://example.com/charts'", "spec.url"},
	} {
		if got := fieldsOf(t, fetch.SourceRefusals(testenv.Objects(t, "{kind: "+c.kind+", spec: {"+c.spec+"}}")[0])); got != c.want {
			t.Errorf("%s {%s}: refused %q, want %q", c.kind, c.spec, got, c.want)
		}
	}
}

func TestChartRefusals(t *testing.T) {
	repository := manifest.Object{}.With("https://example.com", "spec", "url")
	for spec, want := range map[string]string{
		"chart: team/web-app.v2, version: '>=1.0.0 <2'": "",
		"chart: web, version: 2026.01.2":                "",
		"chart: ./charts/web":                           "spec.chart",
		"chart: Web_app":                                "spec.chart",
		"chart: web, version: latest":                   "spec.version",
		"chart: web, version: 1.0.0_1":                  "spec.version",
		"chart: web, verify: {provider: cosign}":        "spec.verify",
	} {
		if got := fieldsOf(t, fetch.ChartRefusals(testenv.Objects(t, "{"+spec+"}")[0], manifest.Keys("spec"), repository)); got != want {
			t.Errorf("{%s}: refused %q, want %q", spec, got, want)
		}
	}
}
