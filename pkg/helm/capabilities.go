package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// discovery answers a chart's questions about its cluster, and passes on those that Kubernetes' version does not settle.
type discovery struct {
	builtin map[string]bool
	own     map[string]bool // from crds/, which is applied before the templates run
	cluster func(question) answer
	asked   map[question]answer
	// generous claims every custom API, to see whether the lack of one is why a chart fails.
	generous bool
}

func builtinAPIs(minor schema.Minor) map[string]bool {
	apis := map[string]bool{}
	for _, kind := range minor.Builtins() {
		apis[kind.APIVersion], apis[kind.APIVersion+"/"+kind.Kind] = true, true
	}
	return apis
}

func (d *discovery) ask(q question) answer {
	a, known := d.asked[q]
	if !known {
		a = d.cluster(q)
		d.asked[q] = a
	}
	return a
}

// checkLimit bounds the work of the parent process, which answers.
func (d *discovery) checkLimit() error {
	if len(d.asked) > MaxQuestions {
		return fmt.Errorf("the chart asks the cluster more than %d questions", MaxQuestions)
	}
	return nil
}

func (d *discovery) has(api string) bool {
	return d.builtin[api] || d.own[api] || isCustom(api) && (len(d.ask(question{API: api}).APIs) > 0 || d.generous)
}

func (d *discovery) list() []string {
	all := slices.Concat(slices.Collect(maps.Keys(d.builtin)), slices.Collect(maps.Keys(d.own)), d.ask(question{AllAPIs: true}).APIs)
	slices.Sort(all)
	return slices.Compact(all)
}

// lookup gives what Helm's function does, and reports whether that holds an object.
func (d *discovery) lookup(apiVersion, kind, namespace, name string) (result map[string]any, found bool) {
	result = map[string]any{}
	if name == "" {
		result = map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "metadata": map[string]any{}, "items": []any{}}
	}
	object := manifest.Object(d.ask(question{API: apiVersion, Kind: kind, Namespace: namespace, Name: name}).Found)
	maps.Copy(result, object.Clone()) // a template may change it
	return result, len(object) > 0
}

// lacking lists the custom APIs that the chart asked for in vain.
func (d *discovery) lacking() (apis []string) {
	for q, a := range d.asked {
		if q.API != "" && q.Kind == "" && len(a.APIs) == 0 {
			apis = append(apis, q.API)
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

// Copy is a method of Helm's own type.
func (c *capabilities) Copy() *capabilities { return new(*c) }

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
func (a apiVersions) Has(api string) (bool, error) { return a().has(api), a().checkLimit() }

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
