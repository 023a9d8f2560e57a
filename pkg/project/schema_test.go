package project_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

var update = flag.Bool("update", false, "rewrite the published JSON Schemas")

func schemaFile(name string) string {
	return filepath.Join("..", "..", "schemas", "project", name+".json")
}

func TestPublishedSchemasFollowTheTypes(t *testing.T) {
	for name, schema := range project.JSONSchemas() {
		var want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		must(t, encoder.Encode(schema))
		if *update {
			must(t, os.WriteFile(schemaFile(name), want.Bytes(), 0o666))
		}
		if got, _ := os.ReadFile(schemaFile(name)); !bytes.Equal(got, want.Bytes()) {
			t.Errorf("%s is out of date: run go test ./pkg/project -update", schemaFile(name))
		}
	}
}

func validator(t *testing.T) func(manifest.Document) error {
	schemas := map[string]*jsonschema.Schema{}
	for name := range project.JSONSchemas() {
		schema, err := jsonschema.NewCompiler().Compile(schemaFile(name))
		must(t, err)
		schemas[strings.ReplaceAll(name, "-", "")] = schema
	}
	return func(doc manifest.Document) error {
		value, err := doc.Value(manifest.Project)
		must(t, err)
		return schemas[strings.ToLower(doc.Field("kind").Text())].Validate(value)
	}
}

func TestSchemasAcceptRealProjects(t *testing.T) {
	validate, checked := validator(t), 0
	for _, dir := range []string{"../../examples/fleet", "../../internal/starter/files", "../generate/testdata"} {
		tree, err := source.Dir(dir)
		must(t, err)
		must(t, tree.Walk(".", func(name string, _ source.Kind) bool {
			docs, _ := tree.Documents(name)
			for _, doc := range docs {
				if doc.Field("apiVersion").Text() == "kustodian.io/v1" {
					if checked++; validate(doc) != nil {
						t.Errorf("%s: %v", name, validate(doc))
					}
				}
			}
			return true
		}))
	}
	if checked < 50 {
		t.Errorf("only %d documents were checked", checked)
	}
}

func TestSchemasRefuseWhatTheLoaderReports(t *testing.T) {
	validate := validator(t)
	for _, keys := range []string{
		"prun: false", "timeout: 5 minutes", "timeout: 5", "prune: no", "preservation: {mode: all}",
		"depends_on: [{raw: {name: a}}]", "substitutions: [{name: my-var}]", "health_checks: [{kind: Job}]",
	} {
		docs, err := manifest.Parse("", []byte(template("t", "{name: app, path: ./app, "+keys+"}")))
		must(t, err)
		if validate(docs[0]) == nil {
			t.Errorf("the schema accepts %s", keys)
		}
	}
}
