package guard

import (
	"slices"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
)

// Judge says what becomes of a change.
func Judge(c Change, e Evidence) Verdict {
	t, v := decide(c, e)
	if t.rules != nil && v.RequiresAck && !v.Pending {
		v.Remedies = t.remedies(v)
	}
	return v
}

// decide returns the verdict of the owner that does the worst, without remedies.
func decide(c Change, e Evidence) (*trial, Verdict) {
	if len(e.Owners) == 0 {
		t := newTrial(c, e, nil)
		return t, t.verdict()
	}
	var worst *trial
	var verdict Verdict
	for i := range e.Owners {
		t := newTrial(c, e, &e.Owners[i])
		if v := t.verdict(); worst == nil || v.Worse(verdict.Result) {
			worst, verdict = t, v
		}
	}
	return worst, verdict
}

// rules are the behaviour of one kind of owner.
type rules interface {
	// exempt gives the result of any write at all, if there is one.
	exempt() (Result, bool)
	deleted() Result
	// written gives a result for each field, as the trial's assumption has it.
	written(fields []field) []Result
	reapplied() []manifest.Object
}

// trial is one change before one owner, or none.
type trial struct {
	Change
	evidence Evidence
	id       manifest.ID
	top      shape
	// fields are the changed fields, and then those of the described writes.
	// If there are none of either, they are those that earlier writes set.
	fields  []field
	changed int
	// ref names the object in the version in which it is written.
	ref   manifest.Ref
	spans map[string]span
	// risks saves a pass over an owner's inventory for each written field.
	risks memo.Map[manifest.ID, manifest.ID]

	owner    *Owner
	rules    rules // nil unless the owner is known, and manages this very object
	declared declaration
	// serverSide says that the owner's next apply is a server-side one.
	serverSide bool
	// assumeDeclared decides the fields that the declaration has doubts about.
	assumeDeclared bool
}

// span is the part of a trial's fields that one described path names.
type span struct {
	from, to int
	err      error
}

func newTrial(c Change, e Evidence, owner *Owner) *trial {
	t := &trial{evidence: e, ref: c.Object().Ref(), id: c.Object().ID(), owner: owner, spans: map[string]span{}}
	t.read(c)
	if owner != nil && owner.Convert != nil {
		// The writer shows only in the version in which it wrote.
		t.read(owner.InAppliedVersion(t.Change))
	}
	for _, w := range c.Described {
		if w.Scope == ScopeMetadata || w.Scope == ScopeSpec {
			for _, text := range w.Paths {
				t.describe(text)
			}
		}
	}
	if owner == nil || owner.Through != (manifest.Ref{}) {
		return t
	}
	if _, missing := owner.gap(NeedOwner); missing || owner.Object == nil && owner.Kind != Release {
		return t
	}
	if t.ownsItself() && c.After != nil {
		self := *owner
		self.Object = c.After.With(owner.Object.Get("status"), "status")
		t.owner = &self
	}
	if len(t.fields)+len(c.Described) == 0 && c.Before != nil && c.After != nil {
		t.fields = t.withoutAliases(t.earlierFields())
		t.changed = len(t.fields)
	}
	t.rules = t.newRules()
	return t
}

// read finds the fields that a change writes, and its writer.
func (t *trial) read(c Change) {
	t.top = shapeOf(c)
	t.fields = writtenFields(c, t.top)
	t.Change = c.withWriter(t.fields)
	t.fields = t.withoutAliases(t.ownFields(t.fields))
	t.changed = len(t.fields)
}

func (t *trial) newRules() rules {
	if t.owner.generates(t.id) {
		return newGeneratedChart(t)
	}
	defer t.doubtOtherVersion()
	switch t.owner.Kind {
	case Kustomization:
		return newKustomization(t)
	case HelmRelease, Release:
		return newHelm(t)
	case Application:
		return newApplication(t)
	case ApplicationSet:
		return applicationSet{t}
	}
	return nil
}

func (t *trial) ownsItself() bool { return t.owner.Object.ID() == t.id }

func (t *trial) describe(text string) {
	pattern, err := manifest.ParsePattern(text)
	var fields []field
	if err == nil {
		fields, err = describedFields(t.top, map[string]any(t.Object()), pattern)
	}
	t.spans[text] = span{len(t.fields), len(t.fields) + len(fields), err}
	t.fields = append(t.fields, fields...)
}

// standing returns After without the labels and annotations that a described write may change.
func (t *trial) standing() manifest.Object {
	object := t.After
	for _, f := range t.fields[t.changed:] {
		if f.path.isLabelOrAnnotation() || len(f.path) == 1 && f.path.under("metadata") {
			object = f.path.put(object, nil)
		}
	}
	return object
}

func (t *trial) verdict() Verdict {
	v := Verdict{
		Object: t.ref, ResourceVersion: t.Before.Text("metadata", "resourceVersion"),
		Pending: t.evidence.Pending, Writes: []Assessment{},
	}
	if t.evidence.Gap != nil {
		v.Missing = append(v.Missing, *t.evidence.Gap)
	}
	if t.owner != nil {
		v.Owner, v.Through, v.SyncPolicy = t.owner.OwnerRef, t.owner.Through, t.owner.SyncPolicy()
		v.Missing = append(v.Missing, t.owner.Gaps...)
	}
	v.Missing = append(v.Missing, t.evidence.Unread...)
	results := t.withLosses(t.fieldResults())
	switch {
	case t.After == nil:
		v.Writes = append(v.Writes, Assessment{Write{Scope: ScopeDelete}, t.deletion()})
	case t.Before == nil:
		v.Writes = append(v.Writes, Assessment{Write{Scope: ScopeCreate}, t.creation(results[:t.changed])})
	case t.changed > 0 && !t.fields[0].earlier || len(t.Described) > 0:
		v.Writes = append(v.Writes, group(t.fields[:t.changed], results)...)
	default:
		v.Writes = append(v.Writes, t.unchanged(results)...)
	}
	for _, w := range t.Described {
		v.Writes = append(v.Writes, Assessment{w, t.described(w, results)})
	}
	for i := range v.Writes {
		v.Writes[i].Result = t.qualified(v.Writes[i])
	}
	v.sumUp()
	return v
}

// qualified withdraws a result that rests on evidence which is not settled.
func (t *trial) qualified(w Assessment) Result {
	switch {
	case t.evidence.Pending:
		return unknown("The evidence is still being gathered.")
	case t.rules != nil && t.owner.ByName && w.Outcome == Stays && w.Level == Info && w.Scope != ScopeCreate:
		return unknown(w.Reason + " But only a name ties the " + string(t.owner.Kind) + " to this object, so another may own it.")
	case len(t.evidence.Unread) > 0 && w.Level.rank() < MayRevert.rank() && w.Scope != ScopeStatus:
		return unknown(t.evidence.Unread[0].String())
	}
	return w.Result
}

// group makes one write of the fields that have the same scope and result.
func group(fields []field, results []Result) []Assessment {
	var writes []Assessment
	for i, f := range fields {
		scope := scopeOf(f.path[0].Key)
		n := slices.IndexFunc(writes, func(w Assessment) bool { return w.Scope == scope && w.Result == results[i] })
		if n < 0 {
			n, writes = len(writes), append(writes, Assessment{Write{Scope: scope}, results[i]})
		}
		paths := writes[n].Paths
		if shown := f.path[:f.shown].String(); len(paths) == 0 || paths[len(paths)-1] != shown {
			writes[n].Paths = append(writes[n].Paths, shown)
		}
	}
	return writes
}

const statusReason = "It goes to the status subresource, which no apply touches."

// whole gives the result of writing any field, if there is one.
func (t *trial) whole() (Result, bool) {
	switch {
	case t.rules != nil:
		return t.rules.exempt()
	case t.owner != nil && t.owner.Through == (manifest.Ref{}):
		if gap, ok := t.owner.gap(NeedOwner); ok {
			return unknown(gap.String()), true
		}
		return unknown("The " + string(t.owner.Kind) + " was not read, so its policy is not known."), true
	case t.evidence.Gap != nil:
		return unknown(t.evidence.Gap.String()), true
	}
	if t.released() {
		return stays("With these labels its controller no longer selects the " + t.id.Kind + ", so it lets go of it and makes another."), true
	}
	_, controlled := Controller(t.Before)
	return harmless("Nothing shows that Flux, Argo CD or Helm manages this object."), !controlled
}

func (t *trial) fieldResults() []Result {
	results := make([]Result, len(t.fields))
	result, settled := t.whole()
	if !settled && t.rules != nil {
		results = t.underDoubt()
	}
	for i, f := range t.fields {
		switch {
		case t.throughStatus(f):
			results[i] = harmless(statusReason)
		case settled:
			results[i] = result
		case t.rules == nil:
			results[i] = t.controlled(f)
		}
		if results[i].Outcome != Stays || t.throughStatus(f) {
			continue
		}
		if why := t.contested(f, !settled && t.rules != nil); why != "" {
			results[i] = unknown(why)
		}
	}
	return results
}

// throughStatus reports whether a field is written through the status subresource. Some kinds
// let labels and annotations through it. Any other change beside the status came another way:
// a removal names no manager, so a controller's later status update can pass for its writer.
func (t *trial) throughStatus(f field) bool {
	if f.path.under("status") {
		return t.Subresource == "status" || f.described && hasStatusSubresource(t.Before)
	}
	return t.Subresource == "status" && f.described && !f.path.isLabelOrAnnotation()
}

// underDoubt judges the fields as if the source declared those in doubt, and as
// if it did not. Only where that makes a difference is the result unknown.
func (t *trial) underDoubt() []Result {
	results := t.rules.written(t.fields)
	first := slices.IndexFunc(t.fields, func(f field) bool { return t.doubt(f) != "" })
	if first < 0 {
		return results
	}
	t.assumeDeclared = true
	for i, ifDeclared := range t.rules.written(t.fields) {
		cause := t.doubt(t.fields[i])
		if ifDeclared.Outcome == results[i].Outcome {
			if cause != "" && ifDeclared.Outcome != Stays {
				results[i] = ifDeclared
			}
			continue
		}
		if cause == "" {
			cause = t.doubt(t.fields[first])
		}
		reason := "It depends on what the source declares, and the object does not tell: " + cause + "."
		if gap, ok := t.owner.gap(NeedSource); ok {
			reason += " " + gap.String()
		}
		results[i] = unknown(reason)
	}
	t.assumeDeclared = false
	return results
}

func (t *trial) creation(results []Result) Result {
	if t.owner == nil && (t.evidence.Gap == nil || t.evidence.Gap.Need == NeedOwner) {
		return harmless("Nothing shows that a source declares this new object.").losing(t.lostByAnyConsumer())
	}
	if result, ok := t.whole(); ok {
		return result.losing(t.lostByAnyConsumer())
	}
	if t.rules == nil || t.owner.Source == nil || t.owner.Source.Object == nil {
		return unknown("The owner's source has an object of this name, which will be applied over this one; what it declares is not known.").losing(t.lostByAnyConsumer())
	}
	return worst(stays("The source has this object, and declares nothing that differs."), results)
}

func worst(result Result, others []Result) Result {
	for _, other := range others {
		result = result.Join(other)
	}
	return result
}

func (t *trial) described(w Write, results []Result) Result {
	switch {
	case w.Scope == ScopeStatus:
		return harmless(statusReason)
	case w.Scope == ScopeDelete:
		return t.deletion()
	case w.Scope == ScopeCreate && t.owner == nil:
		return harmless("Nothing shows that a source declares the new object.")
	case w.Scope == ScopeCreate:
		return stays("A new object is not in the source, so " + t.owner.Kind.Tool() + " leaves it alone.")
	case w.Scope != ScopeMetadata && w.Scope != ScopeSpec:
		return unknown("The write has no known scope.")
	case len(w.Paths) == 0:
		if result, ok := t.whole(); ok {
			return result
		}
		return unknown("It is not known which fields the write touches. It may change one that is declared, or remove an opt-out.")
	}
	result := harmless("The wildcard matches no entry, so the write touches nothing.")
	for _, text := range w.Paths {
		span := t.spans[text]
		each := results[span.from:span.to]
		one := result
		if len(each) > 0 {
			one = worst(each[0], each)
		}
		if span.err != nil {
			one = unknown("The path cannot be used: " + span.err.Error() + ".")
		} else if one.Outcome == Undone && slices.ContainsFunc(each, func(r Result) bool { return r.Outcome == Stays }) {
			one = unknown("It depends on the entry: the source declares " + text + " for some, which are undone, and not for others.")
		}
		if result.Level == None {
			result = one
		}
		result = result.Join(one)
	}
	return result
}
