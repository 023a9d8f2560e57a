package validate

import (
	"cmp"
	"encoding/json"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/keelson/keelson/pkg/manifest"
)

// patchError says that Helm cannot make or apply its patch.
type patchError struct{ error }

// patched mirrors Helm's client-side update: a three-way strategic merge patch for
// a built-in kind, and a merge patch between the two manifests for any other.
func patched(live, applied, next manifest.Object) (manifest.Object, error) {
	liveJSON, liveErr := json.Marshal(live)
	appliedJSON, appliedErr := json.Marshal(applied)
	nextJSON, nextErr := json.Marshal(next)
	if err := cmp.Or(liveErr, appliedErr, nextErr); err != nil {
		return nil, err
	}
	result, err := patchJSON(schema.FromAPIVersionAndKind(next.APIVersion(), next.Kind()), liveJSON, appliedJSON, nextJSON)
	if err != nil {
		return nil, patchError{err}
	}
	var merged map[string]any
	err = kjson.Unmarshal(result, &merged)
	return merged, err
}

func patchJSON(kind schema.GroupVersionKind, live, applied, next []byte) ([]byte, error) {
	typed, err := scheme.Scheme.New(kind)
	if err != nil {
		patch, err := jsonpatch.CreateMergePatch(applied, next)
		if err != nil {
			return nil, err
		}
		return jsonpatch.MergePatch(live, patch)
	}
	rules, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(applied, next, live, rules, true)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(live, patch, rules)
}
