package helm

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"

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

func roleOf(data manifest.Object) Role {
	if _, found := data.Map("metadata", "annotations")[hookAnnotation]; found {
		return Hook
	}
	return Managed
}

type parsedObjects struct {
	objects []Object
	err     error
}

// parseObjects reads a template's output, or a file of crds/.
func (s *shared) parseObjects(file, text string, strategy postRenderStrategy) ([]Object, error) {
	var objects []Object
	for line, part := range documents(text) {
		parsed := s.parse(part, strategy)
		if located, ok := errors.AsType[*manifest.Error](parsed.err); ok {
			return nil, fmt.Errorf("%s: line %d of its output: %s", file, line+max(located.Position.Line, 1), located.Message)
		} else if parsed.err != nil {
			return nil, fmt.Errorf("%s: %w", file, parsed.err)
		}
		for _, object := range parsed.objects {
			object.Template = file
			objects = append(objects, object)
		}
		if len(objects) > MaxObjects {
			break // the caller refuses the release
		}
	}
	return objects, nil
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

func parsePart(part string, strategy postRenderStrategy) (p parsedObjects) {
	all, err := readDocument(part, strategy)
	for _, data := range all {
		if data.APIVersion() == "" || data.Kind() == "" {
			return parsedObjects{err: errNoKind}
		}
		p.objects = append(p.objects, Object{Data: data, Role: roleOf(data)})
	}
	p.err = err
	return p
}
