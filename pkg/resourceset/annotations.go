package resourceset

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// The annotations by which an object asks the operator for data from other objects.
const (
	copyFrom       = Group + "/copyFrom"
	kubeConfigFrom = Group + "/convertKubeConfigFrom"
	checksumFrom   = Group + "/checksumFrom"
)

var checksumSource = regexp.MustCompile(`^\s*((ConfigMap|Secret)/[^/]+/[^/]*[^/\s]\s*)?$`)

// filledByOperator checks the annotations that ask for data, and lists the fields
// that the operator fills for them. Those for copyFrom are left to [Copy].
func filledByOperator(data manifest.Object) (fields []manifest.Path, err error) {
	annotations := data.Map("metadata", "annotations")
	if from, ok := annotations[copyFrom].(string); ok && data.APIVersion() == "v1" && strings.Count(from, "/") != 1 {
		return nil, errors.New(data.Ref().String() + ": copyFrom must be NAMESPACE/NAME")
	}
	if from, ok := annotations[kubeConfigFrom].(string); ok && data.ID().Is("", "ConfigMap") {
		if strings.Count(from, "/") != 1 {
			return nil, errors.New(data.Ref().String() + ": convertKubeConfigFrom must be NAMESPACE/NAME or NAMESPACE/NAME:KEY")
		}
		for _, key := range []string{"address", "ca.crt"} {
			if data.Get("data", key) == nil {
				fields = append(fields, manifest.Keys("data", key))
			}
		}
	}
	for field, leaf := range data.Leaves() {
		from, _ := leaf.(string)
		n := len(field)
		if n < 3 || field[n-1].Key != checksumFrom || field[n-2].Key != "annotations" || field[n-3].Key != "metadata" || from == "" {
			continue
		}
		if slices.ContainsFunc(strings.Split(from, ","), func(source string) bool { return !checksumSource.MatchString(source) }) {
			return nil, errors.New(data.Ref().String() + ": checksumFrom must list ConfigMap/NAMESPACE/NAME or Secret/NAMESPACE/NAME")
		}
		fields = append(fields, slices.Clone(field[:n-1]).Key(Group+"/checksum"))
	}
	slices.SortFunc(fields, func(a, b manifest.Path) int { return strings.Compare(a.String(), b.String()) })
	return fields, nil
}

// CopySource names the object that a rendered ConfigMap or Secret takes its data from, if it does.
func CopySource(data manifest.Object) (manifest.ID, bool) {
	namespace, name, found := strings.Cut(data.Annotation(copyFrom), "/")
	return manifest.ID{Kind: data.Kind(), Namespace: namespace, Name: name}, found && (data.ID().Is("", "ConfigMap") || data.ID().Is("", "Secret"))
}

// Copy fills an object from its [CopySource]. A ConfigMap's own data is replaced.
// A Secret keeps its type and the other keys of its data, and loses its stringData.
func Copy(data, original manifest.Object) manifest.Object {
	replace := func(section string, value manifest.Object) {
		if data = data.Without(section); len(value) > 0 {
			data = data.With(map[string]any(value), section)
		}
	}
	if data.Kind() == "ConfigMap" {
		if replace("data", original.Map("data")); len(original.Map("binaryData")) > 0 {
			replace("binaryData", original.Map("binaryData"))
		}
		return data
	}
	merged := manifest.Object{}
	maps.Copy(merged, data.Map("data"))
	maps.Copy(merged, original.Map("data"))
	replace("data", merged)
	replace("stringData", original.Map("stringData"))
	if _, isSet := data["type"]; !isSet {
		data = data.With(cmp.Or(original.Text("type"), "Opaque"), "type")
	}
	return data
}
