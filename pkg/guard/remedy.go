package guard

import (
	"encoding/json"
	"slices"
	"strings"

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
	// FieldManager is a field manager under which the same write stays.
	FieldManager string `json:"fieldManager,omitempty"`
	// Commands are for a POSIX shell, in order.
	Commands []string `json:"commands,omitempty"`
}

// keptManager is the field manager that Flux documents for edits that it should keep.
const keptManager = "flux-client-side-apply"

// maxPlaces bounds the source places in one verdict.
const maxPlaces = 10

func (t *trial) remedies(v Verdict) []Remedy {
	if v.Outcome == Stays {
		return nil
	}
	remedies := t.sourceRemedies()
	if t.owner.Kind == Kustomization && t.After != nil && t.Subresource == "" && t.Manager != keptManager && t.staysUnder(keptManager) {
		remedies = append(remedies, Remedy{Text: "Or repeat the write with --field-manager=" + keptManager + ", whose fields Flux keeps.", FieldManager: keptManager})
	}
	if v.Outcome == Undone && v.Level == WillRevert {
		if pause, ok := pauseRemedy(t.owner); ok {
			remedies = append(remedies, pause)
		}
	}
	return remedies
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
	if t.owner.Kind == HelmRelease && t.owner.Parent != nil {
		for _, parent := range t.owner.Parent.Owners {
			if parent.Source != nil && parent.Source.Object != nil && parent.Source.Locate != nil {
				at, _ := parent.Source.Locate(manifest.Keys("spec", "values"))
				return []Remedy{{Text: "Make the change in the HelmRelease's values or postRenderers, at " + at.String() + ".", Position: at}}
			}
		}
	}
	source := t.owner.Source
	if source == nil || source.Object == nil || source.Locate == nil {
		return []Remedy{{Text: t.sourceInWords()}}
	}
	if t.After == nil {
		at, _ := source.Locate(nil)
		return []Remedy{{Text: "Remove the object from " + at.String() + ".", Position: at}}
	}
	var remedies []Remedy
	for i, result := range t.fieldResults() {
		if result.Outcome == Stays || len(remedies) == maxPlaces {
			continue
		}
		p := t.fields[i].path[:t.fields[i].shown]
		r := Remedy{Field: p.String()}
		if source.asStringData(p) {
			p = path{keyStep("stringData"), p[1]}
		}
		r.Position, r.SetAt = source.Locate(p.at(source.Object))
		_, declared := p.in(source.Object)
		at := r.String()
		switch {
		case r.File == "":
			r = Remedy{Text: t.sourceInWords()}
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
func pauseRemedy(owner *Owner) (Remedy, bool) {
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
		r.Commands = slices.Insert(r.Commands, 0, pauseCommand(owner, paused, keys))
		if owner.Parent == nil {
			r.Text += " Whether something would undo the pause was not checked."
			return r, true
		}
		pause := Change{Before: owner.Object, After: owner.Object.With(paused, keys...), Manager: keptManager}
		if owner.Object.Get(keys...) == paused {
			pause.Before = owner.Object.Without(keys...)
		}
		t, v := decide(pause, *owner.Parent)
		if v.Outcome == Unknown {
			r.Text += " It is not known whether the pause holds: " + v.Reason
		}
		if v.Outcome != Undone || t.rules == nil {
			return r, true
		}
		owner = t.owner
		r.Text = "To keep it for now, pause its owner, and first " + owner.String() + ", which would undo that. That holds back all of their objects."
	}
}

func pauseCommand(owner *Owner, paused bool, keys []string) string {
	patch := manifest.Object{}.With(paused, keys...)
	if owner.Object.Get(keys...) == paused {
		// A patch that changes nothing takes no field over. An apply shares it, which is enough to keep it.
		patch["apiVersion"], patch["kind"] = owner.Object.APIVersion(), string(owner.Kind)
		body, _ := json.Marshal(patch.With(owner.Name, "metadata", "name"))
		return ShellCommand("echo", string(body)) + " | " +
			ShellCommand("kubectl", "-n", owner.Namespace, "apply", "--server-side", "--field-manager=keelson-pause", "-f", "-")
	}
	body, _ := json.Marshal(patch)
	return ShellCommand("kubectl", "-n", owner.Namespace, "patch", strings.ToLower(string(owner.Kind))+"."+owner.Object.ID().Group+"/"+owner.Name,
		"--type=merge", "-p", string(body), "--field-manager="+keptManager)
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
