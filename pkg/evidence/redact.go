package evidence

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// MayCopySecret reports whether an annotation of a Secret may hold a copy or a
// hash of its values. Many tools keep one there; Flux, Argo CD and Helm do not.
func MayCopySecret(annotation string) bool {
	domain, _, _ := strings.Cut(annotation, "/")
	return !slices.ContainsFunc([]string{".fluxcd.io", ".argoproj.io", ".helm.sh"}, func(known string) bool {
		return strings.HasSuffix("."+domain, known)
	})
}

// needed drops the parts of an owner or its settings that no rule reads, and that often hold credentials.
func needed(object manifest.Object) manifest.Object {
	switch object.Kind() {
	case string(guard.HelmRelease):
		return object.Without("spec", "values").Without("metadata", "annotations", guard.LastAppliedAnnotation)
	case string(guard.Kustomization):
		return object.Without("spec", "postBuild").Without("spec", "patches").Without("metadata", "annotations", guard.LastAppliedAnnotation)
	case "ConfigMap":
		data := maps.Clone(object.Map("data"))
		maps.DeleteFunc(data, func(key string, _ any) bool {
			return !strings.HasPrefix(key, "resource.") && !strings.HasPrefix(key, "application.") && key != "installationID" && key != "globalProjects"
		})
		return object.With(map[string]any(data), "data").Without("metadata", "annotations")
	}
	return object
}

// redactor gives each distinct secret text a number.
type redactor map[string]int

func (r redactor) text(secret string) string {
	if r[secret] == 0 {
		r[secret] = len(r) + 1
	}
	return fmt.Sprintf("redacted-%d", r[secret])
}

// object hides a Secret's values. Of one that is evidence, and not the written object, it keeps the harmless ones that rules read.
func (r redactor) object(object manifest.Object, isEvidence bool) manifest.Object {
	if !object.ID().Is("", "Secret") {
		return object
	}
	object = guard.Stored(object, nil)
	for key := range object.Map("data") {
		value := object.Text("data", key)
		switch {
		case isEvidence && key == "release":
			rec, _ := decodeRecord(value)
			value = record{Namespace: rec.Namespace, ApplyMethod: rec.ApplyMethod}.encode()
		case isEvidence && (key == "server" || key == "name"):
		default:
			value = base64.StdEncoding.EncodeToString([]byte(r.text(value)))
		}
		object = object.With(value, "data", key)
	}
	for key := range object.Map("metadata", "annotations") {
		value := r.text(object.Annotation(key))
		var applied map[string]any
		if key == guard.LastAppliedAnnotation && json.Unmarshal([]byte(object.Annotation(key)), &applied) == nil && manifest.Object(applied).Kind() == "Secret" {
			data, _ := json.Marshal(r.object(applied, false))
			value = string(data)
		} else if !MayCopySecret(key) {
			continue
		}
		object = object.With(value, "metadata", "annotations", key)
	}
	return object
}
