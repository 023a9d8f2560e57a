package mask

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// scope holds the secrets that a text about one object may quote.
type scope struct {
	// hidden has the object's hidden fields, each as it may be shown, and above the fields that hold one.
	hidden map[string]string
	above  map[string]bool
	// keyed has the mappings with a hidden key, and entries all fields of those.
	keyed, entries map[string]bool
	// values has the words of those fields, and settings the words that name something: those of
	// the object's identity and hidden keys, and for an owner those of its spec and its sources.
	values, settings taint.Words
	// anywhere has such words of all owners. Any text may quote them, but a plain one may be there by chance.
	anywhere taint.Words
	// aliases has the hidden parts of its identity.
	aliases []passage
}

type scopeKey struct {
	id manifest.ID
	// flows says that values were followed into Secrets, which may be costly.
	flows bool
}

func (m *Redactor) scopeOf(ref manifest.Ref, flows bool) *scope {
	key := scopeKey{ref.ID(), flows}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.scopes[key] != nil {
		return m.scopes[key]
	}
	s := &scope{
		hidden: map[string]string{}, above: map[string]bool{}, keyed: map[string]bool{}, entries: map[string]bool{},
		values: taint.Words{}, settings: taint.Words{}, anywhere: m.settings(),
	}
	for _, object := range m.objects()[key.id] {
		if flows {
			s.add(object, m.marksOf(object))
		} else {
			s.add(object, direct(object.Content))
		}
		for i, alias := range parts(m.Ref(object.Ref)) {
			if part := parts(object.Ref)[i]; part != alias {
				s.aliases = append(s.aliases, passage{part, alias})
			}
		}
		for _, owner := range m.flows.readersOf(object.Ref.ID()) {
			if owner.ID() == object.Ref.ID() {
				s.addOwner(owner)
			}
		}
	}
	m.scopes[key] = s
	return s
}

func (s *scope) add(object *render.Object, marks *Marks) {
	seen := map[string]bool{}
	marks.each(nil, func(field manifest.Path, marks *Marks) {
		shown := field.String()
		if marks.key {
			parent := field[:len(field)-1]
			shown = Join(parent.String(), taint.Hidden)
			s.settings.Add(field[len(parent)].Key)
			if !seen[parent.String()] {
				seen[parent.String()] = true
				s.addMapping(object, parent)
			}
		}
		s.hidden[field.String()] = shown
		for n := 1; n < len(field); n++ {
			s.above[field[:n].String()] = true
		}
		// No message quotes a Secret's data, which may well have the words of one.
		if !taint.IsSecretKind(object.Ref.Kind) || len(field) == 0 || field[0].Key != "data" && field[0].Key != "stringData" {
			maps.Copy(s.values, secretWords(object.Content, field))
		}
	})
}

// addOwner adds what a controller may say of an owner: its settings, and the keys of the objects that it reads.
func (s *scope) addOwner(owner *render.Owner) {
	maps.Copy(s.settings, settingsOf(owner))
	for _, input := range owner.Inputs {
		direct(input).each(nil, func(field manifest.Path, marks *Marks) {
			if key := field[len(field)-1].Key; marks.key && !isPlain(key) {
				s.settings.Add(key)
			}
		})
	}
}

func (s *scope) addMapping(object *render.Object, field manifest.Path) {
	value, _ := field.In(object.Data)
	entries, _ := value.(map[string]any)
	s.keyed[field.String()] = true
	for key := range entries {
		s.entries[field.Key(key).String()] = true
	}
}

// secretWords gives the words of a hidden field, less those that are known to come from no secret.
func secretWords(content *render.Content, field manifest.Path) taint.Words {
	value, _ := field.In(content.Data)
	varied, _ := field.In(content.Varied())
	if words := taint.WordsOf(value).Without(taint.WordsOf(varied)); len(words) > 0 {
		return words
	}
	return taint.WordsOf(value)
}

// settingsOf gives the secret words in what a controller reads of an owner and its sources, but for its values.
func settingsOf(owner *render.Owner) taint.Words {
	words := taint.Words{}
	for _, content := range append([]*render.Content{owner.Content}, owner.Inputs...) {
		for _, field := range content.Sensitive {
			if field[0].Key == "spec" && !isValue(field) && !isTemplate(field) {
				maps.Copy(words, secretWords(content, field))
			}
		}
	}
	return words
}

// Join adds a key to the text of a path. A hidden key is not put in quotes.
func Join(path, key string) string {
	step := key
	if !strings.HasPrefix(key, taint.Hidden) {
		step = manifest.Keys(key).String()
	}
	if path == "" || strings.HasPrefix(step, "[") {
		return path + step
	}
	return path + "." + step
}

// field cuts a path where it enters what is hidden, and reports whether it does. Where a mapping
// has a hidden key, a key that it lacks may be a part of that one: the API server does not quote the keys in its paths.
func (s *scope) field(path string) (string, bool) {
	mapping, inKeyed := "", s.keyed[""] && path != ""
	for end := 1; end <= len(path); end++ {
		if end < len(path) && path[end] != '.' && path[end] != '[' {
			continue
		}
		if shown, hidden := s.hidden[path[:end]]; hidden {
			return shown, true
		}
		inKeyed = inKeyed && !s.entries[path[:end]]
		if s.keyed[path[:end]] && end < len(path) {
			mapping, inKeyed = path[:end], true
		}
	}
	if inKeyed {
		return Join(mapping, taint.Hidden), true
	}
	return path, false
}

// hide takes the scope's secrets out of a text. A text on a hidden field may quote it in any way. In any
// other, a plain word is left alone outside quotes, and so are the words of public, the field that it is on.
func (s *scope) hide(text string, onHidden bool, public taint.Words) string {
	return taint.Replace(text, func(word string, offset int) (int, string) {
		for _, p := range s.aliases {
			if taint.StartsWith(text[offset:], p.text) {
				return len(p.text), p.alias
			}
		}
		if s.anywhere.Has(word) && !isPlain(word) && !public.Has(word) {
			return len(word), taint.Hidden
		}
		if !s.settings.Has(word) && !s.values.Has(word) {
			return 0, ""
		}
		quoted, isParticle := strings.Count(text[:offset], `"`)%2 == 1, len(word) < 3 && !strings.ContainsFunc(word, unicode.IsDigit)
		if (onHidden || s.settings.Has(word)) && (quoted || !isParticle) || !public.Has(word) && (quoted || !isPlain(word)) {
			return len(word), taint.Hidden
		}
		return 0, ""
	})
}

// isPlain reports whether a word could be one of a sentence.
func isPlain(word string) bool {
	const shortest, longest = 4, 12
	return len(word) < shortest || len(word) <= longest && !strings.ContainsFunc(word[1:], func(c rune) bool { return !unicode.IsLower(c) })
}

// About takes secrets out of a text about an object.
func (m *Redactor) About(ref manifest.Ref, text string) string {
	return m.scopeOf(ref, false).hide(m.Names(text), false, taint.WordsOf(m.Ref(ref).String()))
}

// Sources returns a function that takes secrets out of the address of any source, chart or remote base.
// It keeps nothing else of the cluster in memory.
func (m *Redactor) Sources() func(string) string { return m.settings().Hide }

// IsHidden reports whether a finding is on a field that is hidden or that holds one, or has lost its reason to a secret.
func (m *Redactor) IsHidden(f finding.Finding) bool {
	s := m.scopeOf(f.Object, true)
	_, inside := s.field(f.Field)
	return f.Cleared || inside || s.above[f.Field] || strings.Contains(f.Field, taint.Hidden)
}

// Finding takes secrets out of a finding. Doing so twice changes nothing more.
func (m *Redactor) Finding(f finding.Finding) finding.Finding {
	// Remarks quote no values, and values in clear hide no names.
	s := m.scopeOf(f.Object, f.Severity != finding.Info && !f.Cleared && !slices.Contains([]string{"", "metadata.name", "metadata.namespace"}, f.Field))
	var inside bool
	f.Field, inside = s.field(f.Field)
	template := ""
	for _, object := range m.objects()[f.Object.ID()] {
		if object.Template != "" && strings.HasPrefix(f.Message, object.Template+": ") {
			template = object.Template + ": "
		}
	}
	f.Object, f.Tainted = m.Ref(f.Object), false
	// The files of another source go by that source's name.
	for _, file := range []*string{&f.File, &f.SetAt.File} {
		if source, rest, found := strings.Cut(*file, ":"); found {
			*file = m.Names(source) + ":" + rest
		}
	}
	if f.Cleared {
		f.Message, f.Hint = template+m.Names(f.Message[len(template):]), m.Names(f.Hint)
		return f
	}
	onHidden, public := inside || s.above[f.Field], taint.WordsOf(f.Field, f.Object.String())
	message := template + s.hide(m.Names(f.Message[len(template):]), onHidden, public)
	// What a hint suggests in place of a secret is nearly that secret.
	if inside && message != f.Message {
		f.Hint = ""
	}
	f.Message, f.Hint = message, s.hide(m.Names(f.Hint), onHidden, public)
	return f
}
