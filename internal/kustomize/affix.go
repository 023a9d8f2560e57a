package kustomize

import "strings"

// PatchName gives the name that a built object has when the Flux spec's patches
// are applied: the top file's prefix and suffix come later.
func (b *Bundle) PatchName(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(name, b.top.NamePrefix), b.top.NameSuffix)
}
