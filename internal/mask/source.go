package mask

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
)

// File is a source file, to be shown with its secrets hidden.
type File struct {
	lines []string
	// nodes has its scalars in the order of the text.
	nodes   []*yaml.Node
	scalars map[*yaml.Node]secrecy
}

// Around returns the lines within reach of a position, and the number of the first. Variables and values are
// hidden, since the file does not show which go into a Secret. Public says that the one at the position does not.
func (f *File) Around(at manifest.Position, reach int, public bool) (lines []string, first int) {
	line := min(max(at.Line, 1), len(f.lines))
	first = max(line-reach, 1)
	var except *yaml.Node
	if i := slices.IndexFunc(f.nodes, func(node *yaml.Node) bool {
		return node.Line == line && node.Column >= at.Column && f.scalars[node] != open
	}); i >= 0 && public && f.scalars[f.nodes[i]] == variable {
		except = f.nodes[i]
	}
	return f.hide(except)[first-1 : min(line+reach, len(f.lines))], first
}

var (
	// mayHoldSecret is all that can be asked of a file that does not parse.
	mayHoldSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)secret|pass|pwd|token|credential|key\b|(data|values|inputs)"?\s*:|substitut`)
	})
	comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\s)#.*`) })
)

// ReadFile finds the secrets in a manifest, kustomization or project file. It returns
// nil for any other file, since that may be the input of a secretGenerator or a
// patch for a Secret, and for one in which the secrets cannot be told from the rest.
func ReadFile(name string, data []byte) *File {
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	// YAML counts these as line breaks too, so its positions would be of other lines.
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\u0085\u2028\u2029") {
		return nil
	}
	isKustomization := strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization")
	docs, err := manifest.Parse(name, []byte(text))
	if err != nil && (mayHoldSecret().MatchString(text) || !isKustomization && !strings.Contains(text, "kind:")) {
		return nil
	}
	s := scan{scalars: map[*yaml.Node]secrecy{}, seen: map[visit]bool{}}
	for _, doc := range docs {
		if !doc.IsMap() || !isKustomization && doc.Field("kind").Text() == "" {
			return nil
		}
		s.walk(visit{doc.Root, ordinary, false}, doc)
	}
	return &File{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n"), scalars: s.scalars, nodes: slices.SortedFunc(maps.Keys(s.scalars), func(a, b *yaml.Node) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column)
	})}
}

// secrecy says what a scalar is.
type secrecy int

const (
	open secrecy = iota
	variable
	hidden
)

type scan struct {
	scalars map[*yaml.Node]secrecy
	// seen keeps aliases from multiplying the work.
	seen map[visit]bool
}

type visit struct {
	node  *yaml.Node
	place place
	// isValue says that the node is, or lies in, something that an owner may read.
	isValue bool
}

func (s *scan) walk(v visit, doc manifest.Document) {
	if v.node = doc.Root; s.seen[v] || doc.Root == nil {
		return
	}
	s.seen[v] = true
	if !doc.IsMap() && !doc.IsList() {
		s.note(v, doc)
	}
	for _, item := range doc.Items() {
		s.walk(v, item)
	}
	text := func(keys ...string) string { return doc.Field(keys...).Text() }
	for _, entry := range doc.Entries() {
		key, value := entry.Key.Text(), writtenText(entry.Value)
		if v.place == secret || v.place == secretData && isPastedValue(key, value) || entry.Value.IsNull() && v.place.isStrayValue(text, key) {
			s.walk(visit{place: secret}, entry.Key)
		} else {
			s.walk(visit{}, entry.Key)
		}
		below := visit{place: v.place.below(text, key, value), isValue: v.isValue || key == "data" || key == "default"}
		if key == "literals" || (key == "files" || key == "envs") && slices.ContainsFunc(entry.Value.Items(), isLiteral) || taint.IsCredential(taint.NameOf(key, text), value) {
			below.place = secret
		}
		s.walk(below, entry.Value)
	}
}

// isLiteral reports whether an entry among a generator's files is rather a value.
func isLiteral(entry manifest.Document) bool {
	return strings.Contains(entry.Text(), "=") && path.Ext(entry.Text()) == ""
}

// note records a scalar. One that is null counts only if it has a tag or an anchor, which is how a password may be read.
func (s *scan) note(v visit, doc manifest.Document) {
	level := open
	switch {
	case doc.IsNull() && writtenText(doc) == "":
		return
	case v.place == secret || v.place == secretData || embedsSecret(doc.Text()):
		level = hidden
	case v.place == input || v.isValue:
		level = variable
	}
	s.scalars[doc.Root] = max(s.scalars[doc.Root], level)
}

// writtenText gives a scalar's text, or the text that a password without quotes has become.
func writtenText(doc manifest.Document) string {
	if entries := doc.Entries(); len(entries) == 1 && entries[0].Value.IsNull() {
		return entries[0].Key.Text()
	}
	if doc.Root == nil || doc.IsMap() || doc.IsList() {
		return ""
	}
	if tag := doc.Root.Tag; strings.HasPrefix(tag, "!") && !strings.HasPrefix(tag, "!!") {
		return tag
	}
	return cmp.Or(doc.Text(), doc.Root.Anchor)
}

// hide copies the lines without the scalars that are not open, but for one. The parser tells only
// where a scalar starts, so all goes from there to the line on which the next one does.
func (f *File) hide(except *yaml.Node) []string {
	lines, nodes, shown := f.lines, f.nodes, slices.Clone(f.lines)
	if slices.ContainsFunc(nodes, func(node *yaml.Node) bool { return f.scalars[node] == hidden }) {
		// An earlier value is often kept in a comment.
		for i, line := range shown {
			shown[i] = comment().ReplaceAllString(line, "${1}# "+taint.Hidden)
		}
	}
	cut := func(line, column int) {
		if runes := []rune(shown[line-1]); column < len(runes) {
			shown[line-1] = string(runes[:column]) + taint.Hidden
		}
	}
	for i, node := range slices.Backward(nodes) {
		if f.scalars[node] == open || node == except || node.Line > len(lines) {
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
	return shown
}

// startsLine reports whether only indentation and list marks stand before a column.
func startsLine(line string, column int) bool {
	return len(line)-len(strings.TrimLeft(line, " \t-{[")) >= column-1
}
