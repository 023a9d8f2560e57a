package evidence

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// MayCopySecret reports whether an annotation of a Secret may hold a copy or a
// hash of its values. Many tools keep one there; Flux, Argo CD and Helm do not.
func MayCopySecret(annotation string) bool { return !mask.IsToolKey(annotation) }

// ReadSecrets gives what may hold the secrets of an object: its owners, their owners, and the
// Secrets that those take variables or Helm values from. It reports whether it could read them all.
func ReadSecrets(ctx context.Context, reader Reader, e guard.Evidence) (holders []manifest.Object, complete bool) {
	complete = true
	for _, owner := range e.Owners {
		holders = append(holders, owner.Object)
		for _, from := range slices.Concat(owner.Object.Maps("spec", "postBuild", "substituteFrom"), owner.Object.Maps("spec", "valuesFrom")) {
			if from.Kind() == "Secret" {
				secret, err := reader.Get(ctx, manifest.Ref{APIVersion: "v1", Kind: "Secret", Namespace: owner.Namespace, Name: from.Text("name")})
				holders, complete = append(holders, secret), complete && err == nil && (secret != nil || from.Bool("optional"))
			}
		}
		if owner.Parent != nil {
			above, all := ReadSecrets(ctx, reader, *owner.Parent)
			holders, complete = append(holders, above...), complete && all
		}
	}
	return holders, complete
}

// needed drops the parts of an owner or its settings that no rule reads, and that often hold credentials.
func needed(object manifest.Object) manifest.Object {
	switch object.Kind() {
	case string(guard.HelmRelease):
		return object.Without("spec", "values").Without("metadata", "annotations", guard.LastAppliedAnnotation)
	case string(guard.Kustomization):
		return object.Without("spec", "postBuild", "substitute").Without("spec", "patches").Without("metadata", "annotations", guard.LastAppliedAnnotation)
	case "ConfigMap":
		data := maps.Clone(object.Map("data"))
		maps.DeleteFunc(data, func(key string, _ any) bool {
			return !strings.HasPrefix(key, "resource.") && !strings.HasPrefix(key, "application.") && !slices.Contains([]string{
				"installationID", "globalProjects", "applicationsetcontroller.policy", "applicationsetcontroller.enable.policy.override",
			}, key)
		})
		return object.With(map[string]any(data), "data").Without("metadata", "annotations")
	}
	if !isController(object) {
		return object
	}
	var containers []any
	for _, container := range object.Maps("spec", "template", "spec", "containers") {
		containers = append(containers, map[string]any(container.Without("env")))
	}
	return object.With(containers, "spec", "template", "spec", "containers").Without("metadata", "annotations")
}

// isController reports whether an object is the Deployment of a Flux controller that applies objects.
func isController(object manifest.Object) bool {
	return object.ID().Is("apps", "Deployment") && (object.Name() == "kustomize-controller" || object.Name() == "helm-controller")
}

// redactor replaces secrets by numbers, so that only their equality shows.
type redactor struct {
	numbers map[string]int
	written manifest.ID
	live    *mask.Live
	// templated says that the written object is made from values that may be secret, in ways that no search finds.
	templated bool
}

func newRedactor(ctx context.Context, reader Reader, change guard.Change, e guard.Evidence) *redactor {
	holders, complete := ReadSecrets(ctx, reader, e)
	r := &redactor{numbers: map[string]int{}, written: change.Object().ID(), live: mask.Of(change.Object().Ref(), holders...)}
	r.live.Blind = r.live.Blind || !complete
	r.templated = !complete || slices.ContainsFunc(holders, func(o manifest.Object) bool { return o.Kind() == "Secret" }) ||
		slices.ContainsFunc(e.Owners, func(o guard.Owner) bool { return o.Kind == guard.HelmRelease || o.Kind == guard.Release })
	return r
}

func (r *redactor) number(secret string) int {
	if r.numbers[secret] == 0 {
		r.numbers[secret] = len(r.numbers) + 1
	}
	return r.numbers[secret]
}

func (r *redactor) text(secret string) string { return fmt.Sprintf("redacted-%d", r.number(secret)) }

// object hides an object's secrets. Of one that is evidence, and not the written object, it keeps what rules read.
func (r *redactor) object(object manifest.Object, isEvidence bool) manifest.Object {
	if object.ID().Is("", "Secret") {
		return r.secret(object, isEvidence)
	}
	return r.fields(object, object.ID())
}

// fields hides the secrets in a form of the object with the given identity, which is no Secret.
func (r *redactor) fields(object manifest.Object, id manifest.ID) manifest.Object {
	live := *r.live
	// Rules read owners and settings. A workload may have the written object's template.
	isWorkload := id.Is("", "Pod") || id.Group == "apps" && !isController(object) || id.Group == "batch"
	isSetting := mask.IsToolKey(id.Group) || id != r.written && !isWorkload
	live.Blind = live.Blind && !isSetting
	marks := live.Marks(object)
	hidden, _ := r.value(nil, map[string]any(object), func(field manifest.Path, leaf any) bool {
		text, isText := leaf.(string)
		switch last := field[len(field)-1].Key; {
		case isSetting && (field[0].Key == "status" && last != "message" || slices.Contains([]string{"name", "namespace", "kind"}, last)):
			return false
		case isSetting:
			return marks.At(field).HidesValue() || !mask.IsStructure(field, leaf) && live.HoldsUnusual(text)
		case mask.IsStructure(field, leaf) || last == "name" || isListKey(field):
			return !mask.IsStructure(field, leaf) && live.Text(text) != text
		}
		return marks.At(field).HidesValue() || live.Text(text) != text || isText && r.templated && mask.IsFreeText(field) && text != "true" && text != "false"
	}).(map[string]any)
	var applied map[string]any
	if json.Unmarshal([]byte(object.Annotation(guard.LastAppliedAnnotation)), &applied) == nil && len(applied) > 0 {
		data, _ := json.Marshal(r.fields(applied, id))
		return manifest.Object(hidden).With(string(data), "metadata", "annotations", guard.LastAppliedAnnotation)
	}
	return hidden
}

// isListKey reports whether a field may tell the items of a list apart, and so is in managedFields too.
func isListKey(field manifest.Path) bool {
	return len(field) > 1 && field[len(field)-2].InList &&
		slices.Contains([]string{"mountPath", "devicePath", "ip", "key", "topologyKey", "type", "protocol"}, field[len(field)-1].Key)
}

// value copies a value without the leaves that are secret, and without secrets in its keys.
func (r *redactor) value(at manifest.Path, value any, isSecret func(manifest.Path, any) bool) any {
	switch value := value.(type) {
	case map[string]any:
		hidden := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			hidden[r.key(key)] = r.value(at.Key(key), value[key], isSecret)
		}
		return hidden
	case []any:
		hidden := make([]any, len(value))
		for i, item := range value {
			hidden[i] = r.value(at.Index(i), item, isSecret)
		}
		return hidden
	case string:
		if value != "" && isSecret(at, value) && at[0].Key == "binaryData" {
			return base64.StdEncoding.EncodeToString([]byte(r.text(value)))
		} else if value != "" && isSecret(at, value) {
			return r.text(value)
		}
	case int64, float64:
		if isSecret(at, value) {
			return int64(r.number(fmt.Sprint(value)))
		}
	}
	return value
}

// key hides a key that holds a secret. Those of managedFields name a field, or hold a list item as JSON.
func (r *redactor) key(key string) string {
	form, rest, _ := strings.Cut(key, ":")
	var item any
	switch {
	case r.live.Text(key) == key:
		return key
	case form == "f":
		return "f:" + r.key(rest)
	case (form == "k" || form == "v") && json.Unmarshal([]byte(rest), &item) == nil:
		data, _ := json.Marshal(r.value(manifest.Keys(form), item, func(_ manifest.Path, leaf any) bool {
			text, _ := leaf.(string)
			return r.live.Text(text) != text
		}))
		return form + ":" + string(data)
	case !r.live.HoldsUnusual(key):
		return key
	}
	return r.text(key)
}

func (r *redactor) secret(object manifest.Object, isEvidence bool) manifest.Object {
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
