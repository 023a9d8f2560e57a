package mask

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/pkg/manifest"
)

// Live hides secrets in a live object. A controller has rendered that and left no
// marks, so the object is searched for the values of the Secrets that its owners read.
type Live struct {
	// Blind says that not all of those Secrets could be read, so that any value may be from one.
	Blind bool

	values *regexp.Regexp
	// pieces has every piece of a few characters of the values' unusual words, to find one that was cut.
	pieces map[string]bool
}

const (
	// minLength is that of the shortest value that is searched for. Shorter ones are a part of too many.
	minLength   = 4
	pieceLength = 6
)

// Of knows the values of live Secrets and the credentials in owners, for showing the object that ref names.
// It leaves out a value
// that is a part of that name, such as the user postgres: whoever asks for the object knows its name.
func Of(ref manifest.Ref, holders ...manifest.Object) *Live {
	l, name := &Live{pieces: map[string]bool{}}, strings.ToLower(ref.Namespace+"/"+ref.Name)
	var forms []string
	for _, value := range valuesOf(holders) {
		if len(value) < minLength || strings.Contains(name, strings.ToLower(value)) || value == "true" || value == "false" {
			continue
		}
		quoted := strconv.Quote(value)
		forms = append(forms, value, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(value)))
		taint.Every(value, func(word string) bool {
			for i := 0; i+pieceLength <= len(word) && !isPlain(word); i++ {
				l.pieces[strings.ToLower(word[i:i+pieceLength])] = true
			}
			return true
		})
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	for i, form := range forms {
		forms[i] = regexp.QuoteMeta(strings.ToValidUTF8(form, "\uFFFD"))
	}
	if len(forms) > 0 {
		var err error
		l.values, err = regexp.Compile("(?i)" + strings.Join(forms, "|"))
		l.Blind = err != nil // there is too much to search for
	}
	return l
}

// valuesOf lists the secrets of some objects. Of a value that is base64 it has the content too,
// and of one that is YAML, such as Helm values, each value and each unusual key.
func valuesOf(holders []manifest.Object) (values []string) {
	var add func(text string)
	add = func(text string) {
		if plain, ok := taint.Decode(text); ok {
			add(plain)
		}
		value, _ := manifest.Decode("", []byte(text)) // most values are not YAML
		fields, _ := value.(map[string]any)
		if len(fields) == 0 || !strings.Contains(strings.TrimSpace(text), "\n") {
			// Flux takes line breaks out of a variable.
			values = append(values, strings.TrimSpace(text), strings.ReplaceAll(text, "\n", ""))
		}
		for path, leaf := range manifest.Object(fields).Leaves() {
			add(taint.Text(leaf))
			if key := path[len(path)-1].Key; strings.ContainsAny(key, "0123456789") {
				values = append(values, key)
			}
		}
	}
	for _, holder := range holders {
		byForm(holder.Without("metadata").Without("status"), false).each(nil, func(field manifest.Path, _ *Marks) {
			value, _ := field.In(holder)
			add(taint.Text(value))
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Text hides the secrets in a text.
func (l *Live) Text(text string) string {
	if l.values != nil {
		text = l.values.ReplaceAllLiteralString(text, taint.Hidden)
	}
	return taint.Replace(text, func(word string, _ int) (int, string) {
		if l.Blind && taint.LooksRandom(word) {
			return len(word), taint.Hidden
		}
		lower := strings.ToLower(word)
		for i := 0; i+pieceLength <= len(lower); i++ {
			if l.pieces[lower[i:i+pieceLength]] {
				return len(word), taint.Hidden
			}
		}
		return 0, ""
	})
}

// HoldsUnusual reports whether a text has a secret that is not made of plain words. Keys and settings have those by chance.
func (l *Live) HoldsUnusual(text string) bool {
	shown := l.Text(text)
	return shown != text && !taint.Every(text, func(word string) bool { return isPlain(word) || isCamelCase(word) || strings.Contains(shown, word) })
}

func isCamelCase(word string) bool { return camelCase().MatchString(word) }

var camelCase = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z]*([A-Z][a-z]{2,})+$`) })

// Marks says what to hide whole in an object. It hides no keys, but for the mapping in which one holds a secret.
// What is left may still have secrets in a part of a text, which [Live.Text] hides.
func (l *Live) Marks(object manifest.Object) *Marks {
	marks := byForm(object, false)
	for path, leaf := range object.Leaves() {
		if IsStructure(path, leaf) {
			continue
		}
		text, isText := leaf.(string)
		plain, encoded := taint.Decode(text)
		number := taint.Text(leaf)
		if isText && l.Blind || encoded && l.Text(plain) != plain || !isText && len(number) >= pieceLength && l.Text(number) != number {
			marks = marks.hide(path, false)
		}
		if i := slices.IndexFunc(path, func(step manifest.Step) bool { return l.HoldsUnusual(step.Key) }); i > 0 {
			marks = marks.hide(path[:i], false)
		}
	}
	return marks
}

// Values copies a live object with its secrets hidden, and the sensitive fields too.
func (l *Live) Values(value any, sensitive []manifest.Path) any {
	object, _ := value.(map[string]any)
	marks := l.Marks(object)
	for _, field := range sensitive {
		marks = marks.hide(field, false)
	}
	for path, leaf := range manifest.Object(object).Leaves() {
		if text, _ := leaf.(string); !IsStructure(path, leaf) && l.Text(text) != text {
			object = manifest.Object(object).Replace(path, l.Text(text))
		}
	}
	return marks.Apply(object)
}

var enumerated = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Z][a-z]+)+$|^[A-Z]{3,5}$|^[\d.]{1,5}[a-zA-Z%]{0,2}$`)
})

// IsStructure reports whether a field of a live object says what the object is or who manages
// it, or has a value that Kubernetes defines, such as Always or 500m, where no free text goes.
func IsStructure(field manifest.Path, leaf any) bool {
	switch top, last := field[0].Key, field[len(field)-1].Key; {
	case top == "apiVersion", top == "kind":
		return true
	case top == "metadata" && len(field) == 3 && (field[1].Key == "labels" || field[1].Key == "annotations"):
		return IsToolKey(last) || last == "app.kubernetes.io/managed-by" || last == "app.kubernetes.io/instance"
	case top == "metadata":
		return true
	}
	text, _ := leaf.(string)
	return !IsFreeText(field) && enumerated().MatchString(text)
}

// IsToolKey reports whether a label or an annotation is one of Flux, Argo CD or Helm.
func IsToolKey(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return slices.ContainsFunc([]string{".fluxcd.io", ".argoproj.io", ".helm.sh"}, func(known string) bool { return strings.HasSuffix("."+domain, known) })
}

// IsFreeText reports whether a field is one that takes any text, and where configuration goes.
func IsFreeText(field manifest.Path) bool {
	keyAt := func(up int) string { return field[max(len(field)-1-up, 0)].Key }
	return field[0].Key == "data" || field[0].Key == "binaryData" || keyAt(0) == "value" && (keyAt(2) == "env" || keyAt(2) == "httpHeaders") ||
		keyAt(1) == "args" || keyAt(1) == "command" || keyAt(1) == "annotations" && !IsToolKey(keyAt(0))
}
