package testenv

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

// SourceCase is a source on a [Remote], with a Kustomization or a HelmRelease that deploys it.
type SourceCase struct {
	// YAML has the objects, in the namespace $NS. The one that deploys comes last.
	YAML string
	// Deploys names the ConfigMaps that Flux deploys, in order.
	Deploys string
	// Otherwise the object of the kind Fails is not ready, with Message in its condition, and keelson reports Code.
	Fails, Message, Code string
}

func (c SourceCase) deploys(names string) SourceCase {
	c.Deploys = names
	return c
}

func (c SourceCase) fails(kind, message, code string) SourceCase {
	c.Fails, c.Message, c.Code = kind, message, code
	return c
}

// SourceCases fills a new [Remote], and returns by name the cases in which source-controller picks or refuses a revision.
func SourceCases(t testing.TB) map[string]SourceCase {
	t.Helper()
	r, cases := NewRemote(t), map[string]SourceCase{}
	r.addGitCases(t, cases)
	r.addIndexCases(t, cases)
	r.addRegistryCases(t, cases)
	return cases
}

const (
	fetchFailed   = "fetch-failed"
	invalidSource = "invalid-source"
)

func sourceObject(kind, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: demo, namespace: $NS, labels: {%s: 'true'}}, spec: {interval: 1h, %s}}\n", kind, RealSource, spec)
}

func kustomizationOf(kind, spec string) SourceCase {
	return SourceCase{YAML: sourceObject(kind, spec) + "---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: demo, namespace: $NS}, " +
		"spec: {interval: 1h, prune: true, targetNamespace: $NS, sourceRef: {name: demo, kind: " + kind + "}}}\n"}
}

func releaseOf(kind, spec string) SourceCase {
	return SourceCase{YAML: sourceObject(kind, spec) + "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: demo, namespace: $NS}, " +
		"spec: {interval: 1h, install: {disableWait: true}, chartRef: {name: demo, kind: " + kind + "}}}\n"}
}

func chartOf(repository, chart, version string) SourceCase {
	c := releaseOf("HelmChart", fmt.Sprintf("chart: %s, version: %q, sourceRef: {kind: HelmRepository, name: demo}", chart, version))
	c.YAML = sourceObject("HelmRepository", repository) + c.YAML
	return c
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

// demoChart packs a chart that has one ConfigMap.
func demoChart(t testing.TB, version, deploys string) []byte {
	t.Helper()
	return Files{"Chart.yaml": "{apiVersion: v2, name: demo, version: " + version + "}", "templates/a.yaml": configMap(deploys)}.Archive(t, "demo")
}

func (r *Remote) addGitCases(t testing.TB, cases map[string]SourceCase) {
	t.Helper()
	commit := func(name string, tags ...string) string {
		return r.Commit(t, "apps", Files{"a.yaml": configMap(name)}, tags...)
	}
	first := commit("first", "v1.0.0", "2.0.0+1", "3.0.0+2", "v2025.9.1")
	commit("second", "v1.1.0", "2.0.0+2", "3.0.0+1", "v2026.01.2", "4.0.0_1")
	r.Git(t, "apps", "checkout", "--quiet", "-b", "side")
	side := commit("side")
	r.Git(t, "apps", "checkout", "--quiet", "--detach")
	r.Git(t, "apps", "update-ref", "refs/pull/1/head", commit("loose"))
	loose := r.Git(t, "apps", "rev-parse", "HEAD")
	r.Git(t, "apps", "checkout", "--quiet", "main")
	ref := func(ref string) SourceCase {
		return kustomizationOf("GitRepository", "url: '"+r.URL+"/git/apps', ref: {"+ref+"}")
	}
	cases["a tag beside a range"] = ref("tag: v1.0.0, semver: 1.x").deploys("first")
	cases["equal tags, the later name newer"] = ref("semver: 2.0.x").deploys("second")
	cases["equal tags, the earlier name newer"] = ref("semver: 3.0.x").deploys("second")
	cases["a Git tag with a leading zero"] = ref("semver: '>=2025.0.0'").deploys("second")
	cases["a Git tag with an underscore"] = ref("semver: 4.x").fails("GitRepository", "no match found", fetchFailed)
	cases["a Git range that is none"] = ref("semver: latest").fails("GitRepository", "semver parse error", invalidSource)
	cases["a peeled tag"] = ref("name: 'refs/tags/v1.0.0^{}'").deploys("first")
	cases["a short name"] = ref("name: main").fails("GitRepository", "unable to resolve ref", invalidSource)
	cases["the name HEAD"] = ref("name: HEAD").fails("GitRepository", "unable to resolve", invalidSource)
	cases["a short commit"] = ref("commit: '"+first[:10]+"'").fails("GitRepository", "unable to resolve commit", invalidSource)
	cases["a commit on any branch"] = ref("commit: '" + side + "'").deploys("side")
	cases["a commit on another branch"] = ref("branch: main, commit: '"+side+"'").fails("GitRepository", "unable to resolve commit", fetchFailed)
	cases["a commit on no branch"] = ref("commit: '"+loose+"'").fails("GitRepository", "unable to resolve commit", fetchFailed)
	cases["an ssh URL with a colon"] = kustomizationOf("GitRepository", "url: 'ssh://git@127.0.0.1:team/apps'").fails("GitRepository", "failed to parse url", invalidSource)
	cases["an ssh URL without a key"] = kustomizationOf("GitRepository", "url: 'ssh://git@"+strings.TrimPrefix(r.URL, "http://")+"/apps'").fails("GitRepository", "'identity' is required", invalidSource)

	r.Submodule(t, "middle", "inner", r.URL+"/git/apps", first)
	middle := r.Commit(t, "middle", Files{"a.yaml": configMap("middle")})
	r.Submodule(t, "outer", "apps/middle", "../middle", middle)
	r.Commit(t, "outer", Files{"apps/a.yaml": configMap("outer")}, "v1.0.0")
	outer := func(more string) SourceCase {
		return kustomizationOf("GitRepository", "url: '"+r.URL+"/git/outer', "+more)
	}
	cases["submodules of a branch"] = outer("ref: {branch: main}, recurseSubmodules: true").deploys("first middle outer")
	cases["submodules of a tag"] = outer("ref: {name: refs/tags/v1.0.0}, recurseSubmodules: true").deploys("first middle outer")
	including := outer("ref: {branch: main}, include: [{repository: {name: part}, toPath: part}]").deploys("outer second")
	including.YAML = strings.Replace(sourceObject("GitRepository", "url: '"+r.URL+"/git/apps', ref: {branch: main}"), "name: demo", "name: part", 1) + including.YAML
	cases["an included repository"] = including
	cases["submodules not asked for"] = outer("ref: {branch: main}").deploys("outer")
	cases["submodules of a sparse checkout"] = outer("ref: {branch: main}, recurseSubmodules: true, sparseCheckout: [apps]").deploys("outer")
}

func (r *Remote) addIndexCases(t testing.TB, cases map[string]SourceCase) {
	t.Helper()
	// entry serves a chart in a folder, and returns its entry for the index there.
	entry := func(folder, version, deploys, more string) string {
		r.Serve(t, Files{folder + "/" + deploys + ".tgz": string(demoChart(t, version, deploys))})
		return fmt.Sprintf(`{"name": "demo", "version": %q, "urls": ["%s.tgz"]%s}`, version, deploys, more)
	}
	const asYAML = "# Not JSON\n"
	index := func(folder, version, start string, entries ...string) SourceCase {
		r.Serve(t, Files{folder + "/index.yaml": start + `{"apiVersion": "v1", "entries": {"demo": [` + strings.Join(entries, ", ") + "]}}"})
		return chartOf("url: '"+r.URL+"/"+folder+"'", "demo", version)
	}
	created := func(year string) string { return `, "created": "` + year + `-01-01T00:00:00Z"` }
	cases["a stale digest"] = index("stale", "1.0.0", asYAML, entry("stale", "1.0.0", "a", `, "digest": "0123"`)).deploys("a")
	cases["an escaped emoji"] = index("emoji", "1.0.0", "", entry("emoji", "1.0.0", "a", `, "description": "\ud83d\ude00 \/"`)).deploys("a")
	cases["a chart with a leading zero"] = index("zero", "*", asYAML, entry("zero", "2025.9.1", "a", ""), entry("zero", "2026.01.2", "b", "")).deploys("b")
	cases["equal charts"] = index("equal", "1.x", asYAML,
		entry("equal", "1.0.0+1", "a", created("2020")), entry("equal", "1.0.0+2", "b", created("2022")), entry("equal", "1.0.0+3", "c", created("2021"))).deploys("b")
	cases["equal charts without dates"] = index("undated", "1.x", asYAML, entry("undated", "1.0.0+2", "a", ""), entry("undated", "1.0.0+1", "b", "")).deploys("b")
	cases["a version of two numbers"] = index("short", "1.2", asYAML, entry("short", "1.2.1", "a", ""), entry("short", "1.2", "b", "")).deploys("b")
	cases["an invalid entry"] = index("invalid", "*", asYAML, entry("invalid", "1.0.0", "a", ""), "null", entry("invalid", "2.0.0", "b", `, "type": "other"`)).deploys("a")
	cases["a repeated dependency"] = index("twice", "*", asYAML, entry("twice", "1.0.0", "a", `, "dependencies": [{"name": "db"}, {"name": "db"}]`)).deploys("a")
	cases["an unknown field in JSON"] = index("json", "*", "", entry("json", "1.0.0", "a", `, "stars": 3`)).deploys("a")
	cases["an unknown field in YAML"] = index("yaml", "*", asYAML, entry("yaml", "1.0.0", "a", `, "stars": 3`)).fails("HelmRepository", "unknown field", fetchFailed)
	cases["an entry without a URL"] = index("bare", "*", asYAML, entry("bare", "1.0.0", "a", ""), `{"name": "demo", "version": "2.0.0"}`).fails("HelmChart", "no downloadable URLs", fetchFailed)
	cases["a link to a registry"] = index("link", "1.0.0", asYAML, `{"name": "demo", "version": "1.0.0", "urls": ["`+r.OCI+`/plain/demo:1.0.0"]}`).fails("HelmChart", "unsupported protocol scheme", fetchFailed)
	cases["a version that is none"] = index("stale", "latest", asYAML, entry("stale", "1.0.0", "a", `, "digest": "0123"`)).fails("HelmChart", "improper constraint", invalidSource)
	cases["a chart name with a capital"] = chartOf("url: '"+r.URL+"/stale'", "Demo", "*").fails("HelmChart", "invalid chart name", invalidSource)

	block := func(folder, charts string) SourceCase {
		entry(folder, "1.0.0", "a", "")
		r.Serve(t, Files{folder + "/index.yaml": "apiVersion: v1\nentries:\n" + charts + "generated: '2020-01-01T00:00:00Z'\n"})
		return chartOf("url: '"+r.URL+"/"+folder+"'", "demo", "*")
	}
	const demo, other = "  demo:\n  - name: demo\n    version: 1.0.0\n    urls:\n    - a.tgz\n", "  other:\n  - name: other\n    version: 1.0.0\n"
	cases["an index as Helm writes it"] = block("block", demo+other).deploys("a")
	cases["an alias between charts"] = block("alias", other+"    home: &home x\n"+demo+"    home: *home\n").deploys("a")
	cases["a chart listed twice"] = block("again", demo+other+demo).fails("HelmRepository", "already set", fetchFailed)
	cases["a number for a text"] = block("number", demo+other+"    appVersion: 1.0\n").fails("HelmRepository", "cannot unmarshal number", fetchFailed)

	index("signed", "", asYAML, entry("signed", "1.0.0", "a", ""))
	cases["a signed URL"] = chartOf("url: '"+r.URL+"/signed?key=open'", "demo", "1.0.0").deploys("a")
	r.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if strings.HasPrefix(request.URL.Path, "/signed") && request.URL.RawQuery != "key=open" {
			next = http.NotFoundHandler()
		}
		next.ServeHTTP(w, request)
	})
}

func (r *Remote) addRegistryCases(t testing.TB, cases map[string]SourceCase) {
	t.Helper()
	push := func(version, deploys string) {
		r.Push(t, "plain/demo:"+strings.ReplaceAll(version, "+", "_"), demoChart(t, version, deploys), ChartConfig, ChartLayer)
	}
	push("1.0.0", "a")
	push("1.1.0+1", "b")
	push("v2.0.0", "c")
	push("2026.01.2", "d")
	r.Push(t, "legacy/demo:1.0.0", demoChart(t, "1.0.0", "a"), ChartConfig, "application/tar+gzip")
	r.Push(t, "foreign/demo:1.0.0", demoChart(t, "1.0.0", "a"), "application/vnd.oci.image.config.v1+json", ChartLayer)
	chart := func(folder, version string) SourceCase {
		return chartOf("type: oci, insecure: true, url: '"+r.OCI+"/"+folder+"'", "demo", version)
	}
	cases["a legacy layer"] = chart("legacy", "1.0.0").deploys("a")
	cases["a chart that Helm did not push"] = chart("foreign", "1.0.0").fails("HelmChart", "failed to download chart", fetchFailed)
	cases["a range sees strict tags only"] = chart("plain", "*").deploys("b")
	cases["a range over a tag with a v"] = chart("plain", "2.x").fails("HelmChart", "could not locate a version", fetchFailed)
	cases["an exact tag with a v"] = chart("plain", "v2.0.0").deploys("c")
	cases["an exact tag with a leading zero"] = chart("plain", "2026.01.2").deploys("d")
	cases["a registry without TLS"] = chartOf("type: oci, url: '"+r.OCI+"/plain'", "demo", "1.0.0").fails("HelmChart", "HTTP response to HTTPS client", fetchFailed)
	noise := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	large := Files{"Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0}", "a": string(noise), "b": string(noise), "c": string(noise)}
	r.Push(t, "large/demo:1.0.0", large.Archive(t, "demo"), ChartConfig, ChartLayer)
	cases["a chart over 10 MiB"] = chart("large", "1.0.0").fails("HelmChart", "bytes limit", fetchFailed)
	cases["an oci URL without the type"] = chartOf("url: '"+r.OCI+"/plain'", "demo", "1.0.0").fails("HelmRepository", "cannot be used with 'default'", invalidSource)
	cases["the type oci without such a URL"] = chartOf("type: oci, url: '"+r.URL+"/stale'", "demo", "1.0.0").fails("HelmChart", "invalid OCI registry URL", invalidSource)

	release := func(repository, more string) SourceCase {
		return releaseOf("OCIRepository", "insecure: true, url: '"+r.OCI+"/"+repository+"', "+more)
	}
	const copied = "layerSelector: {operation: copy, mediaType: " + string(ChartLayer) + "}, "
	cases["an OCIRepository takes a v"] = release("plain/demo", "ref: {semver: 2.x}").deploys("c")
	cases["an OCIRepository takes a leading zero"] = release("plain/demo", "ref: {semver: '*'}").deploys("d")
	cases["an underscore in an artifact's tag"] = release("plain/demo", "ref: {semver: 1.x}").deploys("a")
	cases["an underscore in a chart's tag"] = release("plain/demo", copied+"ref: {semver: 1.x}").deploys("b")
	cases["a tag in the URL of a chart"] = release("plain/demo:1.0.0", "ref: {}").fails("OCIRepository", "URL validation failed", invalidSource)
	cases["a plus sign in a tag"] = release("plain/demo", "ref: {tag: 1.1.0+1}").fails("OCIRepository", "failed to determine artifact digest", invalidSource)

	two := Files{"Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0}", "templates/a.yaml": configMap("a"), "templates/b.yaml": configMap("b")}
	r.Push(t, "two:1.0.0", two.Archive(t, "demo"), ChartConfig, ChartLayer)
	r.Artifact(t, "flat:1.0.0", two)
	r.Artifact(t, "files:latest", Files{"a.yaml": configMap("a"), "b.yaml": configMap("b")})
	cases["ignore rules on an extracted chart"] = release("two", "ignore: b.yaml, ref: {tag: 1.0.0}").deploys("a")
	cases["ignore rules on a copied chart"] = release("two", copied+"ignore: b.yaml, ref: {tag: 1.0.0}").deploys("a b")
	cases["a chart that is in no folder"] = release("flat", "ref: {tag: 1.0.0}").fails("HelmRelease", "Could not load chart", fetchFailed)
	files := func(address, more string) SourceCase {
		return kustomizationOf("OCIRepository", "insecure: true, url: '"+r.OCI+"/"+address+"', "+more)
	}
	cases["ignore rules on extracted files"] = files("files", "ignore: b.yaml").deploys("a")
	cases["ignore rules on copied files"] = files("files", "ignore: b.yaml, layerSelector: {operation: copy}").deploys("a b")
	cases["a tag in the URL of files"] = files("files:latest", "ref: {}").fails("OCIRepository", "URL validation failed", invalidSource)
}
