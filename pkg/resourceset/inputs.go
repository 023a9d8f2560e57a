package resourceset

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash/adler32"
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

// Select returns the ResourceSetInputProviders that a ResourceSet takes its inputs
// from, out of all in its cluster. If one is absent, or Git does not show what it
// exports, the error is an unchecked [*Error].
func Select(set manifest.Object, providers []manifest.Object) ([]manifest.Object, error) {
	selected := map[string]manifest.Object{}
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
		slices.SortFunc(found, compareNames)
		for _, provider := range found {
			if kind := provider.Text("spec", "type"); kind != "Static" {
				return nil, &Error{Field: field, Unchecked: true, Message: fmt.Sprintf("the input provider %s is of type %s, not Static", provider.Name(), kind)}
			}
			if strings.EqualFold(provider.Annotation(reconcileAnnotation), "disabled") {
				return nil, &Error{Field: field, Unchecked: true, Message: "the input provider " + provider.Name() + " is suspended, and keeps the inputs that it had"}
			}
			selected[provider.Name()] = provider
		}
	}
	return slices.SortedFunc(maps.Values(selected), compareNames), nil
}

// Selects reports whether a ResourceSet takes inputs from a provider, of whatever type.
func Selects(set, provider manifest.Object) bool {
	return provider.Namespace() == set.Namespace() && slices.ContainsFunc(set.Maps("spec", "inputsFrom"), func(ref manifest.Object) bool {
		matches, err := matcher(ref)
		return err == nil && matches(provider)
	})
}

func compareNames(a, b manifest.Object) int { return strings.Compare(a.Name(), b.Name()) }

func matcher(ref manifest.Object) (func(manifest.Object) bool, error) {
	if name := ref.Text("name"); name != "" {
		return func(provider manifest.Object) bool { return provider.Name() == name }, nil
	}
	if ref.Map("selector") == nil {
		return nil, errors.New("an input provider needs a name or a selector")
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

// provided is the input sets that one object gives.
type provided struct {
	name string
	sets []manifest.Object
}

func providedBy(object manifest.Object, written ...manifest.Object) provided {
	p := provided{name: object.Name()}
	for _, inputs := range written {
		inputs = inputs.Clone().With(map[string]any{"apiVersion": Group + "/v1", "kind": object.Kind(), "name": object.Name(), "namespace": object.Namespace()}, "provider")
		maps.DeleteFunc(inputs, func(_ string, value any) bool { return value == nil }) // the API server drops these
		p.sets = append(p.sets, inputs)
	}
	return p
}

func checksum(text string) string {
	return strconv.FormatUint(uint64(adler32.Checksum([]byte(text))), 10)
}

// inputSets combines the inputs of a ResourceSet and its providers. Inline inputs get no
// id. A provider's id is a checksum of its UID, for which its name and the salt stand in.
func inputSets(set manifest.Object, providers []manifest.Object, salt string) ([]manifest.Object, error) {
	all := []provided{providedBy(set, set.Maps("spec", "inputs")...)}
	for _, provider := range providers {
		uid := manifest.Sum(provider.Namespace(), provider.Name(), salt)
		all = append(all, providedBy(provider, provider.Map("spec", "defaultValues").With(checksum(hex.EncodeToString(uid[:16])), "id")))
	}
	switch strategy := set.Map("spec", "inputStrategy"); strategy.Text("name") {
	case "", "Flatten":
		var sets []manifest.Object
		for _, p := range all {
			sets = append(sets, p.sets...)
		}
		return sets, nil
	case "Permute":
		// The ResourceSet itself counts as a provider, and is an empty one if it has no inline inputs.
		return permute(slices.DeleteFunc(all, func(p provided) bool { return len(p.sets) == 0 && !strategy.Bool("includeEmptyProviders") }))
	default:
		return nil, &Error{Field: specField.Key("inputStrategy", "name"), Message: "the strategy must be Flatten or Permute"}
	}
}

// permute gives each choice of one input set from every provider. Its id is a checksum of that choice.
func permute(all []provided) ([]manifest.Object, error) {
	count := min(len(all), 1)
	for _, p := range all {
		if count *= len(p.sets); count > MaxPermutations {
			return nil, &Error{Field: specField.Key("inputStrategy"), Message: fmt.Sprintf("the inputs have more than %d permutations", MaxPermutations)}
		}
	}
	sets := make([]manifest.Object, count)
	for n := range sets {
		inputs, choices, stride := manifest.Object{}, make([]string, len(all)), count
		for i, p := range all {
			stride /= len(p.sets)
			key, chosen := inputKey(p.name), n/stride%len(p.sets)
			inputs[key], choices[i] = map[string]any(p.sets[chosen]), key+"="+strconv.Itoa(chosen)
		}
		inputs["id"] = checksum(strings.Join(choices, "/"))
		sets[n] = inputs
	}
	return sets, nil
}

// inputKey makes an object's name into one that a template can write after a dot.
func inputKey(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), "_")
}
