//go:build unix

package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
)

// BenchmarkFleet runs the commands on a project of many clusters.
//
//	go test ./bench -bench Fleet -benchtime 1x
//
// FLEET is the folder of a project; without it, one of 200 clusters and 60,000
// Kustomizations is made. FLUX and KUSTODIAN are the commands of the peers.
func BenchmarkFleet(b *testing.B) {
	dir, keelson := fleetDir(b), build(b)
	out := b.TempDir()
	measure(b, "check/keelson", func() cost { return run(b, dir, keelson, "check", ".", noCache) })
	measure(b, "generate/keelson", func() cost { return run(b, dir, keelson, "generate", ".", "--out", b.TempDir()) })
	if kustodian := os.Getenv("KUSTODIAN"); kustodian != "" {
		measure(b, "generate/kustodian", func() cost { return run(b, dir, kustodian, "preview", "-o", b.TempDir()) })
	}
	measure(b, "render/keelson", func() cost { return run(b, dir, keelson, "render", ".", noCache) })
	measure(b, "graph/keelson", func() cost { return run(b, dir, keelson, "graph", ".") })
	planFleet(b, keelson, dir)
	if flux := os.Getenv("FLUX"); flux != "" {
		run(b, dir, keelson, "generate", ".", "--out", out)
		b.Run("check/flux-build-scaled", func(b *testing.B) { fluxBuildEach(b, flux, dir, out) })
	}
}

func fleetDir(b *testing.B) string {
	if dir := os.Getenv("FLEET"); dir != "" {
		return dir
	}
	return writeFleet(b, 200)
}

// planFleet plans, in a copy, a change to one manifest of a template and then one to a value of one cluster.
func planFleet(b *testing.B, keelson, dir string) {
	repo := commitCopy(b, dir)
	for _, change := range []struct{ name, pattern, old, new string }{
		{"one-file", "templates/*/*/*.yaml", "name: main", "name: server"},
		{"one-cluster", "clusters/*/cluster.yaml", `replicas: "2"`, `replicas: "9"`},
	} {
		editFirst(b, filepath.Join(repo, change.pattern), change.old, change.new)
		measure(b, "plan-"+change.name+"/keelson", func() cost { return run(b, repo, keelson, "plan", "--base", "HEAD", noCache) })
		run(b, repo, "git", "checkout", "--quiet", ".")
	}
}

// fluxBuildEach builds a sample of the generated Kustomizations, and scales its cost to all of them.
func fluxBuildEach(b *testing.B, flux, dir, out string) {
	const sample = 60
	// flux build edits the folder while it works.
	scratch := b.TempDir()
	files, err := filepath.Glob(filepath.Join(out, "*", "keelson.yaml"))
	if err == nil {
		err = os.CopyFS(filepath.Join(scratch, "templates"), os.DirFS(filepath.Join(dir, "templates")))
	}
	if err != nil {
		b.Fatal(err)
	}
	var kustomizations [][]byte
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		for doc := range bytes.SplitSeq(data, []byte("\n---\n")) {
			if bytes.Contains(doc, []byte("\nkind: Kustomization\n")) {
				kustomizations = append(kustomizations, doc)
			}
		}
	}
	var total cost
	for b.Loop() {
		for i := range sample {
			text := kustomizations[(i*len(kustomizations)/sample+i)%len(kustomizations)]
			docs, err := manifest.Parse("", text)
			if err == nil {
				err = os.WriteFile(filepath.Join(scratch, "one.yaml"), text, 0o666)
			}
			if err != nil {
				b.Fatal(err)
			}
			total.add(run(b, scratch, flux, "build", "kustomization", docs[0].Field("metadata", "name").Text(),
				"--dry-run", "--kustomization-file", "one.yaml", "--path", docs[0].Field("spec", "path").Text()))
		}
	}
	total.report(b, float64(len(kustomizations))/float64(sample*b.N))
}

// writeFleet makes a project in which every cluster deploys 100 templates of three kustomizations, with values of its own.
func writeFleet(b *testing.B, clusters int) string {
	const head = "apiVersion: kustodian.io/v1\nkind: %s\nmetadata: {name: %s}\nspec:\n"
	dir := b.TempDir()
	write := func(name, text string) {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	write("kustodian.yaml", fmt.Sprintf(head, "Project", "fleet")+"  dialect: opt-in\n")
	const templates = 100
	for t := range templates {
		name := fmt.Sprint("service", t)
		write("templates/"+name+"/template.yaml", fmt.Sprintf(head+`  kustomizations:
    - {name: base, path: ./base, namespace: {default: %[2]s}}
    - {name: store, path: ./store, namespace: {default: %[2]s}, depends_on: [base], substitutions: [{name: storage}]}
    - {name: web, path: ./web, namespace: {default: %[2]s}, depends_on: [store], substitutions: [{name: replicas}, {name: host}]}
`, "Template", name))
		write("templates/"+name+"/base/namespace.yaml", "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ${namespace}\n")
		write("templates/"+name+"/store/claim.yaml", `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: store, namespace: "${namespace}"}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "${storage}"}}}
`)
		write("templates/"+name+"/web/deployment.yaml", `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: "${namespace}"}
spec:
  replicas: ${replicas}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: web, args: ["--host=${host}"]}]}
`)
	}
	for c := range clusters {
		var text strings.Builder
		fmt.Fprintf(&text, head+"  oci: {registry: registry.example, repository: fleet}\n  values: {host: %[2]s.example}\n  templates:\n", "Cluster", fmt.Sprint("site", c))
		for t := range templates {
			fmt.Fprintf(&text, "    - {name: service%d, values: {replicas: \"%d\", storage: %dGi}}\n", t, 1+(c+t)%4, 1+(7*c+t)%25)
		}
		write(fmt.Sprintf("clusters/site%d/cluster.yaml", c), text.String())
	}
	return dir
}
