package report

import (
	"encoding/json"
	"io"
)

// JSON writes any result as indented JSON.
func JSON(w io.Writer, result any) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(result)
}
