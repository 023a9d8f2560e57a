package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// APIs is what a cluster serves beyond Kubernetes itself, in the two forms that
// charts ask for: group/version and group/version/Kind.
type APIs interface {
	Has(api string) bool
	All() []string
}

// APIsOf lists what a CustomResourceDefinition adds to [APIs]. Any other object adds nothing.
func APIsOf(object manifest.Object) (apis []string) {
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

// everything is the question of a chart that reads the whole list of APIs.
const everything = "*"

// answers is what a render learned about its cluster's [APIs]. Its output holds
// for any cluster that gives the same answers, whatever other CRDs that has.
type answers map[string]string

func ask(apis APIs, question string) string {
	switch {
	case apis == nil:
		return ""
	case question == everything:
		return strings.Join(slices.Sorted(slices.Values(apis.All())), " ")
	case apis.Has(question):
		return question
	}
	return ""
}

func (a answers) holdFor(apis APIs) bool {
	for question, answer := range a {
		if ask(apis, question) != answer {
			return false
		}
	}
	return true
}

// discovery answers a chart's questions about APIs, and notes those that depend on the cluster.
type discovery struct {
	builtin map[string]bool
	own     map[string]bool // from crds/, which is applied before the templates run
	cluster APIs
	// generous claims every custom API, to see whether the lack of one is why a chart fails.
	generous bool

	mu      sync.Mutex // a render that has timed out may still be asking
	answers answers
}

type builtinAPIs struct {
	memo.Map[schema.Minor, map[string]bool]
}

func (b *builtinAPIs) of(minor schema.Minor) map[string]bool {
	return b.Get(minor, func() map[string]bool {
		apis := map[string]bool{}
		for _, kind := range minor.Builtins() {
			apis[kind.APIVersion], apis[kind.APIVersion+"/"+kind.Kind] = true, true
		}
		return apis
	})
}

func (d *discovery) note(question string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answers[question] = ask(d.cluster, question)
	return d.answers[question]
}

// detach returns the answers so far, and keeps later questions away from the cluster.
func (d *discovery) detach() answers {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cluster = nil
	return maps.Clone(d.answers)
}

func (d *discovery) has(api string) bool {
	return d.builtin[api] || d.own[api] || api != everything && d.note(api) != "" || d.generous && isCustom(api)
}

func (d *discovery) list() []string {
	all := slices.Concat(slices.Collect(maps.Keys(d.builtin)), slices.Collect(maps.Keys(d.own)), strings.Fields(d.note(everything)))
	slices.Sort(all)
	return slices.Compact(all)
}

// lacking lists the custom APIs that the chart asked for in vain.
func (d *discovery) lacking() (apis []string) {
	for question, answer := range d.answers {
		if answer == "" && isCustom(question) {
			apis = append(apis, question)
		}
	}
	slices.Sort(apis)
	return apis
}

// isCustom reports whether a CRD could serve an API: its group needs a dot.
func isCustom(api string) bool {
	group, _, _ := strings.Cut(api, "/")
	return strings.Contains(group, ".")
}

// capabilities is .Capabilities in a template.
type capabilities struct {
	KubeVersion common.KubeVersion
	APIVersions any
	HelmVersion any
}

// capabilities gives a real list of APIs only to a chart that may need one, as it
// ties the output to all of the cluster's CRDs.
func (d *discovery) capabilities(minor schema.Minor, needsList bool) (*capabilities, error) {
	version, err := common.ParseKubeVersion(fmt.Sprintf("v%s.0", minor))
	if err != nil {
		return nil, err
	}
	c := &capabilities{*version, apiVersions(func() *discovery { return d }), common.DefaultCapabilities.HelmVersion}
	if needsList {
		c.APIVersions = common.VersionSet(d.list())
	}
	return c, nil
}

// apiVersions is a function so that it survives a template's deepCopy.
type apiVersions func() *discovery

// Has is what templates call.
func (a apiVersions) Has(api string) bool { return a().has(api) }

// String serves a template that prints all of .Capabilities.
func (a apiVersions) String() string { return fmt.Sprint(a().list()) }

// MarshalJSON serves toYaml and toJson likewise.
func (a apiVersions) MarshalJSON() ([]byte, error) { return json.Marshal(a().list()) }

// readsAPIList reports whether text may use APIVersions for more than its method Has.
func readsAPIList(text string) bool {
	return strings.Count(text, ".APIVersions") != strings.Count(text, ".APIVersions.Has") || strings.Contains(text, `"APIVersions"`)
}

// valuesReadAPIList is for values that a chart passes to tpl.
func valuesReadAPIList(values map[string]any) bool {
	for _, leaf := range manifest.Object(values).Leaves() {
		if text, _ := leaf.(string); readsAPIList(text) {
			return true
		}
	}
	return false
}
