package mask

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// File is a source file with its secrets hidden.
type File struct {
	lines []string
	// guarded has the same lines with the values of all variables hidden too.
	guarded []string
}

// Around returns the lines within reach of one, and the number of the first.
// The variables on the other lines are hidden, because one that goes into a
// Secret is not known as such while that Secret fails to render.
func (f *File) Around(line, reach int) (lines []string, first int) {
	line = min(max(line, 1), len(f.lines))
	first = max(line-reach, 1)
	lines = slices.Clone(f.guarded[first-1 : min(line+reach, len(f.lines))])
	lines[line-first] = f.lines[line-1]
	return lines, first
}

var (
	// mayHoldSecret is all that can be asked of a file that does not parse.
	mayHoldSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)secret|pass|pwd|token|credential|key\b|data"?\s*:|values"?\s*:|substitut`)
	})
	comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\s)#.*`) })
)

// File hides the secrets in a manifest, kustomization or project file. It returns
// nil for any other file, since that may be the input of a secretGenerator or a
// patch for a Secret, and for one in which the secrets cannot be told from the rest.
func (m *Masker) File(name string, data []byte) *File {
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	// YAML counts these as line breaks too, so its positions would be of other lines.
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\u0085\u2028\u2029") {
		return nil
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	isKustomization := strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization")
	docs, err := manifest.Parse(name, []byte(text))
	if err != nil && (mayHoldSecret().MatchString(text) || !isKustomization && !strings.Contains(text, "kind:")) {
		return nil
	}
	s := scan{Masker: m, scalars: map[*yaml.Node]secrecy{}, seen: map[visit]bool{}}
	for _, doc := range docs {
		if !doc.IsMap() || !isKustomization && doc.Field("kind").Text() == "" {
			return nil
		}
		s.walk(doc, open)
	}
	return &File{lines: s.hide(lines, secret), guarded: s.hide(lines, variableValue)}
}

// secrecy says what a scalar is.
type secrecy int

const (
	open secrecy = iota
	variableValue
	secret
)

type scan struct {
	*Masker
	scalars map[*yaml.Node]secrecy
	// seen keeps aliases from multiplying the work.
	seen map[visit]bool
}

type visit struct {
	node  *yaml.Node
	level secrecy
}

func (s *scan) walk(doc manifest.Document, level secrecy) {
	if s.seen[visit{doc.Root, level}] {
		return
	}
	s.seen[visit{doc.Root, level}] = true
	if text := doc.Text(); !doc.IsMap() && !doc.IsList() && !doc.IsNull() {
		if embedsSecret(text) || s.Text(text) != text {
			level = secret
		}
		s.scalars[doc.Root] = max(s.scalars[doc.Root], level)
	}
	for _, item := range doc.Items() {
		s.walk(item, level)
	}
	text := func(keys ...string) string { return doc.Field(keys...).Text() }
	for _, entry := range doc.Entries() {
		s.walk(entry.Key, open)
		key, value := entry.Key.Text(), entry.Value.Text()
		switch name := nameOf(text, key); {
		case holdsSecret(text, key), s.variables[variable{name, value}], key == "literals", isCredential(name, value):
			s.walk(entry.Value, secret)
		case key == "values" || key == "substitute" || key == "default" || key == "data":
			s.walk(entry.Value, max(level, variableValue))
		default:
			s.walk(entry.Value, level)
		}
	}
}

// hide copies lines without the scalars of a level or above. The parser tells only
// where a scalar starts, so all goes from there to the line on which the next one does.
func (s *scan) hide(lines []string, level secrecy) []string {
	nodes := slices.SortedFunc(maps.Keys(s.scalars), func(a, b *yaml.Node) int {
		return manifest.Position{Line: a.Line, Column: a.Column}.Compare(manifest.Position{Line: b.Line, Column: b.Column})
	})
	shown := slices.Clone(lines)
	if slices.Contains(slices.Collect(maps.Values(s.scalars)), secret) {
		// An earlier value is often kept in a comment.
		for i, line := range shown {
			shown[i] = comment().ReplaceAllString(line, "${1}# "+render.Hidden)
		}
	}
	cut := func(line, column int) {
		if runes := []rune(shown[line-1]); column < len(runes) {
			shown[line-1] = string(runes[:column]) + render.Hidden
		}
	}
	for i, node := range slices.Backward(nodes) {
		if s.scalars[node] < level || node.Line > len(lines) {
			continue
		}
		cut(node.Line, node.Column-1)
		last := len(lines)
		if i+1 < len(nodes) {
			next := nodes[i+1]
			if last = min(next.Line, last); !startsLine(lines[last-1], next.Column) {
				last++
			}
			last--
		}
		for line := node.Line + 1; line <= last; line++ {
			if text := lines[line-1]; text != "---" {
				cut(line, len(text)-len(strings.TrimLeft(text, " \t")))
			}
		}
	}
	for i, line := range shown {
		shown[i] = s.Text(line)
	}
	return shown
}

// startsLine reports whether only indentation and list marks stand before a column.
func startsLine(line string, column int) bool {
	return len(line)-len(strings.TrimLeft(line, " \t-{[")) >= column-1
}
