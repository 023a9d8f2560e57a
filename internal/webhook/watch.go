package webhook

import (
	"context"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

const (
	// pageSize bounds how many objects are in memory as maps while a kind is listed.
	pageSize = 100
	// retryEvery is how soon a kind that is not installed, or not readable, is tried again.
	retryEvery = 10 * time.Second
	// argoSettings is the one ConfigMap that is watched.
	argoSettings = "argocd-cm"
)

// watched is a kind that verdicts depend on. The shipped ClusterRole lists the same.
type watched struct {
	group, kind, resource string
	// versions are tried in order, for older releases of Flux.
	versions []string
	// name, if set, is the only one that is read.
	name string
}

func watchedKinds() []watched {
	const source, argo = "source.toolkit.fluxcd.io", "argoproj.io"
	flux, alpha := []string{"v1", "v1beta2"}, []string{"v1alpha1"}
	return []watched{
		{"kustomize.toolkit.fluxcd.io", "Kustomization", "kustomizations", flux, ""},
		{"helm.toolkit.fluxcd.io", "HelmRelease", "helmreleases", []string{"v2", "v2beta2"}, ""},
		{source, "GitRepository", "gitrepositories", flux, ""},
		{source, "OCIRepository", "ocirepositories", flux, ""},
		{source, "Bucket", "buckets", flux, ""},
		{source, "ExternalArtifact", "externalartifacts", []string{"v1"}, ""},
		{argo, "Application", "applications", alpha, ""},
		{argo, "ApplicationSet", "applicationsets", alpha, ""},
		{argo, "AppProject", "appprojects", alpha, ""},
		{"", "ConfigMap", "configmaps", []string{"v1"}, argoSettings},
	}
}

// follow keeps a store up to date until ctx ends. A kind that is not installed
// has no objects; one that cannot be read gives its error to whoever asks.
func (w watched) follow(ctx context.Context, r *reader, into *store, log *slog.Logger) {
	var reported string
	wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
		var err error
		for _, version := range w.versions {
			from := &feed{r.watcher.Resource(schema.GroupVersionResource{Group: w.group, Version: version, Resource: w.resource}), w.name, into}
			source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: from.list, WatchFuncWithContext: from.watch}, from)
			reflector := cache.NewReflectorWithOptions(source, nil, into, cache.ReflectorOptions{Name: w.resource, TypeDescription: w.kind})
			// It returns no error when the watch has expired, and the kind must be listed anew.
			for err = nil; err == nil && ctx.Err() == nil; {
				if err = reflector.ListAndWatchWithContext(ctx); err == nil {
					pause(ctx, time.Second)
				}
			}
			if !apierrors.IsNotFound(err) {
				break
			}
		}
		switch {
		case ctx.Err() != nil:
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && w.group != "" && r.cluster.Lacks(ctx, w.group+"/"+w.versions[0], w.kind):
			_ = into.Replace(nil, "") // it cannot fail
		default:
			into.setError(err)
			if err.Error() != reported {
				reported = err.Error()
				log.Warn("cannot watch a kind; verdicts that need it are unknown", "kind", w.kind, "error", err)
			}
		}
	}, retryEvery, 0.2, true)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// feed lists and watches one resource, and hands on its objects as entries.
type feed struct {
	resource dynamic.ResourceInterface
	name     string
	store    *store
}

// IsWatchListSemanticsUnSupported keeps the reflector to lists, which all servers have.
func (*feed) IsWatchListSemanticsUnSupported() bool { return true }

func (f *feed) selected(options metav1.ListOptions) metav1.ListOptions {
	if f.name != "" {
		options.FieldSelector = "metadata.name=" + f.name
	}
	return options
}

func (f *feed) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// Given a resource version, the server may ignore the limit.
	options.ResourceVersion, options.Limit = "", pageSize
	page, err := f.resource.List(ctx, f.selected(options))
	if err != nil {
		return nil, err
	}
	list := &internalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()}}
	for _, item := range page.Items {
		list.Items = append(list.Items, f.store.compact(item.Object))
	}
	return list, nil
}

func (f *feed) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := f.resource.Watch(ctx, f.selected(options))
	// The reflector retries some failures by itself, and meanwhile the store goes stale.
	f.store.setError(err)
	if err != nil {
		return nil, err
	}
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		if object, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Error {
			event.Object = f.store.compact(object.Object)
		}
		return event, true
	}), nil
}
