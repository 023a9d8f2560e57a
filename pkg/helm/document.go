package helm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/pkg/manifest"
)

var errNoKind = refuse(1, "an object needs an apiVersion and a kind")

func refuse(line int, format string, args ...any) error {
	return &manifest.Error{Position: manifest.Position{Line: line}, Message: fmt.Sprintf(format, args...)}
}

// readDocument gives the objects that one document becomes on its way to the
// cluster. What helm-controller post-renders goes through kustomize, if only for its labels.
func readDocument(text string, strategy postRenderStrategy) ([]manifest.Object, error) {
	if err := manifest.CheckLimits("", []byte(text)); err != nil {
		return nil, err
	}
	if strategy == notPostRendered {
		return decode(text)
	}
	node, err := yaml.Parse(text)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		// Only the other reader's error has a line.
		_, located := decode(text)
		return nil, cmp.Or(located, err)
	}
	value, _ := kustomize.PlainValue(node.YNode())
	data, _ := value.(map[string]any)
	ordinary := isOrdinary(data)
	if strategy != combined && (!ordinary || roleOf(data) == Hook) {
		// Helm picks the hooks out first, and drops those that name an unknown event.
		objects, err := decode(text)
		if err != nil || len(objects) == 1 && roleOf(objects[0]) == Hook && (strategy == noHooks || !knowsEvents(objects[0])) {
			return objects, err
		}
	}
	if ordinary {
		return []manifest.Object{data}, nil
	}
	objects, err := throughKustomize(text)
	if err != nil {
		// The library's errors have no line, and print the whole object.
		return nil, cmp.Or(findBadKey(node.YNode()), findBadMetadata(node), refuse(1, "helm-controller cannot read this document"))
	}
	return objects, nil
}

// isOrdinary reports whether kustomize leaves an object as it is.
func isOrdinary(data manifest.Object) bool {
	metadata := data.Map("metadata")
	_, hasNamespace := metadata["namespace"].(string)
	return data.Kind() != "" && !strings.HasSuffix(data.Kind(), "List") && data.Name() != "" && (hasNamespace || metadata["namespace"] == nil) &&
		isPlainText(metadata["labels"]) && isPlainText(metadata["annotations"])
}

// isPlainText reports whether labels or annotations are all text, and none is one of kustomize's own.
func isPlainText(value any) bool {
	fields, isMapping := value.(map[string]any)
	for key, field := range fields {
		if _, isText := field.(string); !isText || strings.Contains(key, "config.kubernetes.io/") || strings.Contains(key, "config.k8s.io/") {
			return false
		}
	}
	return isMapping || value == nil
}

// decode reads a document as Helm's client for Kubernetes does.
func decode(text string) ([]manifest.Object, error) {
	value, err := manifest.Decode("", []byte(text))
	if err != nil || value == nil {
		return nil, err
	}
	return appendItems(nil, value), nil
}

func appendItems(objects []manifest.Object, value any) []manifest.Object {
	data, _ := value.(map[string]any)
	if _, hasItems := data["items"]; !hasItems || !strings.HasSuffix(manifest.Object(data).Kind(), "List") {
		return append(objects, data)
	}
	for _, item := range manifest.Object(data).List("items") {
		objects = appendItems(objects, item)
	}
	return objects
}

// throughKustomize makes the calls of Helm and of helm-controller around a post-renderer.
func throughKustomize(text string) (objects []manifest.Object, err error) {
	nodes, err := kio.ParseAll(text)
	for _, node := range nodes {
		err = cmp.Or(err, node.PipeE(yaml.SetAnnotation(templateAnnotation, "-")))
	}
	if err != nil {
		return nil, err
	}
	if text, err = kio.StringAll(nodes); err != nil {
		return nil, err
	}
	resources, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes([]byte(text))
	if err != nil {
		return nil, err
	}
	for _, resource := range resources {
		if err := resource.PipeE(yaml.SetLabel(NameLabel, "-")); err != nil {
			return nil, err
		}
		var data manifest.Object
		encoded, err := resource.MarshalJSON()
		if err = cmp.Or(err, json.Unmarshal(encoded, (*map[string]any)(&data))); err != nil {
			return nil, err
		}
		objects = append(objects, data.Without("metadata", "annotations", templateAnnotation).Without("metadata", "labels", NameLabel))
	}
	return objects, nil
}

func findBadKey(node *yaml.Node) error {
	seen := map[string]bool{}
	for i, child := range node.Content {
		switch isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind != yaml.AliasNode; {
		case !isKey:
			if err := findBadKey(child); err != nil {
				return err
			}
		case seen[child.Value]:
			return refuse(child.Line, "the key %q comes twice, which helm-controller refuses", child.Value)
		case child.ShortTag() != yaml.NodeTagString && child.ShortTag() != yaml.MergeTag:
			return refuse(child.Line, "the key %s is not a string, which helm-controller refuses; put it in quotes", cmp.Or(child.Value, "here"))
		default:
			seen[child.Value] = true
		}
	}
	return nil
}

func findBadMetadata(node *yaml.RNode) error {
	if node.YNode().Kind != yaml.MappingNode || node.GetKind() == "" || node.GetApiVersion() == "" {
		return errNoKind
	}
	for _, field := range [][]string{{"metadata"}, {"metadata", "labels"}, {"metadata", "annotations"}} {
		if found, _ := node.Pipe(yaml.Lookup(field...)); !found.IsNil() && !found.IsTaggedNull() && found.YNode().Kind != yaml.MappingNode {
			return refuse(found.YNode().Line, "%s must be a mapping", strings.Join(field, "."))
		}
	}
	if node.GetName() == "" && !strings.HasSuffix(node.GetKind(), "List") {
		return refuse(1, "this %s has no name", node.GetKind())
	}
	return nil
}
