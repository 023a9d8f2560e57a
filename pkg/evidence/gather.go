package evidence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/validate"
)

// Sources says what an owner's source declares for an object. It returns nil
// if it does not know that owner's source, and an error if it should but cannot.
type Sources func(ctx context.Context, owner guard.Owner, id manifest.ID) (*guard.Source, error)

// Gatherer gathers evidence. It is safe for concurrent use, and is best kept,
// because it caches compiled CRDs and decoded release records. Only Reader is required.
type Gatherer struct {
	Reader  Reader
	Sources Sources
	// Search says that lists cost little, as with files or an index. The inventories
	// are then searched for an owner's own owner too, and not only for the object's.
	Search bool
	// DataKinds and KubectlFlags are passed on to the [guard.Evidence].
	DataKinds, KubectlFlags []string
	// Now defaults to the clock.
	Now time.Time

	once      sync.Once
	validator *validate.Validator
	records   memo.Recent[string, decoded]
}

// maxDepth bounds the chains of controllers and of owners, which may be circular.
const maxDepth = 6

// Gather returns the evidence about a change. What cannot be read becomes a gap in it, not an error.
func (g *Gatherer) Gather(ctx context.Context, change guard.Change) guard.Evidence {
	r := g.newRun(ctx)
	e := r.evidence(change.Object(), change.Before == nil, 0)
	if len(e.Owners) == 0 && e.Gap == nil {
		e.Owners = r.adopters(change.Before, change.After)
	}
	for i := range e.Owners {
		r.readController(change, &e.Owners[i])
		r.checkReapply(change, &e.Owners[i])
	}
	r.readRelated(change, &e)
	e.DataKinds, e.KubectlFlags = g.DataKinds, g.KubectlFlags
	return e
}

// run is one gathering. It reads each object once.
type run struct {
	*Gatherer
	ctx   context.Context
	now   time.Time
	reads memo.Map[manifest.ID, read]
}

type read struct {
	object manifest.Object
	err    error
}

func (g *Gatherer) newRun(ctx context.Context) *run {
	g.once.Do(g.prepare)
	r := &run{Gatherer: g, ctx: ctx, now: g.Now}
	if r.now.IsZero() {
		r.now = time.Now()
	}
	return r
}

func (r *run) get(ref manifest.Ref) (manifest.Object, error) {
	got := r.reads.Get(ref.ID(), func() (got read) {
		got.object, got.err = r.Reader.Get(r.ctx, ref)
		return got
	})
	return got.object, got.err
}

// candidate is an owner that an object names.
type candidate struct {
	guard.Owner
	gone bool
	// holds is kept because finding it out means a pass over the owner's inventory.
	holds bool
}

func (c candidate) unreadable() bool {
	return !c.gone && slices.ContainsFunc(c.Gaps, func(g guard.Gap) bool { return g.Need == guard.NeedOwner })
}

// appliesUnlisted reports whether a Flux owner that keeps no inventory has applied an object.
func (c candidate) appliesUnlisted(object manifest.Object) bool {
	return (c.Kind == guard.Kustomization || c.Kind == guard.HelmRelease) && c.Object.Map("status", "inventory") == nil && c.Kind.Applied(object)
}

// evidence finds an object's owners. depth is 0 for the written object, and counts up through the owners' owners.
func (r *run) evidence(object manifest.Object, created bool, depth int) guard.Evidence {
	e := guard.Evidence{Now: r.now}
	id := object.ID()
	holds := func(c candidate) bool { return c.holds }
	controller, controlled := guard.Controller(object)
	candidates := r.named(object, depth == 0 && !controlled && (created || r.Search))
	if !slices.ContainsFunc(candidates, holds) {
		var found []candidate
		found, e.Gap = r.search(object, candidates, r.scope(object, created, depth))
		candidates = append(candidates, found...)
		if e.Gap == nil && !controlled {
			e.Gap = unmodelled(object)
		}
	}
	held := slices.ContainsFunc(candidates, holds)
	for _, c := range candidates {
		// Controllers copy their parents' labels and annotations, and owners leave theirs behind.
		if c.holds || c.unreadable() || !held && !controlled && (e.Gap == nil || c.gone || c.appliesUnlisted(object)) {
			e.Owners = append(e.Owners, c.Owner)
		}
	}
	switch {
	case len(e.Owners) > 0:
		e.Gap = nil
	case controlled && depth == 0:
		e.Owners = r.inherited(controller)
	case depth == 0 && e.Gap == nil:
		e.Gap = cmp.Or(r.unclaimed(id), r.unsearched(object, created))
	}
	for i, owner := range e.Owners {
		r.readConversion(object, &e.Owners[i])
		if owner.Object != nil && owner.Object.ID() != id && owner.Through == (manifest.Ref{}) && depth < maxDepth {
			e.Owners[i].Parent = new(r.evidence(owner.Object, false, depth+1))
		}
	}
	return e
}

// unclaimed is the gap of an object that has no owner although the given source declares it.
func (r *run) unclaimed(id manifest.ID) *guard.Gap {
	if r.Sources == nil {
		return nil
	}
	if source, _ := r.Sources(r.ctx, guard.Owner{}, id); source == nil || source.Object == nil {
		return nil
	}
	return &guard.Gap{Need: guard.NeedSource, Reason: "The source declares this object, but no owner that applies it was found."}
}

// inherited returns the owner of the nearest workload above an object, as far as that can be read.
func (r *run) inherited(controller manifest.Ref) []guard.Owner {
	for range maxDepth {
		workload, _ := r.get(controller)
		for _, c := range r.named(workload, false) {
			if c.holds {
				c.Through = workload.Ref()
				return []guard.Owner{c.Owner}
			}
		}
		var ok bool
		if controller, ok = guard.Controller(workload); !ok {
			break
		}
	}
	return nil
}

// owner reads an owner and all that its rules depend on.
func (r *run) owner(ref guard.OwnerRef, object manifest.Object) candidate {
	c := candidate{Owner: guard.Owner{OwnerRef: ref}}
	var err error
	switch {
	case ref.Kind == guard.Release:
		return r.release(c, object.ID())
	case ref.Kind == guard.Application && ref.Namespace == "":
		c.Object, err = r.applicationNamed(ref.Name, object.ID())
		c.Namespace = c.Object.Namespace()
	default:
		c.Object, err = r.get(manifest.Ref{APIVersion: ref.Kind.APIVersion(), Kind: string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name})
	}
	switch {
	case err != nil:
		c.Gaps = []guard.Gap{gap(guard.NeedOwner, "The owner, "+ref.String()+",", err)}
		return c
	case c.Object == nil:
		c.gone = true
		c.Gaps = []guard.Gap{{Need: guard.NeedOwner, Reason: "The object names " + ref.String() +
			" as its owner, which was not found. It may be gone, about to come back, or in another cluster."}}
		return c
	case ref.Kind == guard.Application:
		r.readArgo(&c.Owner)
	case ref.Kind == guard.ApplicationSet:
		r.readPolicy(&c.Owner)
	default:
		r.readFlux(&c.Owner, object.ID())
	}
	r.readSource(&c.Owner, object.ID())
	c.holds = ref.Kind == guard.ApplicationSet || c.Holds(object.ID())
	return c
}

// readSource prefers the caller's source to a release record, but for how the release is applied.
func (r *run) readSource(owner *guard.Owner, id manifest.ID) {
	if r.Sources == nil {
		return
	}
	source, err := r.Sources(r.ctx, *owner, id)
	switch {
	case err != nil:
		owner.Gaps = append(owner.Gaps, guard.Gap{Need: guard.NeedSource, Reason: fmt.Sprintf("The source could not be used: %v.", err)})
	case source == nil:
	case owner.Source == nil:
		owner.Source = source
	case source.Object != nil:
		merged := *source
		merged.ApplyMethod = owner.Source.ApplyMethod
		owner.Source = &merged
	}
}

func (r *run) readFlux(owner *guard.Owner, id manifest.ID) {
	spec := owner.Object.Map("spec")
	in := func(ref manifest.Object) string {
		if namespace := ref.Text("namespace"); namespace != "" {
			return namespace
		}
		return owner.Namespace
	}
	// These only tell sooner what the owner's own status will, so a failure to read them is no gap.
	var wg sync.WaitGroup
	defer wg.Wait()
	dependsOn := spec.Maps("dependsOn")
	owner.Dependencies = make([]manifest.Object, len(dependsOn))
	for i, ref := range dependsOn {
		wg.Go(func() {
			owner.Dependencies[i], _ = r.get(manifest.Ref{APIVersion: owner.Kind.APIVersion(), Kind: string(owner.Kind), Namespace: in(ref), Name: ref.Text("name")})
		})
	}
	if owner.Kind == guard.HelmRelease {
		r.readHistory(owner, id)
	} else if ref := spec.Map("sourceRef"); ref != nil {
		owner.Artifact, _ = r.get(manifest.Ref{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: ref.Text("kind"), Namespace: in(ref), Name: ref.Text("name")})
	}
}

// readController reads the version and the --override-manager flags of a Flux controller in its
// usual place. Few users may read it, and they seldom matter, so a failure is no gap.
func (r *run) readController(change guard.Change, owner *guard.Owner) {
	name := map[guard.Kind]string{guard.Kustomization: "kustomize-controller", guard.HelmRelease: "helm-controller"}[owner.Kind]
	if name == "" || owner.Object == nil || change.After == nil || owner.Through != (manifest.Ref{}) {
		return
	}
	controller, _ := r.get(manifest.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "flux-system", Name: name})
	for _, container := range controller.Maps("spec", "template", "spec", "containers") {
		image, _, _ := strings.Cut(container.Text("image"), "@")
		if _, tag, ok := strings.Cut(image, name+":"); ok {
			owner.ControllerVersion = tag
		}
		args := container.Texts("args")
		for i, arg := range args {
			if manager, ok := strings.CutPrefix(arg, "--override-manager="); ok {
				owner.Overridden = append(owner.Overridden, manager)
			} else if arg == "--override-manager" && i+1 < len(args) {
				owner.Overridden = append(owner.Overridden, args[i+1])
			}
		}
	}
}

// gap words a failure to read something.
func gap(need guard.Need, what string, err error) guard.Gap {
	why := advice.Explain(err, advice.Options{})
	if why.Grant != (advice.Grant{}) {
		return guard.Gap{Need: need, Reason: what + " may not be read.", Grant: why.Grant}
	}
	return guard.Gap{Need: need, Reason: what + " could not be read: " + why.Summary}
}
