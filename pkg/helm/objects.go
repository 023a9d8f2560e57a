package helm

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/keelson/keelson/pkg/manifest"
)

// Role says how Helm treats an object.
type Role string

const (
	// Managed objects are the release: Helm upgrades them, and deletes them when they leave the chart.
	Managed Role = ""
	// Hook objects are made at the events that they name, and are no part of the release.
	Hook Role = "hook"
	// CRDsFolder objects come from crds/. They follow the CRD policy, and are never deleted.
	CRDsFolder Role = "crds"
)

// Object is one object of a release. Like the release's manifest, it has no
// namespace unless its template gives it one.
type Object struct {
	Data manifest.Object
	// Template is the file that gave it, such as web/charts/db/templates/secret.yaml.
	Template string
	Role     Role
	// Spec is the digest of a CRD's spec, which releases share, and is zero for any other object.
	Spec manifest.Digest `json:",omitzero"`
}

// Digest stands for data, which is o.Data or a copy with other metadata. It spares reading a CRD's spec again.
func (o Object) Digest(data manifest.Object) manifest.Digest {
	if !o.IsCRD() {
		return manifest.Sum(data)
	}
	return manifest.Sum(data.Without("spec"), o.Spec)
}

// IsCRD reports whether the object is a CRD with a spec.
func (o Object) IsCRD() bool { return o.Spec != manifest.Digest{} }

const hookAnnotation = "helm.sh/hook"

func isHook(data manifest.Object) bool {
	_, found := data.Map("metadata", "annotations")[hookAnnotation]
	return found
}

// strictness says which objects helm-controller post-renders. Those go through
// kustomize, and so are read more strictly than the rest.
type strictness struct{ managed, hooks bool }

type parsedObjects struct {
	objects []Object
	err     error
}

// parseObjects reads a template's output.
func (s *shared) parseObjects(file, text string, strict strictness) ([]Object, error) {
	var objects []Object
	for line, part := range documents(text) {
		parsed := s.parse(part, strict)
		if located, ok := errors.AsType[*manifest.Error](parsed.err); ok {
			return nil, fmt.Errorf("%s: line %d of its output: %s", file, line+max(located.Position.Line, 1), located.Message)
		} else if parsed.err != nil {
			return nil, fmt.Errorf("%s: %w", file, parsed.err)
		}
		for _, object := range parsed.objects {
			object.Template = file
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func parsePart(part string, strict strictness) (p parsedObjects) {
	docs, err := manifest.Parse("", []byte(part))
	for _, doc := range docs {
		for _, item := range doc.Objects() {
			object, unreadable := readObject(item, strict)
			p.objects, err = append(p.objects, object), errors.Join(err, unreadable)
		}
	}
	p.err = err
	return p
}

// documents yields each part of a text and the number of lines before it. Helm splits at any
// line that starts with three dashes, even where a template has trimmed away the break after them.
func documents(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for rest, line := text, 0; rest != ""; {
			trimmed := strings.TrimLeftFunc(rest, unicode.IsSpace)
			line += strings.Count(rest[:len(rest)-len(trimmed)], "\n")
			if after, found := strings.CutPrefix(trimmed, "---"); found {
				rest = after
				continue
			}
			end := len(trimmed)
			if i := strings.Index(trimmed, "\n---"); i >= 0 {
				end = i + 1
			}
			if !yield(line, trimmed[:end]) {
				return
			}
			rest, line = trimmed[end:], line+strings.Count(trimmed[:end], "\n")
		}
	}
}

func readObject(doc manifest.Document, rule strictness) (object Object, err error) {
	reading, strict := manifest.Kubectl, rule.managed
	if doc.Field("metadata", "annotations", hookAnnotation).Root != nil {
		object.Role, strict = Hook, rule.hooks
	}
	if strict {
		reading = manifest.Kustomize
		spellOutDates(doc.Root)
	}
	if object.Data, err = doc.Object(reading); err != nil {
		return object, err
	}
	refuse := func(at manifest.Position, message string) (Object, error) {
		return object, &manifest.Error{Position: at, Message: message}
	}
	switch key := repeatedKey(doc.Root); {
	case object.Data.APIVersion() == "" || object.Data.Kind() == "":
		return refuse(doc.Position(), "an object needs an apiVersion and a kind")
	case strict && object.Data.Get("metadata", "name") == nil:
		return refuse(doc.Position(), "this "+object.Data.Kind()+" has no name")
	case strict && key != nil:
		return refuse(manifest.Position{Line: key.Line}, fmt.Sprintf("the key %q comes twice, which helm-controller refuses", key.Value))
	}
	return object, nil
}

func repeatedKey(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.MappingNode && len(node.Content) > 2 {
		seen := make(map[string]bool, 8)
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if seen[key.Value] {
				return key
			}
			seen[key.Value] = true
		}
	}
	for _, child := range node.Content {
		if key := repeatedKey(child); key != nil {
			return key
		}
	}
	return nil
}

// spellOutDates mirrors that kustomize reads an unquoted date as a time, and writes it in full.
func spellOutDates(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			spellOutDates(child)
		}
	}
	if node.Kind != yaml.ScalarNode || node.Style != 0 || strings.IndexByte(node.Value, '-') != len("2006") {
		return
	}
	for _, layout := range []string{"2006-1-2", "2006-1-2 15:4:5", "2006-1-2T15:4:5Z07:00", "2006-1-2t15:4:5Z07:00"} {
		if date, err := time.Parse(layout, node.Value); err == nil {
			node.Value = date.Format(time.RFC3339Nano)
			return
		}
	}
}
