package kustomize

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
)

// The schemas of CRDs are most of the text in many builds, and the library reads
// and copies them several times without looking inside. So it is given a short
// string in place of each, and the schema is put back afterwards. Whatever
// reaches into one fails on that string, or leaves it where no schema belongs;
// the build then runs again on the files as they are.

const (
	schemaKey    = "openAPIV3Schema"
	markerPrefix = "keelson-schema-"
)

// parsedSchemas is shared by all builds, as every bootstrapped cluster has Flux's own.
var parsedSchemas = memo.Recent[manifest.Digest, any]{Limit: 2048}

// hollowed maps each marker to the schema that it stands for.
type hollowed map[string]any

// cutSchemas takes the schemas out of the files, unless something other than a resource speaks of one.
func cutSchemas(files map[string][]byte, isResource map[string]bool) hollowed {
	var holders []string
	for name, data := range files {
		if bytes.Contains(data, []byte(schemaKey)) {
			holders = append(holders, name)
		}
	}
	schemas := hollowed{}
	if !slices.ContainsFunc(holders, func(name string) bool { return !isResource[name] }) {
		for _, name := range holders {
			files[name] = schemas.cut(files[name])
		}
	}
	return schemas
}

// cut replaces each schema that is written as an indented block, right below the key "schema".
func (h hollowed) cut(text []byte) (out []byte) {
	var previous []byte
	for len(text) > 0 {
		line := text[:cmp.Or(bytes.IndexByte(text, '\n')+1, len(text))]
		kept := line
		if string(bytes.TrimSpace(line)) == schemaKey+":" && string(bytes.Trim(previous, " -\r\n")) == "schema:" {
			block := text[:blockLength(text)]
			digest := manifest.Digest(sha256.Sum256(block))
			if schema := parsedSchemas.Get(digest, func() any { return parseBlock(block) }); schema != nil {
				marker := fmt.Sprintf("%s%x", markerPrefix, digest)
				h[marker], line, kept = schema, block, fmt.Appendf(nil, "%s %s\n", bytes.TrimRight(line, " \r\n"), marker)
			}
		}
		out, text, previous = append(out, kept...), text[len(line):], line
	}
	return out
}

// blockLength measures the first line of a text and all that is indented below it.
func blockLength(text []byte) (length int) {
	indent := func(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }
	top := indent(text)
	for line := range bytes.Lines(text) {
		if length > 0 && indent(line) <= top && len(bytes.TrimSpace(line)) > 0 {
			break
		}
		length += len(line)
	}
	return length
}

// parseBlock gives the schema below its key, or nil unless a build would pass it on exactly as it reads.
func parseBlock(block []byte) any {
	var doc yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(block))
	if decoder.Decode(&doc) != nil || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) || hasAnchor(&doc) {
		return nil
	}
	value, isPlain := PlainValue(doc.Content[0])
	fields, _ := value.(map[string]any)
	if schema, isMap := fields[schemaKey].(map[string]any); isPlain && isMap && len(fields) == 1 && survivesPatches(schema) {
		return schema
	}
	return nil
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

// survivesPatches reports whether there is no null, which a merge patch on the object drops and the
// library refuses in a list, and no number so large that a JSON patch would round it.
func survivesPatches(schema manifest.Object) bool {
	const largest = 1 << 53
	for _, leaf := range schema.Leaves() {
		if number, _ := leaf.(int64); leaf == nil || number > largest || number < -largest {
			return false
		}
	}
	return true
}

// restore puts the schemas back in place, and reports whether every marker stood for one.
func (h hollowed) restore(objects []manifest.Object) bool {
	for _, object := range objects {
		places := map[string][]manifest.Object{}
		for _, version := range object.Maps("spec", "versions") {
			if marker := version.Text("schema", schemaKey); h[marker] != nil && object.Kind() == "CustomResourceDefinition" {
				places[marker] = append(places[marker], version.Map("schema"))
				delete(version.Map("schema"), schemaKey)
			}
		}
		for _, leaf := range object.Leaves() {
			if text, _ := leaf.(string); strings.Contains(text, markerPrefix) {
				return false
			}
		}
		for marker, holders := range places {
			for _, holder := range holders {
				holder[schemaKey] = h[marker]
			}
		}
	}
	return true
}
