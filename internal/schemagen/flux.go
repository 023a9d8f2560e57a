package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/schema"
)

// writeFlux embeds the CRDs of the sources. A later source replaces an earlier one's kinds.
func writeFlux(sources []string) error {
	rows := map[string]string{}
	for _, source := range sources {
		release, path, _ := strings.Cut(source, "=")
		if strings.HasPrefix(path, "github.com/") {
			module, err := download(path)
			if err != nil {
				return err
			}
			path = module + "/config/crd/bases"
		}
		crds, err := schema.LoadCRDs(path)
		if err != nil {
			return err
		}
		for _, crd := range crds {
			spec := crd.Object().Map("spec")
			for _, version := range spec.Maps("versions") {
				delete(version, "additionalPrinterColumns")
			}
			dropDescriptions(map[string]any(spec))
			data, err := json.Marshal(map[string]any{"spec": spec})
			if err != nil {
				return err
			}
			name := crd.Group + "\t" + crd.Kind
			rows[name] = name + "\t" + release + "\t" + string(data)
		}
	}
	return writeTable("flux/crds.tsv", "Derived from Flux, Copyright The Flux authors, Apache-2.0. Written by internal/schemagen.",
		slices.Sorted(maps.Values(rows)))
}

// dropDescriptions leaves a property that is named description, as its value is not text.
func dropDescriptions(value any) {
	switch value := value.(type) {
	case map[string]any:
		if _, isText := value["description"].(string); isText {
			delete(value, "description")
		}
		for _, child := range value {
			dropDescriptions(child)
		}
	case []any:
		for _, item := range value {
			dropDescriptions(item)
		}
	}
}
