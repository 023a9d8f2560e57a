package resourceset

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
)

// build renders a ResourceSet without bounds on time and memory. The error is an [*Error].
func build(set manifest.Object, providers []manifest.Object) (Output, error) {
	if err := checkSteps(set.Map("spec")); err != nil {
		return Output{}, err
	}
	output, err := buildWith(set, providers, "")
	if err != nil || len(providers) == 0 {
		return output, err
	}
	// What differs with other ids for the providers is made from their ids.
	other, err := buildWith(set, providers, "other")
	if err != nil || len(other.Objects) != len(output.Objects) {
		return Output{}, &Error{Field: specField.Key("inputsFrom"), Unchecked: true, Message: "its objects depend on the id of an input provider, which the cluster picks"}
	}
	for i := range output.Objects {
		o := &output.Objects[i]
		for field, leaf := range o.Data.Leaves() {
			if value, _ := field.In(other.Objects[i].Data); value != leaf {
				o.Unknown = append(o.Unknown, slices.Clone(field))
			}
		}
		slices.SortFunc(o.Unknown, func(a, b manifest.Path) int { return strings.Compare(a.String(), b.String()) })
	}
	return output, nil
}

func checkSteps(spec manifest.Object) error {
	hasTemplates := func(step manifest.Object) bool {
		return len(step.List("resources")) > 0 || step.Text("resourcesTemplate") != ""
	}
	for i, step := range spec.Maps("steps") {
		if hasTemplates(spec) {
			return &Error{Field: specField.Key("steps"), Message: "steps cannot stand beside resources or resourcesTemplate"}
		}
		if !hasTemplates(step) {
			return &Error{Field: specField.Key("steps").Index(i), Message: "a step needs resources or resourcesTemplate"}
		}
	}
	return nil
}

// builder collects the objects of one ResourceSet.
type builder struct {
	set       manifest.Object
	hasInputs bool
	output    Output
	// stepOf has the step of each object so far. Two versions of a kind are one object.
	stepOf map[manifest.ID]int
	// size is the length of all text so far.
	size int
}

func buildWith(set manifest.Object, providers []manifest.Object, salt string) (Output, error) {
	sets, err := inputSets(set, providers, salt)
	if err != nil || len(sets) == 0 && len(set.List("spec", "inputsFrom")) > 0 {
		return Output{}, err
	}
	b := builder{set: set, hasInputs: len(sets) > 0, stepOf: map[manifest.ID]int{}}
	if !b.hasInputs {
		sets = []manifest.Object{nil}
	}
	for _, t := range templatesOf(set) {
		if err := b.run(t, sets); err != nil {
			return Output{}, t.failure(err)
		}
	}
	return b.output, nil
}

func (b *builder) run(t template, sets []manifest.Object) error {
	worker.Step(t.name)
	run, err := t.compile()
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, inputs := range sets {
		worker.Step(t.name)
		text, err := run(inputs)
		if err != nil {
			return err
		}
		if seen[text] {
			continue
		}
		seen[text] = true
		if b.size += len(text); b.size > MaxTotalBytes {
			return fmt.Errorf("the templates give more than %d MiB of text", MaxTotalBytes>>20)
		}
		if err := b.read(t, text); err != nil {
			return err
		}
	}
	return nil
}

// read adds the objects in a template's output, as Flux's object reader finds them.
func (b *builder) read(t template, text string) error {
	for chunk, err := range manifest.Split("", strings.NewReader(text)) {
		if err != nil {
			return err
		}
		before := len(b.output.Objects)
		for item, err := range chunk.Items() {
			if ignored, ok := errors.AsType[*manifest.IgnoredError](err); ok {
				b.drop(leftOut(t, ignored.Position, "the text from here to the next --- line"))
				continue
			}
			if err != nil {
				return err
			}
			if err := b.addAll(t, item); err != nil {
				return err
			}
		}
		if t.item != nil && len(b.output.Objects) > before {
			return nil // an item gives one object
		}
	}
	return nil
}

// addAll takes a document with items for a list, whatever its kind, as Flux's object reader does.
func (b *builder) addAll(t template, item manifest.Item) error {
	if _, isList := item.Object["items"].([]any); !isList || t.item != nil || item.Object.Kind() == "" {
		return b.add(t, item)
	}
	b.drop(leftOut(t, item.Position, "this "+item.Object.Kind()+" and applies its items, as it takes it for a list"))
	for _, data := range item.Object.Maps("items") {
		if err := b.add(t, manifest.Item{Object: data, Position: item.Position}); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) add(t template, item manifest.Item) error {
	data := item.Object
	isNamed := data.APIVersion() != "" && data.Name() != ""
	// Without inputs, the operator takes every item as it is.
	isFiltered := b.hasInputs || t.item == nil
	live := unstructured.Unstructured{Object: data}
	earlier, isRepeated := b.stepOf[data.ID()]
	switch {
	case data.Kind() == "":
		return &manifest.Error{Position: item.Position, Message: "an object needs a kind"}
	case isFiltered && live.GetAnnotations()[reconcileAnnotation] == "disabled":
		return nil
	case !isNamed && t.item != nil:
		return &manifest.Error{Position: item.Position, Message: "an object needs an apiVersion and a name"}
	case !isNamed:
		b.drop(leftOut(t, item.Position, "this "+data.Kind()+", which lacks an apiVersion or a name"))
		return nil
	case t.item == nil && data.ID().Group == "kustomize.config.k8s.io" && strings.EqualFold(data.Kind(), "Kustomization"):
		b.drop(leftOut(t, item.Position, "this Kustomization, which is kustomize's kind and not Flux's"))
		return nil
	case isRepeated && earlier != t.step:
		return errors.New(data.Ref().String() + " is in an earlier step too")
	case isRepeated && isFiltered:
		return nil
	case len(b.output.Objects) == MaxObjects:
		return fmt.Errorf("the templates give more than %d objects", MaxObjects)
	}
	b.stepOf[data.ID()] = t.step
	b.addMetadata(t, item)
	unknown, err := filledByOperator(data)
	b.output.Objects = append(b.output.Objects, Object{Data: data, Template: t.field, Unknown: unknown})
	return err
}

// addMetadata changes the item's object. The operator reads labels and annotations as
// text, and takes a mapping that holds anything else for empty.
func (b *builder) addMetadata(t template, item manifest.Item) {
	common := b.set.Map("spec", "commonMetadata")
	for _, section := range []struct {
		name  string
		added []manifest.Object
	}{
		{"labels", []manifest.Object{{NameLabel: b.set.Name(), NamespaceLabel: b.set.Namespace()}, common.Map("labels")}},
		{"annotations", []manifest.Object{common.Map("annotations")}},
	} {
		if len(section.added[0]) == 0 {
			continue
		}
		own, _, err := unstructured.NestedNullCoercingStringMap(item.Object, "metadata", section.name)
		if err != nil {
			lost := leftOut(t, item.Position, "all "+section.name+" of this "+item.Object.Kind()+", as one is not a string; put its value in quotes")
			lost.LosesMetadata = true
			b.drop(lost)
		}
		all := map[string]any{}
		for key, value := range own {
			all[key] = value
		}
		for _, added := range section.added {
			maps.Copy(all, added)
		}
		item.Object.Map("metadata")[section.name] = all
	}
}

func leftOut(t template, at manifest.Position, what string) *Error {
	return t.failure(&manifest.Error{Position: at, Message: "the operator leaves out " + what})
}

// drop notes something once, however many input sets give it.
func (b *builder) drop(dropped *Error) {
	const most = 10
	isKnown := slices.ContainsFunc(b.output.Dropped, func(e Error) bool {
		return e.Error() == dropped.Error() || len(b.output.Dropped) >= most && e.LosesMetadata == dropped.LosesMetadata
	})
	if !isKnown {
		b.output.Dropped = append(b.output.Dropped, *dropped)
	}
}
