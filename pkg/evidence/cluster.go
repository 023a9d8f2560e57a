package evidence

import (
	"context"
	"fmt"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
)

// defaultTimeout bounds each request, unless the config has a timeout of its own.
const defaultTimeout = 15 * time.Second

// Cluster is a [Reader] of a live API server, with the permissions of its config.
type Cluster struct {
	// ListsLast, if set, is how long the answer to a list may be used again. That
	// keeps a command with many writes from listing all owners for each.
	ListsLast time.Duration

	client *rest.RESTClient
	lists  memo.Recent[listKey, listed]
}

type listKey struct {
	query  string
	period time.Time
}

type listed struct {
	objects []manifest.Object
	err     error
}

// keptLists has room for the lists that one verdict needs.
const keptLists = 16

// NewCluster makes a reader. It sends no request.
func NewCluster(config *rest.Config) (*Cluster, error) {
	config = dynamic.ConfigFor(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	config.ContentType, config.AcceptContentTypes = "application/json", "application/json"
	if config.Timeout == 0 {
		config.Timeout = defaultTimeout
	}
	client, err := rest.UnversionedRESTClientFor(config)
	return &Cluster{client: client, lists: memo.Recent[listKey, listed]{Limit: keptLists}}, err
}

// Resource is where the API serves one object or, without a name, a collection.
type Resource struct {
	APIVersion, Plural, Namespace, Name string
}

func apiPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

func (r Resource) address(request *rest.Request) *rest.Request {
	request = request.AbsPath(apiPath(r.APIVersion)).NamespaceIfScoped(r.Namespace, r.Namespace != "").Resource(r.Plural)
	if r.Name != "" {
		request = request.Name(r.Name)
	}
	return request
}

func send(ctx context.Context, request *rest.Request) (manifest.Object, error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw() // its error is the one above
	var object map[string]any
	err := json.Unmarshal(body, &object)
	return object, err
}

// Read returns the object at a resource. Unlike [Cluster.Get], it reports one that is missing as an error.
func (c *Cluster) Read(ctx context.Context, at Resource) (manifest.Object, error) {
	return send(ctx, at.address(c.client.Get()))
}

// Select returns the objects of a collection that the selectors pick.
func (c *Cluster) Select(ctx context.Context, at Resource, labelSelector, fieldSelector string) ([]manifest.Object, error) {
	list, err := send(ctx, at.address(c.client.Get()).Param("labelSelector", labelSelector).Param("fieldSelector", fieldSelector))
	items := list.Maps("items")
	for i, item := range items {
		// The items of a built-in list do not name their kind.
		items[i] = item.With(list.APIVersion(), "apiVersion").With(strings.TrimSuffix(list.Kind(), "List"), "kind")
	}
	return items, err
}

// dryRun asks the server what it would store if before were patched into after. It writes nothing.
func (c *Cluster) dryRun(ctx context.Context, at Resource, before, after manifest.Object, manager, subresource string) (manifest.Object, error) {
	// The patch keeps the resourceVersion, so that the answer differs from before by this write alone.
	from, _ := json.Marshal(before.Without("metadata", "resourceVersion"))
	to, _ := json.Marshal(after)
	patch, err := jsonpatch.CreateMergePatch(from, to)
	if err != nil {
		return nil, err
	}
	request := at.address(c.client.Patch(types.MergePatchType)).Body(patch).
		Param("dryRun", "All").Param("fieldManager", manager).Param("fieldValidation", "Strict")
	if subresource != "" {
		request = request.SubResource(subresource)
	}
	return send(ctx, request)
}

// Get implements [Reader].
func (c *Cluster) Get(ctx context.Context, ref manifest.Ref) (object manifest.Object, err error) {
	if ref.Name == "" {
		return nil, nil
	}
	err = c.locate(ctx, ref, func(at Resource) (err error) {
		object, err = c.Read(ctx, at)
		return err
	})
	return object, err
}

// List implements [Reader].
func (c *Cluster) List(ctx context.Context, query Query) ([]manifest.Object, error) {
	if c.ListsLast == 0 {
		return c.list(ctx, query)
	}
	query.Holds, query.Reads = manifest.ID{}, manifest.ID{}
	got := c.lists.Get(listKey{fmt.Sprintf("%q", query), time.Now().Truncate(c.ListsLast)}, func() (got listed) {
		got.objects, got.err = c.list(ctx, query)
		return got
	})
	return got.objects, got.err
}

func (c *Cluster) list(ctx context.Context, query Query) (objects []manifest.Object, err error) {
	var byName string
	if query.Name != "" {
		byName = "metadata.name=" + query.Name
	}
	err = c.locate(ctx, manifest.Ref{APIVersion: query.APIVersion, Kind: query.Kind, Namespace: query.Namespace}, func(at Resource) (err error) {
		objects, err = c.Select(ctx, at, labels.Set(query.Labels).String(), byName)
		return err
	})
	if apierrors.IsForbidden(err) && c.Lacks(ctx, query.APIVersion, query.Kind) {
		return nil, nil
	}
	return objects, err
}

// Lacks reports whether the server is known not to serve a kind. It checks permissions first, so a refusal does not tell.
func (c *Cluster) Lacks(ctx context.Context, apiVersion, kind string) bool {
	served, err := c.discover(ctx, manifest.Ref{APIVersion: apiVersion, Kind: kind})
	return apierrors.IsNotFound(err) || err == nil && served.Plural == ""
}

// locate calls read with the usual resource of a kind. Only if that is not
// served does it ask discovery, and then about one group.
func (c *Cluster) locate(ctx context.Context, ref manifest.Ref, read func(Resource) error) error {
	guess := Resource{APIVersion: ref.APIVersion, Plural: guessResource(ref.Kind), Namespace: ref.Namespace, Name: ref.Name}
	err := read(guess)
	if apierrors.IsNotFound(err) && !strings.Contains(err.Error(), fmt.Sprintf("%q not found", ref.Name)) {
		var served Resource
		if served, err = c.discover(ctx, ref); err == nil && served.Plural != "" && served != guess {
			err = read(served)
		}
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (c *Cluster) discover(ctx context.Context, ref manifest.Ref) (Resource, error) {
	versions := []string{ref.APIVersion}
	if group := ref.ID().Group; group != "" {
		served, err := send(ctx, c.client.Get().AbsPath("/apis", group))
		if err != nil {
			return Resource{}, err
		}
		versions = nil
		for _, version := range served.Maps("versions") {
			versions = append(versions, version.Text("groupVersion"))
		}
	}
	for _, version := range versions {
		list, err := send(ctx, c.client.Get().AbsPath(apiPath(version)))
		if err != nil {
			return Resource{}, err
		}
		for _, resource := range list.Maps("resources") {
			if resource.Text("kind") == ref.Kind && !strings.Contains(resource.Text("name"), "/") {
				at := Resource{APIVersion: version, Plural: resource.Text("name"), Name: ref.Name}
				if resource.Bool("namespaced") {
					at.Namespace = ref.Namespace
				}
				return at, nil
			}
		}
	}
	return Resource{}, nil
}
