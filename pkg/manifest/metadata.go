package manifest

import "maps"

// WithMetadata returns an object with more "labels" or "annotations", of which later
// ones win, and without that section if it is empty. One that is not a mapping stays as it is.
func (o Object) WithMetadata(section string, added ...Object) Object {
	own := o.Map("metadata", section)
	if own == nil && o.Get("metadata", section) != nil {
		return o
	}
	all := map[string]any{}
	for _, entries := range append([]Object{own}, added...) {
		maps.Copy(all, entries)
	}
	if len(all) == 0 {
		return o.Without("metadata", section)
	}
	return o.With(all, "metadata", section)
}
