package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/keelson/keelson/internal/taint"
	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// diagnose locates the failure of a build.
func (b *Bundle) diagnose(cause error) {
	// Without the remote objects a patch may find no target, which is no fault of the user's.
	if b.partial && needsRemote.MatchString(cause.Error()) {
		b.skipped = true
		return
	}
	b.failed = true
	if wasStopped(cause) {
		b.problems = append(b.problems, problem{
			code: BuildFailed, at: b.heaviest(), message: "kustomize build is stopped: " + stopReason(cause),
			hint: "this is the likeliest cause; look for what is copied into itself, or included many times over",
		})
		return
	}
	if b.findMalformed() {
		return
	}
	at, message := b.top.at(nil), shorten(cause)
	_, err := b.attempt(b.contents(), true)
	if found, ok := errors.AsType[*failure](err); ok && found.Step != noStep {
		at, message = b.explainStep(b.steps[found.Step], found)
	}
	b.problems = append(b.problems, problem{code: BuildFailed, at: at, message: "kustomize build fails: " + message})
}

// stopReason does not tell time from memory, as which one ends first differs from run to run.
func stopReason(err error) string {
	switch stop, ok := errors.AsType[*worker.Error](err); {
	case !ok:
		return err.Error()
	case stop.Cause == worker.Crashed:
		return string(stop.Cause)
	}
	return "it takes too much time or memory"
}

var needsRemote = regexp.MustCompile(`no matches for|no resource matches|does not exist; cannot merge|nothing selected|cannot be mapped to a field|failed to find unique target|does not match a config with`)

// findFailure searches for the first step that brings an error, as the library's errors name no line and often no file.
func (b *Bundle) findFailure(files memoryFS, out outcome) *failure {
	steps := out.failed.steps
	upTo := func(n int) error {
		_, err := b.view(files, subset{steps[:n], out.failed.texts}).run(b.top.dir, b.ownSchema)
		return err
	}
	cause := upTo(len(steps))
	if cause == nil {
		return &failure{out.err.Error(), noStep}
	}
	n := sort.Search(len(steps), func(n int) bool {
		err := upTo(n)
		return err != nil && err.Error() == cause.Error()
	})
	if n == 0 {
		return &failure{cause.Error(), noStep}
	}
	return &failure{cause.Error(), steps[n-1]}
}

func (b *Bundle) explainStep(s step, cause *failure) (at place, message string) {
	at, message = s.layer.at(s.path()), shorten(cause)
	switch {
	case s.list == resources && s.file != "":
		at = place{position: manifest.Position{File: b.artifact.Origin(s.file), Line: 1}}
	case s.list == secrets && !strings.Contains(message, "does not exist"):
		message = "the secretGenerator has a source that is not KEY=VALUE, or a key that comes twice"
	case s.list == configMaps:
		message = innermost(cause) // its sources are no secret
	}
	if doc, ok := b.repeated(s, message); ok {
		at, message = place{position: doc.Locate(manifest.Keys("metadata", "name"))}, refOf(doc).String()+" is in the build twice"
	}
	return at, message
}

// repeated finds the document of a step's file that an error about a repeated object means.
func (b *Bundle) repeated(s step, message string) (manifest.Document, bool) {
	if s.list == resources && strings.Contains(message, "already registered id") {
		for _, doc := range slices.Backward(unwrapLists(b.parse(s.file))) {
			if ref := refOf(doc); strings.Contains(message, " "+ref.Kind+".") && strings.Contains(message, "/"+ref.Name+".") {
				return doc, true
			}
		}
	}
	return manifest.Document{}, false
}

// findMalformed reports every file of the build that kustomize cannot read.
func (b *Bundle) findMalformed() bool {
	before := len(b.problems)
	report := func(at manifest.Position, message, hint string) {
		b.problems = append(b.problems, problem{finding.Malformed, place{position: at}, message, hint})
	}
	seen := map[string]bool{"": true}
	for _, s := range b.steps {
		if seen[s.file] || s.list == crds || s.list == configurations {
			continue
		}
		seen[s.file] = true
		docs, err := manifest.Parse(b.artifact.Origin(s.file), b.files[s.file].Data)
		for _, doc := range unwrapLists(docs) {
			if err == nil {
				_, err = doc.Value(manifest.Kustomize)
			}
			if at, message := badKey(doc, 0); err == nil && message != "" {
				report(at, message, "")
			}
			if lacks := lacking(doc); s.list == resources && lacks != "" && s.layer.generated {
				report(doc.Position(), "not a Kubernetes object: it has no "+lacks,
					"Flux applies every YAML file of a folder that has no kustomization.yaml; add one, or list this file in .sourceignore")
			} else if s.list == resources && lacks != "" {
				report(doc.Position(), "not a Kubernetes object: it has no "+lacks, "")
			}
		}
		if err != nil {
			f := finding.FromError(b.artifact.Origin(s.file), err)
			report(f.Position, f.Message, "")
		}
	}
	return len(b.problems) > before
}

// lacking names what kustomize needs of a resource and a document does not have.
func lacking(doc manifest.Document) string {
	switch ref := refOf(doc); {
	case doc.IsMap() && len(doc.Entries()) == 0:
		return ""
	case ref.Kind == "":
		return "kind"
	case ref.Name == "" && !strings.HasSuffix(ref.Kind, "List"):
		return "metadata.name"
	}
	return ""
}

// badKey finds a key that kubectl takes and kustomize refuses.
func badKey(doc manifest.Document, depth int) (manifest.Position, string) {
	if doc.IsNull() || depth > manifest.MaxDepth {
		return manifest.Position{}, ""
	}
	seen := map[string]bool{}
	for i, node := range doc.Root.Content {
		child := manifest.Document{File: doc.File, Root: node}
		if !doc.IsMap() || i%2 == 1 {
			if at, message := badKey(child, depth+1); message != "" {
				return at, message
			}
			continue
		}
		if seen[node.Value] {
			shown := node.Value
			if taint.HasRandom(shown) { // it may be a password that was pasted as a key
				shown = taint.Hidden
			}
			return child.Position(), fmt.Sprintf("the key %q comes twice, which kustomize refuses", shown)
		}
		seen[node.Value] = true
		if _, isText := manifest.Kustomize.Plain(node.Value).(string); !isText && node.Style == 0 {
			return child.Position(), fmt.Sprintf("the key %s is not a string, which kustomize refuses; put it in quotes", node.Value)
		}
	}
	return manifest.Position{}, ""
}

var (
	unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)
	wrongType    = regexp.MustCompile(`cannot unmarshal (\w+) into Go struct field \w+\.(\S+) of type (\S+)`)
)

// explainKustomization locates the error of decoding a kustomization file.
func (b *Bundle) explainKustomization(l *layer, cause error) problem {
	file := b.artifact.Origin(l.file)
	p := problem{code: finding.Malformed, at: place{position: manifest.Position{File: file, Line: 1}}, message: shorten(cause)}
	docs, err := manifest.Parse(file, b.files[l.file].Data)
	if err != nil || len(docs) == 0 {
		f := finding.FromError(file, cmp.Or(err, cause))
		p.at.position, p.message = f.Position, f.Message
		return p
	}
	if m := unknownField.FindStringSubmatch(cause.Error()); m != nil {
		p.message = "unknown key " + strconv.Quote(m[1]) + " in a kustomization file"
		p.hint = suggestKey(m[1])
		if key, ok := findKey(docs[0], m[1], 0); ok {
			p.at.position = key.Position()
		}
	} else if m := wrongType.FindStringSubmatch(cause.Error()); m != nil {
		p.message = fmt.Sprintf("%s cannot be a YAML %s", m[2], m[1])
		keys := strings.Split(m[2], ".")
		if key, ok := findKey(docs[0], keys[len(keys)-1], 0); ok {
			p.at.position = key.Position()
		}
	}
	return p
}

// knownKeys lists the top-level keys of a kustomization file.
func knownKeys() []string {
	keys := []string{"apiVersion", "kind"}
	for field := range reflect.TypeFor[types.Kustomization]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func suggestKey(key string) string {
	if near := finding.Closest(key, knownKeys()); near != "" {
		return "did you mean " + near + "?"
	}
	return ""
}

// findKey finds the shallowest use of a key. A kustomization file is only a few levels deep.
func findKey(doc manifest.Document, key string, depth int) (manifest.Document, bool) {
	children := doc.Items()
	for _, entry := range doc.Entries() {
		if entry.Key.Text() == key {
			return entry.Key, true
		}
		children = append(children, entry.Value)
	}
	for _, child := range children {
		if depth < 6 {
			if found, ok := findKey(child, key, depth+1); ok {
				return found, true
			}
		}
	}
	return manifest.Document{}, false
}

var (
	// wrapping is what the library puts before an error on its way up through the layers.
	wrapping = regexp.MustCompile(`(?s)^.*(recursed (accumulation of|merging from) path '[^']*'|couldn't make target for path '[^']*'|accumulating (resources|components)): (accumulating resources from '[^']*': )?`)
	// fileError is the cause, when the library then also failed to read a file as a folder.
	fileError = regexp.MustCompile(`(?s)^accumulation err='(?:(?:accumulating|merging) resources from '[^']*': )?(.*)': (must build at directory|'.*' must resolve to a file)`)
	// quotedData is where the library starts to quote an object or patch, which may be a Secret.
	quotedData = regexp.MustCompile("(?s)( from \\[patch:| in object| ?map\\[| ?\\{| ?`|\n).*")
	// quotedValue is where it starts to quote the source of a generator or replacement.
	quotedValue = regexp.MustCompile(`(?s)(: literal sources|: env source files| for value ).*`)
	// mount is what stands before the name of a file.
	mount = regexp.MustCompile(`(` + top + `/|(\.\./)+)` + mountPrefix + `\d+/?`)
)

// shorten gives the innermost cause of a library error, without the data that it quotes.
func shorten(err error) string { return quotedValue.ReplaceAllString(innermost(err), "") }

// innermost is like shorten, but keeps single values.
func innermost(err error) string {
	if errors.As(err, new(*worker.Error)) {
		return stopReason(err)
	}
	message := wrapping.ReplaceAllString(err.Error(), "")
	if m := fileError.FindStringSubmatch(message); m != nil {
		message = m[1]
	}
	if _, cause, ok := strings.Cut(message, "unable to parse SM or JSON patch"); ok && cause != "" {
		return "the patch is neither a list of JSON patch operations nor an object with kind and metadata.name"
	}
	return strings.TrimRight(mount.ReplaceAllString(quotedData.ReplaceAllString(message, ""), ""), ": ")
}
