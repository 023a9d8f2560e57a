package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// mapping gives the text below some keys of one mapping.
type mapping func(keys ...string) string

// place says what a value is, by the keys that lead to it. Objects and the lines of files are read by the same rules.
type place int

const (
	ordinary place = iota
	// input is a Helm value, a variable or an input of a ResourceSet. What is not rendered may put it in a Secret.
	input
	// secretMetadata is the metadata of a Secret, and secretLabels its labels or annotations.
	secretMetadata
	secretLabels
	// secretData is the mapping of a Secret's values.
	secretData
	// secret is hidden whole.
	secret
)

var metadataKeys = []string{
	"name", "generateName", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp",
	"deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences", "finalizers", "managedFields",
}

// below gives the place of one entry of a mapping. Value is its text, if it is a scalar.
func (p place) below(text mapping, key, value string) place {
	switch {
	case p == secret, p == secretData:
		return secret
	case key == "stringData", key == "data" && p >= secretMetadata:
		return secretData
	case p == secretMetadata && (key == "labels" || key == "annotations"):
		return secretLabels
	case p == secretMetadata && slices.Contains(metadataKeys, key):
		return ordinary
	case p == secretMetadata, p != ordinary && taint.IsCredential(taint.NameOf(key, text), value):
		return secret
	case key == "patch" && patchesSecret(text("target", "kind"), value):
		return secret
	case isSecret(text):
		return p.inSecret(text, key)
	case p == ordinary && slices.Contains([]string{"values", "substitute", "inputs", "defaultValues", "values.yaml"}, key):
		return input
	case p == ordinary && cmp.Or(text("chart", "spec", "chart"), text("chartRef", "name")) != "" && finding.OneSlip(key, "values"):
		return input
	}
	return p
}

// isSecret also finds the Secrets that lie inside other objects, as in a ResourceSet or a chart's extra manifests.
func isSecret(text mapping) bool {
	if kind := text("kind"); kind != "" {
		return taint.IsSecretKind(kind)
	}
	return text("apiVersion") == "v1" && text("type") != ""
}

func (p place) inSecret(text mapping, key string) place {
	switch {
	case key == "data":
		return secretData
	case text("metadata", "name") == "" && (text("apiVersion") == "" || text("name") != ""): // a reference to a Secret, or a part of one
		return p
	case key == "metadata":
		return secretMetadata
	case slices.Contains([]string{"apiVersion", "kind", "type", "immutable"}, key):
		return ordinary
	}
	// Values are no less secret under a key that is misspelt.
	return secret
}

// isPastedValue reports whether a key of a Secret's data may be a value, or hold one: the
// line had no separator, or the wrong one. It then has no value, or the padding of base64.
func isPastedValue(key, value string) bool {
	return strings.Trim(value, "=") == "" || value == "PQ==" || len(validation.IsConfigMapKey(key)) > 0
}

// isStrayValue reports whether a key with no value lies in a Secret where it has no such field: a pasted value that lost its indentation too.
func (p place) isStrayValue(text mapping, key string) bool {
	return isSecret(text) && p.below(text, key, "") == secret
}

// patchesSecret reports whether a patch may set a Secret's values. A target's kind is a regular expression.
func patchesSecret(targetKind, patch string) bool {
	switch {
	case taint.IsSecretKind(targetKind):
		return true
	case targetKind == "":
		return strings.Contains(patch, "stringData") || strings.Contains(patch, "/data")
	}
	matches, _ := regexp.MatchString("^(?:"+targetKind+")$", "Secret") // kustomize refuses a bad one
	return matches && dataInText().MatchString(patch)
}

var (
	secretInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)kind"?:\s*["']?Secret\b`) })
	dataInText   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(data|stringData)"?:|/(data|stringData)\b`) })
)

// embedsSecret finds a Secret, or a patch for one, that is written inside a string.
func embedsSecret(text string) bool {
	return strings.Contains(text, "ecret") && secretInText().MatchString(text) && dataInText().MatchString(text)
}

// byForm marks what an object shows by itself to be secret. Keys says whether those may be hidden too.
func byForm(object manifest.Object, keys bool) *Marks {
	if object.Kind() == "CustomResourceDefinition" {
		return nil
	}
	return ordinary.marks(map[string]any(object), keys)
}

// SecretValues lists those of a template's values that are secret by their form.
func SecretValues(values manifest.Object) (fields []manifest.Path) {
	marks := input.marks(map[string]any(values), false)
	for path := range values.Leaves() {
		if marks.At(path).HidesValue() {
			fields = append(fields, slices.Clone(path))
		}
	}
	return fields
}

func (p place) marks(value any, keys bool) (m *Marks) {
	fields, isMap := value.(map[string]any)
	if text, _ := value.(string); p == secret || p == secretData && !isMap || embedsSecret(text) || p == input && taint.SetsCredential(text) {
		return &Marks{value: true}
	}
	for key, item := range fields {
		below := p.below(manifest.Object(fields).Text, key, scalarText(item)).marks(item, keys)
		if _, isText := item.(string); keys && p == secretData && (isText || item == nil) {
			below.key = isPastedValue(key, taint.Text(item))
		} else if keys && item == nil && p.isStrayValue(manifest.Object(fields).Text, key) {
			below.key = true
		}
		m = m.with(manifest.Step{Key: key}, below)
	}
	items, _ := value.([]any)
	for i, item := range items {
		m = m.with(manifest.Step{Index: i, InList: true}, p.marks(item, keys))
	}
	return m
}

// scalarText gives a value as text. A password that is written without quotes may have been read as the key of a mapping.
func scalarText(value any) string {
	if fields, _ := value.(map[string]any); len(fields) == 1 {
		for key, item := range fields {
			if item == nil {
				return key
			}
		}
	}
	return taint.Text(value)
}
