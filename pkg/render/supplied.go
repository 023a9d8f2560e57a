package render

import (
	"maps"
	"reflect"
)

// supplied gives the values that stand in for an owner's hidden variables. One that was
// also given for the earlier revision cannot be right for both if its ciphertext changes, and is left out.
func (v *View) supplied(sources []variableSource) map[string]string {
	given, earlier := v.pass.renderer.opts.Variables, v.pass.root.Earlier
	if earlier == nil || len(given) == 0 {
		return given
	}
	kept := maps.Clone(given)
	for _, s := range sources {
		if s.object == nil || s.object.Sealed == nil {
			continue
		}
		before := s
		if before.object = earlier.Get(v.home, s.object.Ref.ID()); before.object == nil {
			continue
		}
		maps.DeleteFunc(kept, func(name, value string) bool {
			was, is := before.ciphertext(name), s.ciphertext(name)
			return value == earlier.supplied[name] && was != nil && is != nil && !reflect.DeepEqual(was, is)
		})
	}
	return kept
}

// ciphertext gives a variable as it is written in an encrypted source, or nil.
func (s variableSource) ciphertext(name string) any {
	field, _, found := s.find(name)
	if !found {
		return nil
	}
	value, _ := field.In(s.object.Sealed)
	return value
}
