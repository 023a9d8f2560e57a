package guard

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/keelson/keelson/pkg/manifest"
)

// Stored gives a manifest the form in which the server stores it: a Secret's
// stringData becomes data. A value that SOPS hides is taken to be the live one.
func Stored(source, live manifest.Object) manifest.Object {
	if !source.ID().Is("", "Secret") {
		return source
	}
	data := map[string]any{}
	for _, section := range []string{"data", "stringData"} {
		for key, value := range source.Map(section) {
			text, _ := value.(string)
			if hidden(text) {
				text = live.Text("data", key)
			} else if section == "stringData" {
				text = base64.StdEncoding.EncodeToString([]byte(text))
			}
			data[key] = text
		}
	}
	return source.Without("sops").Without("stringData").With(data, "data")
}

func hidden(text string) bool {
	const mask = "**SOPS**"
	return strings.HasPrefix(text, "ENC[") || text == mask || text == base64.StdEncoding.EncodeToString([]byte(mask))
}

// lastApplied returns the manifest of the last client-side apply, or nil.
func lastApplied(object manifest.Object) manifest.Object {
	var fields map[string]any
	if json.Unmarshal([]byte(object.Annotation(LastAppliedAnnotation)), &fields) != nil {
		return nil
	}
	return Stored(fields, object)
}

// withStringDataAsData moves a Secret's applied keys to where the server stores them.
func withStringDataAsData(fields manifest.Object) manifest.Object {
	for id, node := range fields.Map("f:stringData") {
		fields = fields.With(node, "f:data", id)
	}
	return fields
}
