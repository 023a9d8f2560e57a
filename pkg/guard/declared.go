package guard

import (
	"slices"
	"strings"
	"time"

	"github.com/keelson/keelson/pkg/manifest"
)

// declaration is what an owner applies to an object, as far as that is known.
type declaration struct {
	object manifest.Object
	// manifest is the object as it was written, nulls included. It is nil if only managedFields tell.
	manifest manifest.Object
	// held are the owner's parts of managedFields. They also have what it applies
	// as null, false or empty, which the stored object leaves out.
	held []manifest.Object
	// proof names what shows it, as a noun.
	proof string
	// doubt says why the proof does not tell about a field, or returns "". It is nil for a whole proof.
	doubt func(path) string
	// loose is set if object may hold the server's defaults too.
	loose bool
	// marks are the labels and annotations by which the owner knows its objects.
	marks []string
}

// has reports whether the owner applies something at a path.
func (d *declaration) has(p path) bool {
	_, ok := p.in(d.object)
	return ok || len(p) == len(p.serverUnit()) && slices.ContainsFunc(d.held, p.heldIn)
}

// claim is what the source says about a written field.
type claim int

const (
	undeclared claim = iota
	agrees
	differs
)

// claim looks a field up. unit is the value around it that the owner's way of applying replaces whole.
func (t *trial) claim(f field, unit path) claim {
	if t.doubt(f) != "" {
		if t.assumeDeclared {
			return differs
		}
		return undeclared
	}
	if !t.declared.has(unit) {
		return undeclared
	}
	value, ok := f.path.in(t.declared.object)
	if !f.described && ok == f.has && (!ok || sameValue(f.path, value, f.value)) {
		return agrees
	}
	return differs
}

func (t *trial) doubt(f field) string {
	if t.declared.doubt == nil {
		return ""
	}
	return t.declared.doubt(f.path)
}

// Sentences about a claim, which start most reasons.

func (t *trial) saysDeclared(f field, unit path) string {
	if t.doubt(f) != "" {
		return "Whether or not the source declares it, it does not hold."
	}
	if len(unit) < len(f.path) {
		return capital(t.declared.proof) + " declares " + unit.String() + ", which is applied whole."
	}
	return capital(t.declared.proof) + " declares this field."
}

func (t *trial) saysUndeclared() string {
	return capital(t.declared.proof) + " does not declare this field"
}

func (t *trial) agreed() Result {
	return stays("The write gives this field what " + t.declared.proof + " declares.")
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// declaration takes the source if there is one, and else the record that the
// owner's controller left in managedFields. Other managers' writes from before
// settled cannot hide a declared field, because the owner would have taken it back.
// intact reports whether nobody can have removed a field since the owner last applied.
func (t *trial) declaration(settled time.Time, intact func(path) bool) declaration {
	own, others := t.splitEntries()
	applied := slices.ContainsFunc(own, func(e entry) bool { return e.apply })
	d := declaration{proof: t.owner.Kind.Tool() + "'s last apply", loose: !applied}
	for _, e := range own {
		// Beside an Apply entry, an Update holds what helm-controller corrected; for others it is a leftover.
		if e.apply || !applied || t.owner.Kind == HelmRelease {
			d.held = append(d.held, withStringDataAsData(e.fields))
		}
	}
	d.object, _ = project(t.top, d.held, map[string]any(t.Before)).(map[string]any)
	if source := t.owner.Source; source != nil && source.Object != nil {
		// An applied field counts even if the given source lacks it: that may not be all that the owner builds.
		if !applied {
			d.object, d.held = nil, nil
		}
		return declaration{object: overlay(t.top, d.object, Stored(source.Object, t.Before), false), held: d.held, manifest: source.Object, proof: source.Name}
	}
	d.doubt = func(p path) string {
		if len(own) == 0 {
			return "the object has no managedFields entry of " + t.owner.Kind.Tool()
		}
		recorded := d.has(p.serverUnit())
		if recorded && d.loose && !neverDefaulted(p) {
			return t.owner.Kind.Tool() + "'s field manager also owns the server's defaults"
		}
		if _, wanted := t.owner.gap(NeedSource); wanted && !recorded {
			return "a declared field that was removed leaves no trace in it"
		}
		if recorded {
			return ""
		}
		return t.mayBeHidden(p, slices.DeleteFunc(slices.Clone(others), func(e entry) bool { return e.before(settled) }), intact)
	}
	return d
}

// mayBeHidden says how a field that the owner's record lacks may be declared all the same, or
// returns "". since are the other managers' entries that the owner may not have seen yet.
func (t *trial) mayBeHidden(p path, since []entry, intact func(path) bool) string {
	for _, e := range since {
		// An entry of another version may hold the field under another name.
		renamed := !t.top.custom && e.apiVersion != "" && e.apiVersion != t.Before.APIVersion() && e.subresource == "" && !p.under("metadata")
		if e.owns(p) || renamed {
			return "the field manager " + e.manager + " may have taken it from " + t.owner.Kind.Tool()
		}
	}
	neverWritten := p.under("spec") && t.Before.Get("metadata", "generation") == int64(1)
	if _, present := p.in(t.Before); !present && !intact(p) && !neverWritten {
		return "it may have been written since " + t.owner.Kind.Tool() + " last applied, and a declared field that was removed leaves no trace"
	}
	return ""
}

func anyField(path) bool { return true }

// doubtUnrecorded adds a reason to doubt those of some fields that the declaration lacks.
func (d *declaration) doubtUnrecorded(why string, among func(path) bool) {
	earlier := d.doubt
	d.doubt = func(p path) string {
		if among(p) && !d.has(p.serverUnit()) {
			return why
		}
		if earlier == nil {
			return ""
		}
		return earlier(p)
	}
}

func (t *trial) splitEntries() (own, others []entry) {
	for _, e := range entriesOf(t.Before) {
		if e.isOf(t.owner.Kind) {
			own = append(own, e)
		} else {
			others = append(others, e)
		}
	}
	return own, others
}

// takenOver names the manager by whose takeover a field goes, or returns "". That is the
// writer, or the only one to hold a list entry around the field that the source lacks.
func (t *trial) takenOver(f field, taken func(manager string) bool) string {
	if f.earlier {
		return t.soleHolder(f.path, taken)
	}
	// A takeover moves a field's name to the owner's entry, and in another version that name may mean nothing.
	if t.ref.APIVersion != t.After.APIVersion() && f.has && t.tracked() && !slices.ContainsFunc(entriesOf(t.After), func(e entry) bool { return e.owns(f.path) }) {
		return ""
	}
	// Who removes a part of a list or mapping that is applied whole comes to own the rest.
	if _, remains := f.path.serverUnit().in(t.After); !f.has && !remains {
		return ""
	}
	if t.Subresource == "" && taken(t.Manager) {
		return t.Manager
	}
	for i, s := range f.path {
		if s.keys == nil {
			continue
		}
		if _, declared := f.path[:i+1].in(t.declared.object); declared {
			continue
		}
		if holder := t.soleHolder(f.path[:i+1].with(step{id: "."}), taken); holder != "" {
			return holder
		}
	}
	return ""
}

// neverDefaulted reports whether only a manifest can have set the field.
func neverDefaulted(p path) bool {
	return p.isLabelOrAnnotation() || p.under("data") || p.under("binaryData") || slices.ContainsFunc(p, func(s step) bool {
		return slices.Contains([]string{"image", "args", "command", "env", "nodeSelector"}, s.Key)
	})
}

// withMetadata adds labels or annotations that an owner puts on each of its objects.
func (d *declaration) withMetadata(section string, values map[string]any) {
	for key, value := range values {
		d.object = d.object.With(value, "metadata", section, key)
	}
}

// withMark adds a label or an annotation by which the owner knows its objects.
func (d *declaration) withMark(section, key, value string) {
	d.object, d.marks = d.object.With(value, "metadata", section, key), append(d.marks, key)
}

// isMark reports whether a field is one that the owner sets by itself.
func (d *declaration) isMark(p path) bool {
	return p.isLabelOrAnnotation() && slices.Contains(d.marks, p.key(0))
}

// marked reports whether any of the objects has a Flux marker, which counts as a label or an annotation, in any case.
func marked(key, value string, objects ...manifest.Object) bool {
	return slices.ContainsFunc(objects, func(o manifest.Object) bool {
		return strings.EqualFold(o.Label(key), value) || strings.EqualFold(o.Annotation(key), value)
	})
}
