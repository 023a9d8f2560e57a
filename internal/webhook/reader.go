package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/manifest"
)

const (
	// keptDecoded and keptReads bound how many objects are in memory as maps.
	keptDecoded, keptReads = 64, 32
	// readsLast is how long the answer to a direct read may be used again.
	readsLast = 5 * time.Second
)

// reader is an [evidence.Reader]. Owners come from watches. CRDs, release
// records and workloads are too large to hold, and are read when they are needed.
type reader struct {
	stores      map[schema.GroupKind]*store
	watcher     dynamic.Interface
	cluster     *evidence.Cluster
	helmSecrets bool

	decoded memo.Recent[*entry, manifest.Object]
	reads   memo.Recent[readKey, readResult]
}

type readKey struct {
	what   string
	period time.Time
}

type readResult struct {
	objects []manifest.Object
	err     error
}

func newReader(config *rest.Config, helmSecrets bool) (*reader, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	r := &reader{stores: map[schema.GroupKind]*store{}, helmSecrets: helmSecrets}
	r.decoded.Limit, r.reads.Limit = keptDecoded, keptReads
	for _, w := range watchedKinds() {
		r.stores[schema.GroupKind{Group: w.group, Kind: w.kind}] = newStore()
	}
	var err error
	if r.watcher, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	r.cluster, err = evidence.NewCluster(config)
	return r, err
}

// follow returns when ctx has ended.
func (r *reader) follow(ctx context.Context, log *slog.Logger) {
	var wg sync.WaitGroup
	for _, w := range watchedKinds() {
		wg.Go(func() { w.follow(ctx, r, r.stores[schema.GroupKind{Group: w.group, Kind: w.kind}], log) })
	}
	wg.Wait()
}

// Get implements [evidence.Reader].
func (r *reader) Get(ctx context.Context, ref manifest.Ref) (manifest.Object, error) {
	var objects []manifest.Object
	var err error
	switch id := ref.ID(); {
	case id.Name == "":
	case r.stores[schema.GroupKind{Group: id.Group, Kind: id.Kind}] != nil && (id.Kind != "ConfigMap" || id.Name == argoSettings):
		objects, err = r.List(ctx, evidence.Query{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
	case id.Is("", "Secret") && (!r.helmSecrets || !strings.HasPrefix(id.Name, "sh.helm.release.v1.")):
		err = errNoSecrets
	default:
		objects, err = r.read(ctx, fmt.Sprintf("%q", id), func(ctx context.Context) ([]manifest.Object, error) {
			object, err := r.cluster.Get(ctx, ref)
			return []manifest.Object{object}, err
		})
	}
	if len(objects) == 0 {
		return nil, err
	}
	return objects[0], err
}

var errNoSecrets = errors.New("the webhook runs without --read-helm-secrets")

// writtenResource is the context's key for the plural and group of the object under review.
type writtenResource struct{}

// List implements [evidence.Reader].
func (r *reader) List(ctx context.Context, q evidence.Query) ([]manifest.Object, error) {
	kind := schema.FromAPIVersionAndKind(q.APIVersion, q.Kind).GroupKind()
	switch {
	case r.stores[kind] != nil:
		return r.cached(r.stores[kind], q)
	case q.Kind == "CustomResourceDefinition":
		// They are listed to find one with an irregular plural, which the review has told us.
		name, _ := ctx.Value(writtenResource{}).(string)
		crd, err := r.Get(ctx, manifest.Ref{APIVersion: q.APIVersion, Kind: q.Kind, Name: name})
		if crd == nil {
			return nil, err
		}
		return []manifest.Object{crd}, nil
	case q.Kind == "Secret" && (!r.helmSecrets || q.Labels["owner"] != "helm"):
		return nil, errNoSecrets
	}
	searches := q.Holds != manifest.ID{}
	q.Holds = manifest.ID{} // the answer is the same for each object
	objects, err := r.read(ctx, fmt.Sprintf("%q", q), func(ctx context.Context) ([]manifest.Object, error) { return r.cluster.List(ctx, q) })
	if searches && apierrors.IsForbidden(err) {
		// Its role may be bound in a few namespaces on purpose, and must not warn of every write in the others.
		err = errors.New("the webhook may not read Secrets there")
	}
	return objects, err
}

func (r *reader) cached(from *store, q evidence.Query) ([]manifest.Object, error) {
	entries, err := from.candidates(q)
	var objects []manifest.Object
	for _, e := range entries {
		object := r.decoded.Get(e, e.object)
		if q.Matches(object) {
			objects = append(objects, object)
		}
	}
	return objects, err
}

// read shares one request among the reviews of a few seconds, so it outlives the first of them.
func (r *reader) read(ctx context.Context, what string, request func(context.Context) ([]manifest.Object, error)) ([]manifest.Object, error) {
	got := r.reads.Get(readKey{what, time.Now().Truncate(readsLast)}, func() (got readResult) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reviewTimeout)
		defer cancel()
		got.objects, got.err = request(ctx)
		return got
	})
	return got.objects, got.err
}
