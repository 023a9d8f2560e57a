package report

import (
	"encoding/json"
	"io"

	"github.com/keelson/keelson/internal/terminal"
)

// JSON writes any result as indented JSON.
func JSON(w io.Writer, result any) error {
	enc := json.NewEncoder(terminal.JSON(w))
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(result)
}
