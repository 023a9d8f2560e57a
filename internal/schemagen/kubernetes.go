package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

const kindKey = "x-kubernetes-group-version-kind"

// api is the OpenAPI documents of one release, merged.
type api struct {
	schemas manifest.Object
	scopes  map[manifest.Ref]string
	shapes  map[string]*schema.Shape
	// keyed holds the fields that are list keys, the only ones whose defaults matter.
	keyed map[*schema.Shape]bool
}

func writeKubernetes(release, folder string) error {
	parsed, err := version.ParseGeneric(release)
	if err != nil {
		return err
	}
	a := api{manifest.Object{}, map[manifest.Ref]string{}, map[string]*schema.Shape{}, map[*schema.Shape]bool{}}
	for file, err := range manifest.Files(folder) {
		if err == nil {
			err = a.read(file, parsed.Minor())
		}
		if err != nil {
			return err
		}
	}
	rows := a.kindRows()
	if len(rows) == 0 {
		return fmt.Errorf("%s describes no kinds", folder)
	}
	for name, shape := range a.shapes {
		a.trim(shape)
		data, err := json.Marshal(shape)
		if err != nil {
			return err
		}
		rows = append(rows, "shape\t"+shortName(name)+"\t"+string(data))
	}
	slices.Sort(rows)
	return writeTable(fmt.Sprintf("kubernetes/1.%d.tsv", parsed.Minor()),
		"Derived from Kubernetes "+release+", Copyright The Kubernetes Authors, Apache-2.0. Written by internal/schemagen.", rows)
}

// read adds a document's schemas, and the kinds that can be created by default.
func (a api) read(file string, minor uint) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var doc manifest.Object
	if err := json.Unmarshal(data, &doc); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	maps.Copy(a.schemas, doc.Map("components", "schemas"))
	for path := range doc.Map("paths") {
		kind := kindOf(doc.Map("paths", path, "post", kindKey))
		if kind.Kind == "" || strings.Contains(path, "{name}") || !onByDefault(kind.APIVersion, minor) {
			continue
		}
		a.scopes[kind] = "Cluster"
		if strings.Contains(path, "{namespace}") {
			a.scopes[kind] = "Namespaced"
		}
	}
	return nil
}

// onByDefault holds for stable versions, and for the last beta from the time when betas were on.
func onByDefault(apiVersion string, minor uint) bool {
	return !strings.Contains(apiVersion, "alpha") && !strings.Contains(apiVersion, "beta") ||
		apiVersion == "flowcontrol.apiserver.k8s.io/v1beta3" && minor < 32
}

func kindOf(gvk manifest.Object) manifest.Ref {
	return manifest.Ref{APIVersion: strings.TrimPrefix(gvk.Text("group")+"/"+gvk.Text("version"), "/"), Kind: gvk.Text("kind")}
}

func (a api) kindRows() (rows []string) {
	for name := range a.schemas {
		for _, gvk := range a.schemas.Maps(name, kindKey) {
			if kind := kindOf(gvk); a.scopes[kind] != "" {
				a.convert(name)
				rows = append(rows, strings.Join([]string{"kind", kind.APIVersion, kind.Kind, a.scopes[kind], shortName(name)}, "\t"))
			}
		}
	}
	return rows
}

// convert adds a named schema and all that it refers to.
func (a api) convert(name string) *schema.Shape {
	if a.shapes[name] == nil {
		a.shapes[name] = schema.FromOpenAPI(a.schemas.Map(name))
		visit(a.shapes[name], func(shape *schema.Shape) {
			if shape.Ref != "" {
				a.convert(shape.Ref)
			}
			for _, key := range shape.Keys {
				a.keyed[a.convert(shape.Elem.Ref).Fields[key]] = true
			}
		})
	}
	return a.shapes[name]
}

func (a api) trim(root *schema.Shape) {
	visit(root, func(shape *schema.Shape) {
		shape.Ref = shortName(shape.Ref)
		if !a.keyed[shape] {
			shape.Default = nil
		}
	})
}

func visit(shape *schema.Shape, do func(*schema.Shape)) {
	if shape == nil {
		return
	}
	do(shape)
	visit(shape.Elem, do)
	for _, field := range shape.Fields {
		visit(field, do)
	}
}

// shortName turns io.k8s.api.apps.v1.Deployment into apps.v1.Deployment.
func shortName(name string) string {
	parts := strings.Split(name, ".")
	return strings.Join(parts[max(0, len(parts)-3):], ".")
}
