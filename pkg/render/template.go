package render

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"

	"github.com/keelson/keelson/pkg/manifest"
)

// template is an object as kustomize built it, ready for substitution. Every
// cluster with the same build shares it.
type template struct {
	// built is the object as it came, and data the same with ciphertext masked.
	built, data manifest.Object
	encrypted   []manifest.Path
	// leaves holds the strings and keys that have a $ in them.
	leaves []*leaf
	names  []string
	// text is what Flux substitutes in: the whole object as YAML.
	text func() (*envsubst.Template, error)
}

// leaf is one string or key in which substitution may change something.
type leaf struct {
	path  manifest.Path
	text  string
	isKey bool
	uses  []use
	// quoted says whether the source has the string in quotes, which the build drops.
	quoted     bool
	findQuotes sync.Once
}

// use is one ${NAME} and what is done to it.
type use struct {
	name, operator string
	// negativeLength marks a substring such as ${X:2:-4}.
	negativeLength bool
}

func (u use) hasDefault() bool {
	return slices.Contains([]string{"=", ":=", ":-", ":+", ":?"}, u.operator)
}

const substituteKey = KustomizeGroup + "/substitute"

func newTemplate(built manifest.Object) *template {
	t := &template{built: built}
	t.data, t.encrypted = mask(built)
	t.text = sync.OnceValues(func() (*envsubst.Template, error) { return parseText(t.data) })
	if built.Label(substituteKey) != "disabled" && built.Annotation(substituteKey) != "disabled" {
		t.findLeaves(map[string]any(t.data), make(manifest.Path, 0, 32))
	}
	slices.SortFunc(t.leaves, func(a, b *leaf) int {
		return cmp.Or(cmp.Compare(a.path.String(), b.path.String()), cmp.Compare(a.text, b.text))
	})
	names := map[string]bool{}
	for _, l := range t.leaves {
		for _, u := range l.uses {
			names[u.name] = true
		}
	}
	t.names = slices.Sorted(maps.Keys(names))
	return t
}

// findLeaves reuses the memory of at, since few paths are kept.
func (t *template) findLeaves(value any, at manifest.Path) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			below := append(at, manifest.Step{Key: key}) //nolint:gocritic // shares at on purpose
			t.addLeaf(key, below, true)
			t.findLeaves(item, below)
		}
	case []any:
		for i, item := range value {
			t.findLeaves(item, append(at, manifest.Step{Index: i, InList: true}))
		}
	case string:
		t.addLeaf(value, at, false)
	}
}

func (t *template) addLeaf(text string, at manifest.Path, isKey bool) {
	if !strings.Contains(text, "$") {
		return
	}
	l := &leaf{path: slices.Clone(at), text: text, isKey: isKey}
	// A string that does not parse has no uses. The whole text fails too, and that is reported.
	_ = guarded(func() error {
		tree, err := parse.Parse(text)
		if err == nil {
			l.addUses(tree.Root)
		}
		return err
	})
	t.leaves = append(t.leaves, l)
}

func (l *leaf) addUses(node parse.Node) {
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			l.addUses(child)
		}
	case *parse.FuncNode:
		u := use{name: node.Param, operator: node.Name}
		if len(node.Args) == 2 && node.Name == ":" {
			length, isText := node.Args[1].(*parse.TextNode)
			u.negativeLength = isText && strings.HasPrefix(length.Value, "-")
		}
		l.uses = append(l.uses, u)
		for _, child := range node.Args {
			l.addUses(child)
		}
	}
}

var (
	errCrash   = errors.New("it crashes the controller")
	errSyntax  = errors.New("it has a ${...} that Flux cannot parse")
	errNotYAML = errors.New("the object is no longer valid YAML once the value is put in")
)

// guarded turns a panic of the envsubst library into an error.
func guarded(work func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errCrash
		}
	}()
	return work()
}

func parseText(data manifest.Object) (text *envsubst.Template, err error) {
	encoded, err := data.YAML()
	if err != nil {
		return nil, err
	}
	err = guarded(func() error {
		if text, err = envsubst.Parse(string(encoded)); err != nil {
			return errSyntax
		}
		return nil
	})
	return text, err
}

// expand substitutes in an object's text and reads the result as Flux does, as YAML 1.1.
func expand(text *envsubst.Template, value func(name string) (string, bool)) (manifest.Object, error) {
	var expanded string
	if err := guarded(func() (err error) { expanded, err = text.Execute(value); return err }); err != nil {
		return nil, err
	}
	// The parser's own message could quote a value from a Secret.
	decoded, err := manifest.Decode("", []byte(expanded))
	data, isObject := decoded.(map[string]any)
	if err != nil || !isObject {
		return nil, errNotYAML
	}
	return data, nil
}
