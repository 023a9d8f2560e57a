package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson/keelson/pkg/manifest"
)

func ExampleSplit() {
	for chunk := range manifest.Split("app.yaml", strings.NewReader("a: b: c\n---\n# fine\nkind: Pod\n")) {
		if docs, err := chunk.Parse(); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(docs[0].Field("kind").Position())
		}
	}
	// Output:
	// app.yaml:1:5: mapping values are not allowed in this context
	// app.yaml:4:7
}

func TestSplitCutsALongListIntoItems(t *testing.T) {
	item := "  - kind: Pod\n    args:\n    - a\n# a remark\n    text: '" + strings.Repeat(",", manifest.MaxEntries/2) + "'\n"
	for kind, want := range map[string]string{"List": "f:3:11 f:8:11 f:13:11", "Pod": "refused"} {
		var got []string
		for chunk, err := range manifest.Split("f", strings.NewReader("items:\n\n"+strings.Repeat(item, 3)+"kind: "+kind+"\n")) {
			if err != nil {
				got = append(got, "refused")
			} else if docs, err := chunk.Parse(); err == nil {
				got = append(got, docs[0].Field("kind").Position().String())
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", kind, got, want)
		}
	}
}
