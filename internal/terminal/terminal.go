// Package terminal writes to people: colour and progress where there is a
// terminal, and users' text made harmless everywhere.
package terminal

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Is reports whether a stream is an interactive terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Style is a colour or weight.
type Style string

// The styles, as ANSI graphic renditions.
const (
	Plain  Style = "0"
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "1;32"
	Yellow Style = "1;33"
	Cyan   Style = "36"
)

// Palette colours text. Its zero value leaves text plain.
type Palette struct{ on bool }

// PaletteFor colours text only if w is a terminal and NO_COLOR is not set.
func PaletteFor(w io.Writer) Palette { return Palette{Is(w) && os.Getenv("NO_COLOR") == ""} }

// Paint escapes text and gives it a style.
func (p Palette) Paint(style Style, text string) string {
	if !p.on {
		return Escape(text)
	}
	return "\x1b[" + string(style) + "m" + Escape(text) + "\x1b[0m"
}
