package fleet_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// byOwner reads a YAML stream, and keys each object by its owner and identity.
func byOwner(t *testing.T, stream []byte) map[string]manifest.Object {
	t.Helper()
	docs, err := manifest.Parse("stream", stream)
	if err != nil || len(docs) == 0 {
		t.Fatalf("%d documents: %v", len(docs), err)
	}
	objects := map[string]manifest.Object{}
	for _, doc := range docs {
		object, err := doc.Object(manifest.Kubectl)
		if err != nil {
			t.Fatal(err)
		}
		objects[object.Label(render.NamespaceLabel)+"/"+object.Label(render.NameLabel)+": "+object.Ref().String()] = object
	}
	return objects
}

// Each expected.yaml was recorded from flux build 2.8.8.
func TestRenderEqualsFluxBuild(t *testing.T) {
	cases, err := filepath.Glob("testdata/render/*/expected.yaml")
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, expected := range cases {
		dir := filepath.Dir(expected)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			tree, err := source.Dir(filepath.Join(dir, "repo"))
			if err != nil {
				t.Fatal(err)
			}
			clusters, err := fleet.Open(tree, fleet.Options{Render: render.Options{Flux: 8}})
			if err != nil {
				t.Fatal(err)
			}
			var out bytes.Buffer
			findings, err := clusters.Stream(t.Context(), &out, fleet.YAML())
			if err != nil || finding.NewReport(findings, finding.Summary{}).Summary.Errors > 0 {
				t.Fatalf("%v: %+v", err, findings)
			}
			recorded, err := os.ReadFile(expected)
			if err != nil {
				t.Fatal(err)
			}
			got, want := byOwner(t, out.Bytes()), byOwner(t, recorded)
			if len(got) != len(want) {
				t.Errorf("got %d objects, want %d", len(got), len(want))
			}
			for key, object := range want {
				if !reflect.DeepEqual(got[key], object) {
					t.Errorf("%s:\n got %v\nwant %v", key, got[key], object)
				}
			}
		})
	}
}
