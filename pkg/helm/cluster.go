package helm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// APIs is what a cluster serves beyond Kubernetes itself, in the two forms that
// charts ask for: group/version and group/version/Kind.
type APIs interface {
	Has(api string) bool
	All() []string
}

// APIsOf lists what a CustomResourceDefinition or an APIService adds to [APIs]. Any
// other object adds nothing. Only a running service can tell the kinds of an APIService.
func APIsOf(object manifest.Object) (apis []string) {
	if object.ID().Is("apiregistration.k8s.io", "APIService") && object.Get("spec", "service") != nil {
		return []string{object.Text("spec", "group") + "/" + object.Text("spec", "version")}
	}
	if !schema.IsCRD(object) {
		return nil
	}
	for _, version := range object.Maps("spec", "versions") {
		if version.Bool("served") {
			groupVersion := object.Text("spec", "group") + "/" + version.Text("name")
			apis = append(apis, groupVersion, groupVersion+"/"+object.Text("spec", "names", "kind"))
		}
	}
	return apis
}

// question is what a chart asks its cluster: for all its APIs, for one, or with a Kind, for objects.
type question struct {
	AllAPIs               bool   `json:",omitempty"`
	API                   string `json:",omitempty"`
	Kind, Namespace, Name string `json:",omitempty"`
}

func (q question) compare(other question) int {
	return cmp.Or(strings.Compare(q.API, other.API), strings.Compare(q.Kind, other.Kind),
		strings.Compare(q.Namespace, other.Namespace), strings.Compare(q.Name, other.Name))
}

// answer is empty if the cluster lacks what was asked for.
type answer struct {
	APIs  []string
	Found worker.Object
}

// digest is zero for an empty answer.
func (a answer) digest() manifest.Digest {
	if len(a.APIs) == 0 && len(a.Found) == 0 {
		return manifest.Digest{}
	}
	return manifest.Sum(strings.Join(a.APIs, " "), manifest.Object(a.Found))
}

func (r Release) answer(q question) (a answer) {
	switch {
	case q.Kind != "" && r.Lookup != nil:
		a.Found = r.Lookup(q.API, q.Kind, q.Namespace, q.Name)
		if items, _ := a.Found["items"].([]any); q.Name == "" && len(items) == 0 {
			a.Found = nil
		}
	case q.Kind != "" || r.APIs == nil:
	case q.AllAPIs:
		a.APIs = slices.Sorted(slices.Values(r.APIs.All()))
	case r.APIs.Has(q.API):
		a.APIs = []string{q.API}
	}
	return a
}

// answers is what a render learned about its cluster. Its output holds for
// any cluster that gives the same answers, whatever else that has.
type answers map[question]manifest.Digest

func (a answers) holdFor(release Release) bool {
	for q, digest := range a {
		if release.answer(q).digest() != digest {
			return false
		}
	}
	return true
}

func (a answers) questions() []question { return slices.SortedFunc(maps.Keys(a), question.compare) }

// foundObjects reports whether a lookup found something, which may be a Secret.
func (a answers) foundObjects() bool {
	for q, digest := range a {
		if q.Kind != "" && digest != (manifest.Digest{}) {
			return true
		}
	}
	return false
}
