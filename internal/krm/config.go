package krm

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/schema/catalog"
	"github.com/keelson/keelson/pkg/validate/batch"
)

// Keys describes the function's configuration, for help.
const Keys = `  schema_location              folder, URL or template of JSON Schemas; asked first
  additional_schema_locations  more of them, with commas; the built-in rules come last
  ignore_missing_schemas       true: a kind with no schema is no error
  skip_kinds                   kinds to leave out, with commas
  strict                       true: unknown fields are errors, not warnings
  kubernetes_version           the minor to validate for, such as 1.34
  emit_items                   false: return no items, as kustomize's validators: needs`

type config struct {
	options           batch.Options
	strict, emitItems bool
}

// readConfig takes the keys from a ConfigMap's data, or from the spec or the top of any other object.
func readConfig(doc manifest.Document) (config, error) {
	c := config{emitItems: true}
	var version string
	var first, additional []string
	setters := map[string]func(manifest.Document) error{
		"schema_location":             list(&first),
		"additional_schema_locations": list(&additional),
		"skip_kinds":                  list((*[]string)(&c.options.Skip)),
		"ignore_missing_schemas":      boolean(&c.options.IgnoreMissingSchemas),
		"strict":                      boolean(&c.strict),
		"emit_items":                  boolean(&c.emitItems),
		"kubernetes_version": func(value manifest.Document) (err error) {
			version = value.Text() // as written: 1.30 is not 1.3
			c.options.Minor, err = schema.ParseMinor(version)
			return err
		},
	}
	for _, entry := range slices.Concat(doc.Entries(), doc.Field("spec").Entries(), doc.Field("data").Entries()) {
		key := entry.Key.Text()
		switch set := setters[key]; {
		case slices.Contains([]string{"apiVersion", "kind", "metadata", "spec", "data", "immutable"}, key):
		case set == nil:
			if closest := finding.Closest(key, slices.Collect(maps.Keys(setters))); closest != "" {
				return c, fmt.Errorf("functionConfig: unknown key %q; did you mean %s?", key, closest)
			}
			return c, fmt.Errorf("functionConfig: unknown key %q; the keys are %s", key, strings.Join(slices.Sorted(maps.Keys(setters)), ", "))
		case entry.Value.IsList() || entry.Value.IsMap() || !entry.Value.IsNull() && entry.Value.Text() != "":
			if err := set(entry.Value); err != nil {
				return c, fmt.Errorf("functionConfig: %s: %w", key, err)
			}
		}
	}
	c.options.Locations = slices.Concat(first, additional, []string{batch.Default})
	c.options.Catalog = catalog.Cached(version, c.strict)
	return c, nil
}

func list(into *[]string) func(manifest.Document) error {
	return func(value manifest.Document) error {
		for _, item := range append(value.Items(), value) {
			for part := range strings.SplitSeq(item.Text(), ",") {
				if part = strings.TrimSpace(part); part != "" {
					*into = append(*into, part)
				}
			}
		}
		return nil
	}
}

func boolean(into *bool) func(manifest.Document) error {
	return func(value manifest.Document) (err error) {
		if *into, err = strconv.ParseBool(strings.ToLower(value.Text())); err != nil {
			return fmt.Errorf("%q is neither true nor false", value.Text())
		}
		return nil
	}
}
