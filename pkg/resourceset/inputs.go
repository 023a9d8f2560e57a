package resourceset

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson/keelson/pkg/manifest"
)

// MaxPermutations is the operator's limit on the input sets of the strategy Permute.
const MaxPermutations = 10_000

// provided is the input sets that one object gives.
type provided struct {
	name string
	sets []manifest.Object
}

// Select returns the ResourceSetInputProviders that a ResourceSet takes its inputs
// from, out of all in its cluster. If one is absent, or gets its inputs from
// another system, the error is an unchecked [*Error].
func Select(set manifest.Object, providers []manifest.Object) ([]manifest.Object, error) {
	var selected []manifest.Object
	for i, ref := range set.Maps("spec", "inputsFrom") {
		field := specField.Key("inputsFrom").Index(i)
		matches, err := matcher(ref)
		if err != nil {
			return nil, &Error{Field: field.Key("selector"), Message: err.Error()}
		}
		found := slices.DeleteFunc(slices.Clone(providers), func(p manifest.Object) bool { return p.Namespace() != set.Namespace() || !matches(p) })
		if name := ref.Text("name"); name != "" && len(found) == 0 {
			return nil, &Error{Field: field, Unchecked: true, Message: "nothing here creates the input provider " + name}
		}
		slices.SortFunc(found, func(a, b manifest.Object) int { return strings.Compare(a.Name(), b.Name()) })
		for _, provider := range found {
			if kind := provider.Text("spec", "type"); kind != "Static" {
				return nil, &Error{Field: field, Unchecked: true, Message: fmt.Sprintf("the input provider %s is of type %s, not Static", provider.Name(), kind)}
			}
			if !slices.ContainsFunc(selected, func(p manifest.Object) bool { return p.Name() == provider.Name() }) {
				selected = append(selected, provider)
			}
		}
	}
	return selected, nil
}

func matcher(ref manifest.Object) (func(manifest.Object) bool, error) {
	if ref.Map("selector") == nil {
		return func(provider manifest.Object) bool { return provider.Name() == ref.Text("name") }, nil
	}
	var written metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(ref.Map("selector"), &written); err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	return func(provider manifest.Object) bool {
		have := labels.Set{}
		for key := range provider.Map("metadata", "labels") {
			have[key] = provider.Label(key)
		}
		return selector.Matches(have)
	}, err
}

// newID stands in for inputs.id, a number that the operator derives from what only the cluster knows.
func newID(parts ...any) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE(fmt.Appendln(nil, parts...))), 10)
}

// inputSets combines the inputs of a ResourceSet and its providers.
func inputSets(set manifest.Object, providers []manifest.Object) ([]manifest.Object, error) {
	from := func(object manifest.Object, sets ...manifest.Object) provided {
		ref := map[string]any{"apiVersion": Group + "/v1", "kind": object.Kind(), "name": object.Name(), "namespace": object.Namespace()}
		for i, inputs := range sets {
			if sets[i] = inputs.With(ref, "provider"); inputs["id"] == nil {
				sets[i]["id"] = newID(object.ID(), i)
			}
		}
		return provided{object.Name(), sets}
	}
	all := []provided{from(set, set.Maps("spec", "inputs")...)}
	for _, provider := range providers {
		all = append(all, from(provider, provider.Map("spec", "defaultValues").Without("id")))
	}
	var sets []manifest.Object
	for _, p := range all {
		switch {
		case set.Text("spec", "inputStrategy", "name") != "Permute":
			sets = append(sets, p.sets...)
		case len(sets)*len(p.sets) > MaxPermutations:
			return nil, &Error{Field: specField.Key("inputStrategy"), Message: fmt.Sprintf("the inputs have more than %d permutations", MaxPermutations)}
		case len(p.sets) > 0:
			sets = permute(sets, p)
		}
	}
	return sets, nil
}

func permute(sets []manifest.Object, p provided) (product []manifest.Object) {
	if sets == nil {
		sets = []manifest.Object{{}}
	}
	for _, earlier := range sets {
		for i, inputs := range p.sets {
			next := maps.Clone(earlier)
			next[inputKey(p.name)], next["id"] = map[string]any(inputs), newID(earlier["id"], p.name, i)
			product = append(product, next)
		}
	}
	return product
}

// inputKey makes an object's name into one that a template can write after a dot.
func inputKey(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), "_")
}
