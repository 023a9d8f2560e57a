package krm

import (
	"bytes"
	"io"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/keelson/keelson/pkg/manifest"
)

// entry gives the result as the function specification has it.
func (r result) entry() map[string]any {
	message := r.Message
	if r.Hint != "" {
		message += " (" + r.Hint + ")"
	}
	entry := map[string]any{"message": message, "severity": string(r.Severity), "tags": map[string]any{"code": string(r.Code)}}
	if r.Object != (manifest.Ref{}) || r.Field != "" {
		ref := map[string]any{"apiVersion": r.Object.APIVersion, "kind": r.Object.Kind, "name": r.Object.Name}
		if r.Object.Namespace != "" {
			ref["namespace"] = r.Object.Namespace
		}
		entry["resourceRef"] = ref
	}
	if r.Field != "" {
		entry["field"] = map[string]any{"path": r.Field}
	}
	if r.File != "" {
		entry["file"] = map[string]any{"path": r.File, "index": r.index}
	}
	return entry
}

// write adds the results to the list. Where it can, it splices them into the
// input's text, so that the items come back byte for byte.
func write(out io.Writer, input []byte, list manifest.Document, results []result, emitItems bool) error {
	earlier, err := list.Field("results").Value(manifest.Kustomize)
	if err != nil {
		return err
	}
	entries, _ := earlier.([]any)
	for _, r := range results {
		entries = append(entries, r.entry())
	}
	var data []byte
	switch offset := itemsOffset(input, list); {
	case !emitItems:
		data, err = manifest.Object{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": []any{}, "results": entries}.YAML()
	case len(results) == 0:
		data = input
	case offset >= 0 && list.Field("results").Root == nil:
		data, err = manifest.Object{"results": entries}.YAML()
		data = slices.Concat(input[:offset], data, input[offset:])
	default:
		data, err = encodeWith(list, entries)
	}
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}

// itemsOffset finds the line that starts with the list's key items, or gives -1.
func itemsOffset(input []byte, list manifest.Document) int {
	offset, number, wanted := 0, 1, list.LocateKey(manifest.Keys("items")).Line
	for line := range bytes.Lines(input) {
		if number == wanted && bytes.HasPrefix(line, []byte("items:")) && list.Root.Style&yaml.FlowStyle == 0 {
			return offset
		}
		offset, number = offset+len(line), number+1
	}
	return -1
}

// encodeWith writes the list's tree, which keeps comments, order and quoting.
func encodeWith(list manifest.Document, entries []any) ([]byte, error) {
	var added yaml.Node
	if err := added.Encode(map[string]any{"results": entries}); err != nil {
		return nil, err
	}
	root := *list.Root
	root.Style, root.Content = 0, nil
	for pair := range slices.Chunk(list.Root.Content, 2) {
		if pair[0].Value != "results" {
			root.Content = append(root.Content, pair...)
		}
	}
	root.Content = append(root.Content, added.Content...)
	return yaml.Dump(&root, yaml.WithIndent(2), yaml.WithLineWidth(-1))
}
