package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"
)

// surrogatePair also matches an escaped backslash, so that what follows one is not taken for an escape.
var surrogatePair = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
})

// jsonAsYAML rewrites the one form of JSON that YAML lacks: an emoji escaped as two UTF-16 units.
func jsonAsYAML(data []byte) []byte {
	if !bytes.Contains(data, []byte(`\ud`)) && !bytes.Contains(data, []byte(`\uD`)) || !json.Valid(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		return data
	}
	return surrogatePair().ReplaceAllFunc(data, func(escape []byte) []byte {
		var text string
		if string(escape) == `\\` || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &text) != nil {
			return escape
		}
		return fmt.Appendf(nil, `\U%08X`, []rune(text)[0])
	})
}
