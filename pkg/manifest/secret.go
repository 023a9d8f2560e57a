package manifest

import (
	"encoding/base64"
	"maps"
)

// FoldStringData gives a Secret with its stringData moved into data, as the server stores it. Any other object stays as it is.
func (o Object) FoldStringData() Object {
	plain := o.Map("stringData")
	if len(plain) == 0 || !o.ID().Is("", "Secret") {
		return o
	}
	data := map[string]any{}
	maps.Copy(data, o.Map("data"))
	for key := range plain {
		data[key] = base64.StdEncoding.EncodeToString([]byte(plain.Text(key)))
	}
	return o.Without("stringData").With(data, "data")
}
