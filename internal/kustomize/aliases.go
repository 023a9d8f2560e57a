package kustomize

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/keelson/keelson/pkg/manifest"
)

var aliasForm = regexp.MustCompile(`(^|[\s\[{,:])\*[\w-]`)

// checkAliases applies the limits of package manifest, since the library
// expands aliases without any and would run out of memory or stack.
func checkAliases(file string, data []byte) *manifest.Error {
	if bytes.IndexByte(data, '&') < 0 || !hasAlias(data) {
		return nil
	}
	docs, _ := manifest.Parse(file, data)
	for _, doc := range docs {
		_, err := doc.Value(manifest.Kustomize)
		if located, ok := errors.AsType[*manifest.Error](err); ok {
			return located
		}
	}
	return nil
}

// hasAlias reports whether some asterisk stands where an alias could.
func hasAlias(data []byte) bool {
	for at := 0; ; at++ {
		next := bytes.IndexByte(data[at:], '*')
		if next < 0 {
			return false
		}
		at += next
		if aliasForm.Match(data[max(at-1, 0):min(at+2, len(data))]) {
			return true
		}
	}
}
