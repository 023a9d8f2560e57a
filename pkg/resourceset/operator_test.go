package resourceset_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/keelson/keelson/pkg/resourceset"
)

func TestRenderAgreesWithTheOperator(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/operator.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		t.Run(archive.Files[i].Name, func(t *testing.T) {
			written := parse(string(archive.Files[i].Data))
			providers, err := resourceset.Select(written[0], written[1:])
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			objects, err := resourceset.Render(written[0], providers)
			if err != nil {
				got.WriteString("fails\n")
			}
			for _, o := range objects {
				data := o.Data.Without("metadata", "labels", resourceset.NamespaceLabel)
				if data.Label(resourceset.NameLabel) == written[0].Name() {
					data = data.Without("metadata", "labels", resourceset.NameLabel)
				}
				if err := json.NewEncoder(&got).Encode(data.WithMetadata("labels")); err != nil {
					t.Fatal(err)
				}
			}
			if want := string(archive.Files[i+1].Data); got.String() != want {
				t.Errorf("got (%v)\n%swant\n%s", err, &got, want)
			}
		})
	}
}
