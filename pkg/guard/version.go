package guard

import "github.com/keelson/keelson/pkg/manifest"

// AppliedVersion returns the API version in which the owner applies an object, or "" if that is the object's own.
func (o *Owner) AppliedVersion(object manifest.Object) string {
	var version string
	for _, e := range entriesOf(object) {
		// A controller also keeps the finalizers of its own kind, in whichever version it likes.
		if e.isOf(o.Kind) && (e.apply || version == "" && object.Kind() != string(o.Kind)) {
			version = e.apiVersion
		}
	}
	if o.Source != nil && o.Source.Object != nil {
		version = o.Source.Object.APIVersion()
	}
	if version == object.APIVersion() {
		return ""
	}
	return version
}

// InAppliedVersion returns a change with its objects in the version that the owner applies, if they can be converted.
func (o *Owner) InAppliedVersion(c Change) Change {
	// A described path names a field of the object's own version, which only a custom kind's versions share.
	if o.Convert == nil || len(c.Described) > 0 && !IsCustom(c.Object().ID()) {
		return c
	}
	converted := c
	for _, object := range []*manifest.Object{&converted.Before, &converted.After} {
		if *object == nil {
			continue
		}
		if *object = o.Convert(*object); *object == nil {
			return c
		}
	}
	return converted
}

// otherVersion returns the version that the owner applies, if the trial's objects could not be converted to it.
func (t *trial) otherVersion() string { return t.owner.AppliedVersion(t.Object()) }

// doubtOtherVersion doubts the fields that the owner may declare under other names.
func (t *trial) doubtOtherVersion() {
	if version := t.otherVersion(); version != "" {
		t.declared.doubtUnrecorded("it is applied as "+version+", in which this field may have another name", func(p path) bool { return !p.under("metadata") })
	}
}
