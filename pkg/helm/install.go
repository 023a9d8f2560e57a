package helm

import (
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/keelson/keelson/internal/helmrelease"
	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

var valuesField = manifest.Keys("spec", "values")

// install is one attempt at a release, in the order of helm-controller's steps.
type install struct {
	Release
	loaded    *loaded
	discovery *discovery
	shared    *shared
	execution execution
}

// render renders a release, and where that fails, looks for a cause that lies in keelson's not being a cluster.
func render(release Release, l *loaded, d *discovery, s *shared) Output {
	attempt := func(r random) (*install, Output) {
		i := &install{release, l, d, s, execution{loaded: l, cluster: d, random: r}}
		return i, i.run()
	}
	first, out := attempt(random{})
	isRandom, distinct := first.execution.random.draws > 0, false
	if isRandom && !out.Rendered && out.Problems[0].Code == TemplateFailed {
		if _, again := attempt(random{distinct: true}); again.Rendered {
			out, distinct = again, true
		}
	}
	if isRandom && out.Rendered && release.Upgrade {
		// An upgrade deletes each object that has a random name, and makes another.
		if _, later := attempt(random{distinct: distinct, later: true}); later.Rendered && !slices.Equal(managed(later), managed(out)) {
			return later
		}
	}
	if out.Rendered || out.Problems[0].Code != TemplateFailed {
		return out
	}
	cause := out.Problems[0].Message
	if first.execution.lookedUp && first.execution.cause != nil {
		return Output{Problems: []Problem{{
			Code: NeedsCluster, Unchecked: true, Message: "not rendered: a template fails after it looks up objects in the cluster: " + cause,
		}}}
	}
	if lacking := d.lacking(); len(lacking) > 0 {
		d.generous = true
		if _, again := attempt(random{}); again.Rendered {
			return Output{Problems: []Problem{{
				Code: NeedsCluster, Unchecked: true,
				Message: "not rendered: the chart asks for " + strings.Join(lacking, ", ") + ", which nothing here provides, and fails: " + cause,
				Hint:    "if the cluster has the CRDs from elsewhere, give them with --crds",
			}}}
		}
	}
	return out
}

func managed(out Output) (refs []manifest.Ref) {
	for _, o := range out.Objects {
		if o.Role == Managed {
			refs = append(refs, o.Data.Ref())
		}
	}
	return refs
}

func (i *install) run() Output {
	worker.Step(valuesStep)
	c, values := copyChart(i.loaded.chart), map[string]any(i.Values.Clone())
	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return Output{Problems: failure(ValuesSchema, valuesField, "the values do not fit the chart's dependencies: %v", err)}
	}
	crds, err := i.crds(c)
	if err != nil {
		return Output{Problems: failure(ChartInvalid, nil, "%v", err)}
	}
	top, notes := i.topValues(c, values)
	if top == nil {
		return Output{Problems: notes}
	}
	objects, problems := i.templates(c, top)
	if problems == nil {
		objects, problems = i.postRender(objects)
	}
	if problems != nil {
		return Output{Problems: append(problems, notes...)}
	}
	return Output{Rendered: true, Objects: append(crds, objects...), Problems: notes}
}

// crds reads crds/ of the chart and of its enabled sub-charts.
func (i *install) crds(c *chart.Chart) (crds []Object, err error) {
	if !i.appliesCRDs() {
		return nil, nil
	}
	seen := map[string]bool{}
	for _, file := range c.CRDObjects() {
		worker.Step(filepath.ToSlash(file.Filename))
		parsed := i.loaded.crds.Get(file.File, func() (p parsedObjects) {
			p.objects, p.err = i.shared.parseObjects(file.Name, string(file.File.Data), notPostRendered)
			return p
		})
		if parsed.err != nil {
			return nil, parsed.err
		}
		for _, o := range parsed.objects {
			if o.Data.Kind() != "CustomResourceDefinition" || seen[o.Data.Name()] {
				continue
			}
			seen[o.Data.Name()] = true
			crds = append(crds, Object{o.Data.WithMetadata("labels", i.originLabels()), filepath.ToSlash(file.Filename), CRDsFolder, o.Spec})
			for _, api := range APIsOf(o.Data) {
				i.discovery.own[api] = true
			}
		}
	}
	return crds, nil
}

// topValues gives the templates' data, or nil if the release fails before they run.
func (i *install) topValues(c *chart.Chart, values map[string]any) (common.Values, []Problem) {
	id := helmrelease.IdentityOf(i.Object)
	if err := chartutil.ValidateReleaseName(id.Name); err != nil {
		return nil, failure(ChartIncompatible, manifest.Keys("spec", "releaseName"), "Helm does not take %q as the name of a release", id.Name)
	}
	if wanted := c.Metadata.KubeVersion; wanted != "" && !admitsMinor(wanted, i.Kubernetes) {
		return nil, []Problem{{
			Code: ChartIncompatible, Message: "the chart needs Kubernetes " + wanted + ", not " + i.Kubernetes.String(),
			Hint: "if the cluster runs another version, give it with --kubernetes-version",
		}}
	}
	worker.Step(valuesStep)
	options := common.ReleaseOptions{Name: id.Name, Namespace: id.Namespace, Revision: 1, IsInstall: !i.Upgrade, IsUpgrade: i.Upgrade}
	if i.Upgrade {
		options.Revision = 2
	}
	top, err := util.ToRenderValuesWithSchemaValidation(c, values, options, nil, true)
	if err != nil {
		return nil, failure(ValuesSchema, valuesField, "the values do not fit the chart's: %v", err)
	}
	if top["Capabilities"], err = i.discovery.capabilities(i.Kubernetes, i.loaded.listsAPIs || valuesReadAPIList(values)); err != nil {
		return nil, failure(ChartIncompatible, nil, "%v", err)
	}
	if !i.checksSchema() {
		return top, nil
	}
	coalesced, _ := top["Values"].(common.Values)
	problems := i.loaded.checkValues(c, coalesced, valuesField)
	if slices.ContainsFunc(problems, func(p Problem) bool { return !p.Unchecked }) {
		return nil, problems
	}
	return top, problems
}

// admitsMinor reports whether a chart's kubeVersion takes some patch release of a minor.
func admitsMinor(constraint string, minor schema.Minor) bool {
	return chartutil.IsCompatibleRange(constraint, minor.String()+".0") || chartutil.IsCompatibleRange(constraint, minor.String()+".99")
}

func (i *install) templates(c *chart.Chart, top common.Values) ([]Object, []Problem) {
	files, err := i.execution.run(c, top)
	if err != nil && i.execution.cause == nil {
		return nil, failure(ChartInvalid, nil, "%v", err)
	} else if err != nil {
		return nil, failure(TemplateFailed, nil, "%v", err)
	}
	var objects []Object
	for _, file := range files {
		worker.Step(file.name)
		parsed, err := i.shared.parseObjects(file.name, file.text, i.strategy())
		if err != nil {
			return nil, failure(TemplateFailed, nil, "%v", err)
		}
		if objects = append(objects, parsed...); len(objects) > MaxObjects {
			return nil, failure(TemplateFailed, nil, "%s: the templates give more than %d objects", file.name, MaxObjects)
		}
	}
	return objects, nil
}
