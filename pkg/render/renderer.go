package render

import (
	"context"

	"github.com/keelson/keelson/internal/kustomize"
	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/source"
)

// Root is where Flux starts on one cluster.
type Root struct {
	Name string
	// Tree is the repository, and Base the folder of it that is the top of Source's artifact.
	Tree *source.Tree
	Base string
	// Mount is the folder of the artifact that Base stands for, if Tree is only a part of the source.
	Mount string
	// Source is the Flux source that stands for Tree.
	Source manifest.ID
	// Sync is the first Kustomization. If it turns up in its own output, that spec governs.
	Sync *Object
	// Implied says that Git does not hold Sync, so its spec is a guess.
	Implied bool
	// Given, if not nil, is what Sync applies, in place of the folder that it names.
	Given []*Object
	// Partial says that Given may lack objects, because what they are made from has errors.
	Partial bool
	// Lingering are Kustomizations that have left Git and are still in the cluster, where they go on.
	Lingering []*Object
	// Present holds what is in the cluster before Flux applies anything, such as Source itself.
	Present []*Object
	// Flux is the version that the cluster's own files name, if the render will not show it.
	Flux FluxVersion
	// Kubernetes is the minor that charts are rendered for.
	Kubernetes schema.Minor
	// Refs, if set, gives the files of a GitRepository that is this repository at some ref, or nil. own is Source's object, or nil.
	Refs func(repository, own *Object) *source.Tree

	// Running says that the cluster is up, so that a chart's lookup finds what the Kustomizations apply.
	Running bool
	// Earlier, if set, is the running cluster that this revision is applied to. Its releases are upgraded, and lookup finds its objects.
	Earlier *Cluster
	// NextUpgrade looks ahead: a chart that is edited without a new version counts as if it had one.
	NextUpgrade bool
	// Forced lists releases of Earlier that are upgraded although nothing changes.
	Forced []*Owner
}

// Options apply to every cluster that a renderer renders.
type Options struct {
	// Flux overrides the version that is found in each cluster.
	Flux FluxVersion
	// Variables supplies values that are kept outside Git, or are encrypted in it.
	Variables map[string]string
	// Expanders render the owners that are not Kustomizations.
	Expanders []Expander
	// Sources, if set, is asked for each source that is not the repository.
	Sources Sources
}

// Expander renders one kind of owner. It must be safe for concurrent use.
type Expander interface {
	// Expands reports whether objects of this identity are its to render.
	Expands(id manifest.ID) bool
	// Expand fills in the owner's objects, findings and state. It is called once
	// the Kustomizations are settled, and again if what it read through view changes.
	Expand(ctx context.Context, view *View, owner *Owner)
}

// Sources finds the files of sources other than the repository.
type Sources interface {
	// Artifact returns the artifact of a source, or nil and why it is not at hand. The
	// object is nil if Git lacks it. Equal artifacts should be one value, so that builds are shared.
	Artifact(id manifest.ID, object *Object) (*source.Artifact, source.Unavailable)
	// Remote is like Artifact for a URL in a kustomization, and also gives the path that it means.
	Remote(url string) (*source.Artifact, string, source.Unavailable)
}

// Renderer renders clusters, and does equal work once across all of them, also
// when they come from different trees. It is safe for concurrent use.
type Renderer struct {
	opts        Options
	builder     *kustomize.Builder[*template]
	packed      memo.Map[packKey, resolved]
	generated   memo.Map[manifest.Digest, resolved]
	definitions memo.Recent[manifest.Digest, *template]
	finished    memo.Recent[finishKey, *finished]
}

// rememberedObjects bounds the memory that substituted objects hold on to.
const rememberedObjects = 8192

// New returns a renderer.
func New(opts Options) *Renderer {
	go kustomize.Prepare()
	r := &Renderer{opts: opts}
	r.builder = kustomize.NewBuilder(r.template)
	r.finished.Limit, r.definitions.Limit = rememberedObjects, rememberedObjects
	return r
}

// template prepares a built object. Equal CRDs share one: each bootstrapped
// cluster has a build of its own, with the same megabytes of Flux's.
func (r *Renderer) template(built manifest.Object) *template {
	if !schema.IsCRD(built) {
		return newTemplate(built)
	}
	return r.definitions.Get(manifest.Sum(built), func() *template { return newTemplate(built) })
}
