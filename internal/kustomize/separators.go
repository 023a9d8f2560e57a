package kustomize

import (
	"bytes"

	"github.com/keelson/keelson/pkg/finding"
)

// checkSeparators reports a file of which kustomize silently reads only the
// first document, because it looks for "\n---" in the bytes before it parses.
func (b *Bundle) checkSeparators(name string) {
	var cause string
	switch data := b.files[name].Data; {
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		cause = "is in UTF-16"
	case bytes.Contains(data, []byte("\r---")):
		cause = "ends its lines with CR alone"
	default:
		return
	}
	if docs := b.parse(name); len(docs) > 1 {
		b.fail(finding.Malformed, place{position: docs[1].Position()},
			"Flux silently drops all but the first document, because the file "+cause, "save it as UTF-8, with LF or CRLF line ends")
	}
}
