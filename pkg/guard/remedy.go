package guard

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/dataloss"
	"github.com/keelson/keelson/pkg/manifest"
)

// Remedy is a way to make a change last.
type Remedy struct {
	Text string `json:"text"`
	// Field is the written field that Position and SetAt are about.
	Field string `json:"field,omitempty"`
	// Position is where the source has the field, or would have it.
	manifest.Position
	// SetAt is where the variable behind the field got its value.
	SetAt manifest.Position `json:"setAt,omitzero"`
	// FieldManager is a field manager under which the same write stays, if this one is not made first.
	FieldManager string `json:"fieldManager,omitempty"`
	// Commands are for a POSIX shell, in order.
	Commands []string `json:"commands,omitempty"`
}

// keptManager is the field manager that Flux documents for edits that it should keep.
const keptManager = "flux-client-side-apply"

// maxPlaces bounds the source places in one verdict.
const maxPlaces = 10

func (t *trial) remedies(v Verdict) []Remedy {
	// Whatever makes such a write last destroys the data too.
	switch loses := t.ownLoss(); {
	case v.Outcome == Stays, loses == dataloss.Certain:
		return nil
	case loses == dataloss.Possible:
		return []Remedy{{Text: "Propose the change in the source instead, and run keelson plan before it is merged: that shows what it would delete."}}
	}
	remedies := t.sourceRemedies()
	if t.owner.Kind == Kustomization && t.After != nil && t.Subresource == "" {
		remedies = append(remedies, t.takeoverRemedies()...)
	}
	if v.Outcome == Undone && v.Level == WillRevert {
		if pause, ok := t.pauseRemedy(); ok {
			remedies = append(remedies, pause)
		}
	}
	return remedies
}

// takeoverRemedies are for fields that Flux removes only because of who set them.
func (t *trial) takeoverRemedies() (remedies []Remedy) {
	// Without a name of its own, the manager is that of a kubectl command that has no --field-manager, such as drain.
	unnamed := t.Manager == "kubectl" && t.tracked() && !slices.ContainsFunc(entriesOf(t.After), func(e entry) bool { return e.manager == t.Manager && e.apply })
	if !unnamed && t.Manager != keptManager && t.staysUnder(keptManager) {
		remedies = append(remedies, Remedy{
			Text: "Or, in place of this write, make it with --field-manager=" + keptManager + ", whose fields Flux keeps.", FieldManager: keptManager,
		})
	}
	if t.staysIfMerged() {
		remedies = append(remedies, Remedy{
			Text:     "Or have Flux keep all that kubectl adds to this object.",
			Commands: []string{t.kubectl(t.id.Namespace, "annotate", "--overwrite", resourceName(t.id), ssaMarker+"=merge", "--field-manager="+keptManager)},
		})
	}
	return remedies
}

// staysIfMerged reports whether the write would stay on an object that is marked ssa: merge.
func (t *trial) staysIfMerged() bool {
	if t.Before == nil || t.declared.object.Annotation(ssaMarker) != "" ||
		slices.ContainsFunc(t.fields, func(f field) bool { return t.claim(f, f.path.serverUnit()) == differs }) {
		return false
	}
	other := t.Change
	other.Before, other.After = t.Before.With("merge", "metadata", "annotations", ssaMarker), t.After.With("merge", "metadata", "annotations", ssaMarker)
	_, v := decide(other, t.evidence)
	return v.Outcome == Stays
}

// staysUnder reports whether the same write would stay if another field manager made it.
func (t *trial) staysUnder(manager string) bool {
	other, writer := t.Change, t.Manager
	other.Manager, t.Manager = manager, manager
	results := t.fieldResults()
	t.Manager = writer
	// This owner nearly always settles it, which saves trying the change anew before all.
	if slices.ContainsFunc(results, func(r Result) bool { return r.Outcome != Stays }) {
		return false
	}
	_, v := decide(other, t.evidence)
	return v.Outcome == Stays
}

// sourceRemedies says where in the source to make the change.
func (t *trial) sourceRemedies() []Remedy {
	// No line of the source holds the owner's own marks. The nearest is its name, and a renamed owner prunes all that it applied.
	if len(t.fields) > 0 && !slices.ContainsFunc(t.fields, func(f field) bool { return !t.declared.isMark(f.path) }) {
		return nil
	}
	if t.owner.Kind == HelmRelease && t.owner.Parent != nil && !t.owner.generates(t.id) && !isCRD(t.id) {
		for _, parent := range t.owner.Parent.Owners {
			if parent.Source != nil && parent.Source.Object != nil && parent.Source.Locate != nil {
				at, _ := parent.Source.Locate(manifest.Keys("spec", "values"))
				return []Remedy{{Text: "Make the change in the HelmRelease's values or postRenderers, at " + at.String() + ".", Position: at}}
			}
		}
	}
	source := t.owner.Source
	if source == nil || source.Object == nil || source.Locate == nil || t.otherVersion() != "" {
		return []Remedy{{Text: t.sourceInWords()}}
	}
	if t.After == nil {
		at, _ := source.Locate(nil)
		return []Remedy{{Text: "Remove the object from " + at.String() + ".", Position: at}}
	}
	return t.fieldRemedies(source)
}

// fieldRemedies names the place of each field that does not last.
func (t *trial) fieldRemedies(source *Source) (remedies []Remedy) {
	for i, result := range t.fieldResults() {
		if result.Outcome == Stays || len(remedies) == maxPlaces || t.declared.isMark(t.fields[i].path) {
			continue
		}
		p := t.fields[i].path[:t.fields[i].shown]
		r := Remedy{Field: p.String()}
		_, remains := p.in(t.After)
		remains = remains || t.fields[i].described
		if source.asStringData(p) {
			p = path{keyStep("stringData"), p[1]}
		}
		r.Position, r.SetAt = source.Locate(p.at(source.Object))
		_, declared := p.in(source.Object)
		at := r.String()
		switch {
		case r.File == "":
			r = Remedy{Text: t.sourceInWords()}
		case declared && !remains:
			r.Text, r.SetAt = "Remove "+r.Field+" at "+at+".", manifest.Position{}
		case r.SetAt.File != "":
			r.Text = "Change the value at " + r.SetAt.String() + ", which sets " + r.Field + " in " + at + "."
		case declared:
			r.Text = "Change " + r.Field + " at " + at + "."
		default:
			r.Text = "Add " + r.Field + " at " + at + "."
		}
		if !slices.ContainsFunc(remedies, func(other Remedy) bool { return other.Text == r.Text }) {
			remedies = append(remedies, r)
		}
	}
	if remedies == nil {
		return []Remedy{{Text: t.sourceInWords()}}
	}
	return remedies
}

func (t *trial) sourceInWords() string {
	spec := t.owner.Object.Map("spec")
	switch t.owner.Kind {
	case Kustomization:
		return "Make the change in " + spec.Text("sourceRef", "kind") + " " + spec.Text("sourceRef", "name") + ", under ./" +
			strings.TrimLeft(strings.TrimPrefix(spec.Text("path"), "./"), "/") + "."
	case HelmRelease:
		if t.owner.generates(t.id) {
			return "Make the change in the HelmRelease's spec.chart, where that is declared."
		}
		if h, _ := t.rules.(*helm); h.fromCRDsFolder() {
			return "Make the change in the chart's crds folder."
		}
		return "Make the change in the HelmRelease's values or postRenderers, where that is declared."
	case ApplicationSet:
		return "Make the change in the ApplicationSet's template, or list the field in its ignoreApplicationDifferences."
	case Release:
		return "Make the change through the chart's values, with helm upgrade."
	default:
		return "Make the change in the Application's source."
	}
}

// pauseRemedy gives the commands that pause an owner so that it stays paused:
// where its own owner would undo that, that one is paused first.
func (t *trial) pauseRemedy() (Remedy, bool) {
	owner := t.owner
	r := Remedy{Text: "To keep it for now, pause its owner. That holds back all of the owner's objects."}
	for {
		var keys []string
		switch owner.Kind {
		case Kustomization, HelmRelease:
			keys = []string{"spec", "suspend"}
		case Application:
			keys = []string{"spec", "syncPolicy", "automated", "enabled"}
		default:
			return r, false
		}
		paused := owner.Kind != Application
		r.Commands = slices.Insert(r.Commands, 0, t.pauseCommand(owner, paused, keys))
		if owner.Parent == nil {
			r.Text += " Whether something would undo the pause was not checked."
			return r, true
		}
		pause := Change{Before: owner.Object, After: owner.Object.With(paused, keys...), Manager: keptManager}
		if owner.Object.Get(keys...) == paused {
			pause.Before = owner.Object.Without(keys...)
		}
		above, v := decide(pause, *owner.Parent)
		if v.Outcome == Unknown {
			r.Text += " It is not known whether the pause holds: " + v.Reason
		}
		if v.Outcome != Undone || above.rules == nil {
			return r, true
		}
		owner = above.owner
		r.Text = "To keep it for now, pause its owner, and first " + owner.String() + ", which would undo that. That holds back all of their objects."
	}
}

func (t *trial) pauseCommand(owner *Owner, paused bool, keys []string) string {
	patch := manifest.Object{}.With(paused, keys...)
	if owner.Object.Get(keys...) == paused {
		// A patch that changes nothing takes no field over. An apply shares it, which is enough to keep it.
		patch["apiVersion"], patch["kind"] = owner.Object.APIVersion(), string(owner.Kind)
		body, _ := json.Marshal(patch.With(owner.Name, "metadata", "name"))
		return ShellCommand("echo", string(body)) + " | " +
			t.kubectl(owner.Namespace, "apply", "--server-side", "--field-manager=keelson-pause", "-f", "-")
	}
	body, _ := json.Marshal(patch)
	return t.kubectl(owner.Namespace, "patch", resourceName(owner.Object.ID()), "--type=merge", "-p", string(body), "--field-manager="+keptManager)
}

// kubectl words a command for the object's cluster.
func (t *trial) kubectl(namespace string, args ...string) string {
	if namespace != "" {
		args = slices.Concat([]string{"-n", namespace}, args)
	}
	return ShellCommand(slices.Concat([]string{"kubectl"}, t.evidence.KubectlFlags, args)...)
}

// resourceName names an object as kubectl takes it.
func resourceName(id manifest.ID) string {
	return strings.TrimSuffix(strings.ToLower(id.Kind)+"."+id.Group, ".") + "/" + id.Name
}

// ShellCommand joins words into a command for a POSIX shell, in which each stays one word.
func ShellCommand(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789./-_=:") != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
