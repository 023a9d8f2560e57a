package plan

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/keelson/keelson/pkg/render"
)

// maySwitchOff reports whether a Helm value that Git does not show decides if an object stays, and may change.
func maySwitchOff(earlier, object *render.Object) bool {
	return object.Switched && (!earlier.Switched || !slices.EqualFunc(earlier.Owner.Release.Switches, object.Owner.Release.Switches, sameHiddenValue))
}

// sameHiddenValue compares two fields by their ciphertext, and by where their variables come from.
func sameHiddenValue(was, is render.Field) bool {
	before, _ := was.Path.In(was.Object.Data)
	after, _ := is.Path.In(is.Object.Data)
	sealedBefore, _ := was.Path.In(was.Object.Sealed)
	sealedAfter, _ := is.Path.In(is.Object.Sealed)
	if !reflect.DeepEqual(before, after) || !reflect.DeepEqual(sealedBefore, sealedAfter) {
		return false
	}
	if after == render.Masked || was.Object.Owner == nil || is.Object.Owner == nil || !is.Object.IsUnknown(is.Path) {
		return true
	}
	var names []string
	for _, m := range variableName.FindAllStringSubmatch(fmt.Sprint(after), -1) {
		names = append(names, m[1])
	}
	return !hiddenInputsChange(was.Object.Owner, is.Object.Owner, names)
}
