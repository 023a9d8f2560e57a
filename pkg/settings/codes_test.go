package settings

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestCodesAreThoseOfTheProgram(t *testing.T) {
	files, err := doublestar.FilepathGlob("../../{pkg,internal}/**/*.go")
	if err != nil {
		t.Fatal(err)
	}
	declaration := regexp.MustCompile(`(?m)\w+ +(?:finding\.)?Code += "([a-z0-9-]+)"`)
	var declared []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range declaration.FindAllStringSubmatch(string(text), -1) {
			if code := match[1]; !strings.HasSuffix(file, "_test.go") {
				declared = append(declared, code)
				if !slices.Contains(codes(), code) {
					t.Errorf("%s declares %s; add it to codes.go", file, code)
				}
			}
		}
	}
	for _, code := range codes() {
		if !slices.Contains(declared, code) {
			t.Errorf("codes.go lists %s, which nothing declares", code)
		}
	}
}
