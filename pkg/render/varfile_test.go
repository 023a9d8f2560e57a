package render_test

import (
	"testing"

	"github.com/keelson/keelson/pkg/render"
)

func TestVariablesAreReadAsDotenv(t *testing.T) {
	for line, want := range map[string]string{
		"title=Main shop  # checked":     "Main shop",
		"title=Main shop\t# checked":     "Main shop",
		"title=Main shop\u00a0# checked": "Main shop",
		"title=a#b":                      "a#b",
		"title=#fff":                     "#fff",
		"title= # nothing":               "",
		`title="Shop # 1"  # "quoted"`:   "Shop # 1",
		`title='Shop # 1'`:               "Shop # 1",
		`title="'8080'"`:                 "'8080'",
		`title=it's # open`:              "it's",
		"export title= Main shop \r":     "Main shop",
	} {
		if values, err := render.ParseVariables("a.env", []byte(line)); err != nil || values["title"] != want {
			t.Errorf("%s: got %q, %v, want %q", line, values["title"], err, want)
		}
	}
}
