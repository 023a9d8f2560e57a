package render

import (
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// State says how much of an owner's output is known.
type State int

const (
	// Whole means that Objects is all that the owner applies.
	Whole State = iota
	// Incomplete means that it applies objects, or all of them, that could not be rendered here.
	Incomplete
	// Failed means that its controller would refuse it and apply nothing.
	Failed
)

// Owner is an object that makes a controller apply others, with those others.
type Owner struct {
	// Object declares the owner.
	*Object
	// Implied says that Git does not hold the owner, so its spec is a guess.
	Implied bool
	// Home is the cluster that the owner is in, and Target the one that it applies
	// to. Each is "" for the cluster being rendered, or names the kubeconfig of another.
	Home, Target string
	State        State
	// LacksOnlyRemote says that an Incomplete owner has all its objects but those of remote resources.
	LacksOnlyRemote bool
	Objects         []*Object
	Findings        []finding.Finding
	// Inputs holds the other objects that its controller reads, such as its source.
	Inputs []*Content
	// Built covers the files of an Incomplete Kustomization, whose patches may be aimed at what is lacking.
	Built manifest.Digest
	// Remotes holds the URLs in a Kustomization's files that were at hand, and so are part of its build.
	Remotes []string
	// Bases has the place of each URL that a Kustomization's files list under resources or components.
	Bases map[string]manifest.Position
	// Release is set for a HelmRelease whose chart is at hand.
	Release *Release
	// Flows, if set, follows the values that it reads. That may render it again, so call it only to report something.
	Flows func() []Flow

	added []*Object
	lacks []*lack
}

// ID identifies the owner.
func (o *Owner) ID() manifest.ID { return o.Ref.ID() }

// Parent is the owner that applies this one, or nil for a root.
func (o *Owner) Parent() *Owner { return o.Owner }

// Spec returns the owner's spec.
func (o *Owner) Spec() manifest.Object { return o.Data.Map("spec") }

// IsKustomization reports whether the owner is a Flux Kustomization.
func (o *Owner) IsKustomization() bool { return isKustomization(o.ID()) }

func isKustomization(id manifest.ID) bool { return id.Is(KustomizeGroup, "Kustomization") }

// Add adds an object to the owner's output.
func (o *Owner) Add(content *Content, locate func(manifest.Path) Site) *Object {
	object := &Object{Content: content, Owner: o, Locate: locate}
	o.Objects, o.added = append(o.Objects, object), append(o.added, object)
	return object
}

// Added returns all objects that were added. Its findings may concern those that it does not apply after all.
func (o *Owner) Added() []*Object { return o.added }

// Report adds a finding that does not change what the owner applies.
func (o *Owner) Report(f finding.Finding) { o.Findings = append(o.Findings, f) }

// Fail adds a finding for which the controller would refuse the owner.
func (o *Owner) Fail(f finding.Finding) {
	o.Report(f)
	o.State = Failed
}

// Skip adds a finding that says why some or all of the owner's output is not rendered.
func (o *Owner) Skip(f finding.Finding) {
	o.Report(f)
	o.State = max(o.State, Incomplete)
}
