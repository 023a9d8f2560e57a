package output

import (
	"bytes"

	"github.com/keelson/keelson/pkg/generate"
)

// Holds reports whether a file's content is what would be written for a result.
func Holds(data []byte, r *generate.Result) bool { return bytes.Equal(asWritten(data), content(r)) }
