package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/source"
)

// Repository renders a Git repository at the revisions that owners apply. It is safe for concurrent use.
type Repository struct {
	git       *source.Git
	options   fleet.Options
	reader    Reader
	revisions memo.Recent[string, *revision]
	// failures is part of a revision's key, so that one is tried again after a git fetch.
	failures atomic.Int64
}

// OpenRepository opens the checkout in dir for the cluster that reader reads.
// Unless options select one, that is the cluster whose Kustomizations match the live ones.
func OpenRepository(ctx context.Context, dir string, options fleet.Options, reader Reader) (*Repository, error) {
	git, err := source.OpenGit(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &Repository{git: git, options: options, reader: reader, revisions: memo.Recent[string, *revision]{Limit: keptRevisions}}, nil
}

// Close ends the process that reads the repository.
func (r *Repository) Close() error { return r.git.Close() }

// keptRevisions bounds the renders that a long-lived repository holds.
const keptRevisions = 4

// revision is one commit, with those of its clusters that may be the live one.
type revision struct {
	tree     *source.Tree
	clusters []*fleet.Rendered
	err      error
}

// Source is a [Sources] for Kustomizations, and for Applications of plain or kustomize folders.
func (r *Repository) Source(ctx context.Context, owner guard.Owner, id manifest.ID) (*guard.Source, error) {
	if owner.Kind == "" {
		return r.checkedOut(ctx, id)
	}
	sync, commit, err := appliedBy(owner)
	if sync == nil {
		return nil, err
	}
	rev := r.revision(ctx, commit)
	if rev.err != nil {
		return nil, rev.err
	}
	rendered, err := r.rendered(ctx, rev, sync)
	if err != nil {
		return nil, err
	}
	found := &guard.Source{Name: "the source at " + commit[:min(len(commit), 7)]}
	object := objectOf(rendered, id)
	if object == nil {
		if i := slices.IndexFunc(rendered.Findings, func(f finding.Finding) bool { return f.Severity == finding.Error }); i >= 0 {
			return nil, fmt.Errorf("it does not render: %s at %s", rendered.Findings[i].Code, rendered.Findings[i].Position)
		}
		if rendered.State != render.Whole {
			return nil, errors.New("the part of it that can be rendered here does not have this object")
		}
		return found, nil
	}
	found.Object = object.Data
	if owner.Kind == guard.Application {
		found.Object = found.Object.Without("metadata", "labels", render.NameLabel).Without("metadata", "labels", render.NamespaceLabel)
	}
	if len(object.Unknown) > 0 {
		ref := object.Ref
		ref.Namespace = id.Namespace
		live, _ := r.reader.Get(ctx, ref) // without it, the fields are still declared
		found.Object = withLiveValues(found.Object, live, object.Unknown)
	}
	found.Locate = func(path manifest.Path) (at, setAt manifest.Position) {
		site := object.Locate(path)
		if namesData(rendered, site.SetAt) {
			site.SetAt = manifest.Position{}
		}
		if namesData(rendered, site.Position) {
			return at, setAt
		}
		return site.Position, site.SetAt
	}
	return found, nil
}

// namesData reports whether a place also gives the name or the namespace of an object
// that may hold data. To change it there would have that object pruned.
func namesData(owner *render.Owner, place manifest.Position) bool {
	return place.File != "" && slices.ContainsFunc(owner.Objects, func(object *render.Object) bool {
		return guard.MayHoldData(object.Ref.ID(), nil) && slices.ContainsFunc([]string{"name", "namespace"}, func(key string) bool {
			site := object.Locate(manifest.Keys("metadata", key))
			return object.Data.Get("metadata", key) != nil && (site.Position == place || site.SetAt == place)
		})
	})
}

// checkedOut looks for an object that has no owner in what any owner applies at HEAD.
func (r *Repository) checkedOut(ctx context.Context, id manifest.ID) (*guard.Source, error) {
	commit, err := r.git.Commit(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	rev := r.revision(ctx, commit)
	for _, cluster := range rev.clusters {
		for _, owner := range cluster.Owners {
			if object := objectOf(owner, id); object != nil && owner.Target == "" {
				return &guard.Source{Name: "the source", Object: object.Data}, nil
			}
		}
	}
	return nil, rev.err
}

func (r *Repository) revision(ctx context.Context, commit string) *revision {
	rev := r.revisions.Get(fmt.Sprint(commit, "#", r.failures.Load()), func() *revision { return r.open(ctx, commit) })
	if rev.err != nil {
		r.failures.Add(1)
	}
	return rev
}

// appliedBy returns a Kustomization that builds what an owner does, and the commit that it applies next.
func appliedBy(owner guard.Owner) (sync manifest.Object, commit string, err error) {
	status := owner.Object.Map("status")
	switch owner.Kind {
	case guard.Kustomization:
		// A revision reads main@sha1:abc; that of an OCI artifact names no commit, but its origin may.
		next, origin := owner.NextRevision(), owner.Artifact.Text("status", "artifact", "metadata", "org.opencontainers.image.revision")
		if next == status.Text("lastAppliedRevision") {
			origin = cmp.Or(status.Text("lastAppliedOriginRevision"), origin)
		}
		next = cmp.Or(origin, next)
		sync, commit = owner.Object, next[strings.LastIndexAny(next, ":/")+1:]
	case guard.Application:
		from := owner.Object.Map("spec", "source")
		if from.Text("path") == "" || status.Text("sourceType") != "Directory" && status.Text("sourceType") != "Kustomize" ||
			from.Map("kustomize") != nil || len(from.Map("directory").Without("recurse")) > 0 {
			return nil, "", errors.New("only an Application of one plain or kustomize folder, without overrides, can be rendered")
		}
		commit = status.Text("sync", "revision")
		sync = manifest.Object{
			"apiVersion": guard.Kustomization.APIVersion(), "kind": string(guard.Kustomization),
			"metadata": map[string]any{"name": owner.Name, "namespace": owner.Namespace},
			"spec":     map[string]any{"path": from.Text("path"), "sourceRef": map[string]any{"kind": "GitRepository", "name": owner.Name}},
		}
	default:
		return nil, "", nil
	}
	if commit == "" {
		return nil, "", fmt.Errorf("%s has applied no revision yet", owner.OwnerRef)
	}
	return sync, commit, nil
}

func (r *Repository) open(ctx context.Context, commit string) *revision {
	tree, err := r.git.Tree(ctx, commit)
	if err != nil {
		return &revision{err: err}
	}
	rev := &revision{tree: tree}
	clusters, err := fleet.Open(tree, r.options)
	if errors.Is(err, fleet.ErrNoClusters) {
		return rev
	} else if err != nil {
		return &revision{err: err}
	}
	// The path of the first Kustomization usually tells the cluster, which saves rendering the others.
	likely := slices.DeleteFunc(slices.Clone(clusters.Clusters), func(c fleet.Cluster) bool {
		root := c.Start().Sync
		if root == nil {
			return true
		}
		live, _ := r.reader.Get(ctx, root.Ref)
		return live == nil || source.Resolve(live.Text("spec", "path")) != source.Resolve(root.Data.Text("spec", "path"))
	})
	if len(likely) > 0 {
		clusters.Clusters = likely
	}
	rev.err = clusters.Each(ctx, func(rendered *fleet.Rendered) func() error {
		return func() error {
			rev.clusters = append(rev.clusters, rendered)
			return nil
		}
	})
	return rev
}

// rendered returns the output of a live Kustomization. It takes the one that the
// repository declares, which knows where each variable is set, if that builds the same.
func (r *Repository) rendered(ctx context.Context, rev *revision, live manifest.Object) (*render.Owner, error) {
	var matches []*render.Owner
	var names []string
	for _, cluster := range rev.clusters {
		for _, owner := range cluster.Owners {
			if owner.ID() == live.ID() && owner.Target == "" && buildsLike(owner.Spec(), live.Map("spec")) && (owner.State == render.Whole || len(owner.Objects) > 0) {
				matches, names = append(matches, owner), append(names, cluster.Name)
			}
		}
	}
	if slices.ContainsFunc(matches, func(other *render.Owner) bool {
		return !slices.EqualFunc(other.Objects, matches[0].Objects, func(a, b *render.Object) bool { return a.Digest == b.Digest })
	}) {
		return nil, fmt.Errorf("the cluster could be any of %s; choose with --cluster", strings.Join(names, ", "))
	}
	if len(matches) > 0 {
		return matches[0], nil
	}
	root := fleet.ImpliedRoot(render.SourceID(live.Map("spec", "sourceRef"), live.Namespace()), live.Text("spec", "path"), manifest.Position{})
	root.Tree, root.Implied = rev.tree, false
	root.Sync.Content = render.NewContent(live.Without("status").Without("metadata", "managedFields"))
	cluster, err := render.New(r.options.Render).Render(ctx, root)
	if err != nil {
		return nil, err
	}
	return cluster.Owners[0], nil
}

// buildsLike reports whether a declared Kustomization builds what a live one does.
func buildsLike(declared, live manifest.Object) bool {
	return source.Resolve(declared.Text("path")) == source.Resolve(live.Text("path")) &&
		!slices.ContainsFunc([]string{"postBuild", "patches", "images", "components", "targetNamespace", "namePrefix", "nameSuffix"}, func(key string) bool {
			return !equalButForDefaults(declared[key], live[key])
		})
}

// equalButForDefaults compares values of which the server may have filled in the second with false.
func equalButForDefaults(declared, live any) bool {
	switch live := live.(type) {
	case map[string]any:
		fields, _ := declared.(map[string]any)
		for key, value := range live {
			if !equalButForDefaults(fields[key], value) {
				return false
			}
		}
		return len(fields) <= len(live)
	case []any:
		items, _ := declared.([]any)
		return slices.EqualFunc(items, live, equalButForDefaults)
	}
	return reflect.DeepEqual(declared, live) || declared == nil && live == false
}

func objectOf(owner *render.Owner, id manifest.ID) (found *render.Object) {
	for _, object := range owner.Objects {
		if same, exact := sameObject(object.Ref.ID(), id); exact || same && found == nil {
			found = object
		}
	}
	return found
}

// withLiveValues fills in the fields that Git cannot tell, such as encrypted ones.
func withLiveValues(object, live manifest.Object, unknown []manifest.Path) manifest.Object {
	for _, path := range unknown {
		value, ok := path.In(live)
		pattern, err := manifest.ParsePattern(path.String())
		if !ok || err != nil {
			continue
		}
		if filled, err := pattern.Set(object, func(manifest.Path, any) any { return value }); err == nil {
			object = filled
		}
	}
	return object
}
