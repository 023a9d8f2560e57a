package mask

import (
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// Masker knows the values of some Secrets. It is safe for concurrent use.
type Masker struct {
	// Text hides those values in any text, if they are not so short as to garble it.
	Text func(string) string

	secrets []string
	// variables are those that are substituted into a Secret, however short.
	variables map[variable]bool
}

type variable struct{ name, value string }

func newMasker(secrets []string, variables map[variable]bool) *Masker {
	secrets = slices.Compact(slices.Sorted(slices.Values(secrets)))
	replacer := sync.OnceValue(func() *strings.Replacer { return hiding(secrets) })
	return &Masker{Text: func(text string) string { return replacer().Replace(text) }, secrets: secrets, variables: variables}
}

// telling is the length from which a Secret's value is hidden in any text. Shorter
// ones, such as 1 or true, would garble it; the fields that hold them are marked as sensitive.
const telling = 5

// hiding replaces each secret, also where a message has put it in quotes, and the longest first.
func hiding(secrets []string) *strings.Replacer {
	var pairs []string
	for _, value := range slices.SortedStableFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if len(value) >= telling {
			quoted := strconv.Quote(value)
			pairs = append(pairs, quoted[1:len(quoted)-1], render.Hidden, value, render.Hidden)
		}
	}
	return strings.NewReplacer(pairs...)
}

// For knows what was substituted from Secrets anywhere in the clusters, what
// their Secrets hold, and the variables that went into those.
func For(clusters ...*render.Cluster) *Masker {
	var secrets []string
	variables := map[variable]bool{}
	for _, c := range clusters {
		var held []string
		for _, owner := range c.Owners {
			secrets = append(secrets, owner.Secrets...)
			var own []string
			for _, object := range owner.Objects {
				own = append(own, valuesOf(object.Data)...)
			}
			for _, v := range variablesIn(own, owner) {
				variables[v], own = true, append(own, v.value)
			}
			held = append(held, own...)
		}
		if len(held) > 0 {
			var names strings.Builder
			for _, object := range c.Objects() {
				names.WriteString(object.Ref.Namespace + "/" + object.Ref.Name + "\n")
			}
			secrets = append(secrets, unnamed(held, names.String())...)
		}
	}
	return newMasker(secrets, variables)
}

// Of knows what live Secrets hold, for showing the object that ref names. Of a
// value that is YAML, such as Helm values, it knows each string too.
func Of(ref manifest.Ref, secrets ...manifest.Object) *Masker {
	var held []string
	for _, secret := range secrets {
		for _, value := range valuesOf(secret) {
			// Flux takes line breaks out of a variable.
			held = append(held, value, strings.ReplaceAll(value, "\n", ""))
			docs, _ := manifest.Parse("", []byte(value)) // most values are not YAML
			for _, doc := range docs {
				fields, _ := doc.Object(manifest.Kubectl)
				for _, leaf := range fields.Leaves() {
					if text, ok := leaf.(string); ok {
						held = append(held, text, encode(text))
					}
				}
			}
		}
	}
	return newMasker(unnamed(held, ref.Namespace+"/"+ref.Name), nil)
}

// Join knows all that the maskers do.
func Join(maskers ...*Masker) *Masker {
	var secrets []string
	variables := map[variable]bool{}
	for _, m := range maskers {
		secrets = append(secrets, m.secrets...)
		maps.Copy(variables, m.variables)
	}
	return newMasker(secrets, variables)
}

// unnamed leaves out the values that are part of an object's name, such as the
// user postgres: to hide the name would garble it, and give the value away.
func unnamed(values []string, names string) []string {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	return slices.DeleteFunc(values, func(value string) bool { return strings.Contains(names, value) })
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// valuesOf lists what an object holds if it is a Secret, in clear and encoded.
func valuesOf(object manifest.Object) (values []string) {
	if object.Kind() != "Secret" {
		return nil
	}
	add := func(plain, encoded string) {
		if !strings.Contains(plain, render.Masked) && !strings.HasPrefix(encoded, "${") && !strings.HasPrefix(plain, "${") {
			values = append(values, plain, strings.TrimSpace(plain), encoded)
		}
	}
	for key := range object.Map("data") {
		encoded := object.Text("data", key)
		plain, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			plain = nil // it was written in clear by mistake
		}
		add(string(plain), encoded)
	}
	for key := range object.Map("stringData") {
		add(object.Text("stringData", key), encode(object.Text("stringData", key)))
	}
	return values
}

// variablesIn lists the owner's variables that are one of the values, or a telling part of one.
func variablesIn(values []string, owner *render.Owner) (found []variable) {
	if len(values) == 0 {
		return nil
	}
	sections := []manifest.Object{owner.Spec().Map("postBuild", "substitute")}
	for _, input := range owner.Inputs {
		if input.Ref.Kind == "ConfigMap" {
			sections = append(sections, input.Data.Map("data"))
		}
	}
	for _, section := range sections {
		for name := range section {
			// Quotes inside a value keep it a string, and do not reach the Secret.
			written := section.Text(name)
			bare := strings.Trim(written, `"'`)
			if bare != "" && slices.ContainsFunc(values, func(value string) bool {
				return value == bare || len(bare) >= telling && strings.Contains(value, bare)
			}) {
				found = append(found, variable{name, written}, variable{name, bare})
			}
		}
	}
	return found
}
