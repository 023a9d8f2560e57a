// Package live shows the objects of one cluster, judges writes to them, and
// makes those that are acknowledged. Nothing that it returns holds a value of a
// Secret. It builds on packages evidence and guard.
package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/manifest"
)

// Cluster is a live cluster, with the permissions of a config. It is safe for concurrent use.
type Cluster struct {
	// Gatherer gathers the evidence for verdicts. Set its Sources before the first use.
	Gatherer *evidence.Gatherer

	reader    *evidence.Cluster
	writer    dynamic.Interface
	lister    metadata.Interface
	discovery *discovery.DiscoveryClient
	// salt keeps an acknowledgment from confirming a guess at the hidden values that a patch carries along.
	salt string

	mu    sync.Mutex
	kinds []Kind
}

const defaultTimeout = 15 * time.Second

// New makes a cluster. It sends no request.
func New(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler, config.Timeout = -1, rest.NoWarnings{}, cmp.Or(config.Timeout, defaultTimeout)
	c := Cluster{salt: rand.Text()}
	var errs [4]error
	c.reader, errs[0] = evidence.NewCluster(config)
	c.writer, errs[1] = dynamic.NewForConfig(config)
	c.lister, errs[2] = metadata.NewForConfig(config)
	c.discovery, errs[3] = discovery.NewDiscoveryClientForConfig(config)
	c.Gatherer = &evidence.Gatherer{Reader: c.reader}
	return &c, cmp.Or(errs[:]...)
}

// Error is a failure with the HTTP status that stands for it.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	// Advice is set if the cluster refused, or could not be reached.
	Advice *advice.Advice `json:"advice,omitempty"`
	// Review is what the write needs an acknowledgment for now.
	Review *Review `json:"review,omitempty"`
}

func (e *Error) Error() string { return e.Message }

func invalid(format string, args ...any) *Error {
	return &Error{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}
}

// explained keeps the API server's status if it is one of those given.
func explained(err error, kept ...int) *Error {
	why := advice.Explain(err, advice.Options{})
	e := &Error{Status: http.StatusInternalServerError, Message: why.Summary, Advice: &why}
	if api := apierrors.APIStatus(nil); errors.As(err, &api) && slices.Contains(kept, int(api.Status().Code)) {
		e.Status = int(api.Status().Code)
	}
	return e
}

func readFailed(err error) *Error { return explained(err, http.StatusForbidden, http.StatusNotFound) }

// Kind is a kind that the cluster serves, in its preferred version.
type Kind struct {
	Group      string `json:"group"`
	Version    string `json:"version"`
	Kind       string `json:"kind"`
	Resource   string `json:"resource"`
	Namespaced bool   `json:"namespaced"`
	Scalable   bool   `json:"scalable"`
}

func (k Kind) resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: k.Resource}
}

// Kinds asks the cluster for the kinds whose objects can be read. Groups that do not answer are left out.
func (c *Cluster) Kinds() ([]Kind, error) {
	groups, lists, err := c.discovery.ServerGroupsAndResources()
	if len(lists) == 0 {
		e := explained(cmp.Or(err, errors.New("the cluster serves no API")))
		e.Status = http.StatusServiceUnavailable
		return nil, e
	}
	byVersion := map[string][]metav1.APIResource{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list.APIResources
	}
	var kinds []Kind
	for _, group := range groups {
		seen := map[string]bool{}
		for _, version := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...) {
			served := byVersion[version.GroupVersion]
			for _, r := range served {
				if !seen[r.Name] && !strings.Contains(r.Name, "/") && slices.Contains(r.Verbs, "get") {
					scalable := slices.ContainsFunc(served, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/scale" })
					seen[r.Name], kinds = true, append(kinds, Kind{group.Name, version.Version, r.Kind, r.Name, r.Namespaced, scalable})
				}
			}
		}
	}
	slices.SortFunc(kinds, func(a, b Kind) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group)) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kinds = kinds
	return kinds, nil
}

// kind finds a kind by its name or its plural, and asks again for one that is not known yet.
func (c *Cluster) kind(group, name string) (Kind, error) {
	matches := func(k Kind) bool {
		return k.Group == group && (strings.EqualFold(k.Kind, name) || strings.EqualFold(k.Resource, name))
	}
	c.mu.Lock()
	kinds := c.kinds
	c.mu.Unlock()
	if !slices.ContainsFunc(kinds, matches) {
		var err error
		if kinds, err = c.Kinds(); err != nil {
			return Kind{}, err
		}
	}
	if i := slices.IndexFunc(kinds, matches); i >= 0 {
		return kinds[i], nil
	}
	return Kind{}, invalid("the cluster serves no kind %q in the API group %q", name, group)
}

// Target names a live object.
type Target struct {
	// Kind may be the plural resource name too.
	Kind      string `json:"kind"`
	Group     string `json:"group,omitempty"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// read gets an object, uncached.
func (c *Cluster) read(ctx context.Context, t Target) (manifest.Object, Kind, error) {
	if t.Kind == "" || t.Name == "" {
		return nil, Kind{}, invalid("kind and name are required")
	}
	for _, name := range []string{t.Namespace, t.Name} {
		if faults := rest.IsValidPathSegmentName(name); len(faults) > 0 {
			return nil, Kind{}, invalid("%q cannot be a name: it %s", name, faults[0])
		}
	}
	kind, err := c.kind(t.Group, t.Kind)
	if err != nil {
		return nil, kind, err
	}
	if !kind.Namespaced {
		t.Namespace = ""
	}
	at := evidence.Resource{APIVersion: kind.resource().GroupVersion().String(), Plural: kind.Resource, Namespace: t.Namespace, Name: t.Name}
	object, err := c.reader.Read(ctx, at)
	if err != nil {
		return nil, kind, readFailed(err)
	}
	return object, kind, nil
}
