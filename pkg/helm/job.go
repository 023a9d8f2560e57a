package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// job is all that is done with a chart's content, any of which can run away.
var job = worker.RegisterDialog("helm", newWorkerState().perform)

// task always loads a chart, and may ask for more.
type task struct {
	Chart     manifest.Digest
	ListFiles bool
	Release   *releaseTask
}

// releaseTask is the part of a [Release] that can be sent.
type releaseTask struct {
	Object, Values                                   worker.Object
	Kubernetes                                       schema.Minor
	Upgrade, Helm3Defaults, BeforeFlux29, SkipSchema bool
}

func (r Release) task() *releaseTask {
	object := r.Object.Without("spec", "values")
	return &releaseTask{worker.Object(object), worker.Object(r.Values), r.Kubernetes, r.Upgrade, r.Helm3Defaults, r.BeforeFlux29, r.SkipSchema}
}

func (t *releaseTask) release() Release {
	return Release{
		Object: manifest.Object(t.Object), Values: manifest.Object(t.Values), Kubernetes: t.Kubernetes,
		Upgrade: t.Upgrade, Helm3Defaults: t.Helm3Defaults, BeforeFlux29: t.BeforeFlux29, SkipSchema: t.SkipSchema,
	}
}

// query is what a worker asks its parent: for the chart, which of some specs of CRDs it lacks, or else about the cluster.
type query struct {
	Bundle  bool
	Specs   []manifest.Digest
	Cluster question
}

type reply struct {
	// Bundle is nil if the files cannot be read.
	Bundle  *bundle
	Lacking []manifest.Digest
	Cluster answer
}

type result struct {
	Summary  summary
	Files    []file
	Rendered bool
	Problems []Problem
	// Objects come without the specs of CRDs. Specs has those that the parent lacks, each under the key spec.
	Objects []sentObject
	Specs   map[manifest.Digest]worker.Object
}

type sentObject struct {
	Data     worker.Object
	Template string
	Role     Role
	Spec     manifest.Digest
}

// run has a worker do a task, and sends it the chart if it asks. other answers its other queries.
func (c *Chart) run(ctx context.Context, t task, other func(query) reply) (result, error) {
	t.Chart = c.digest
	var unreadable error
	out, err := job.Run(ctx, t, c.limits, func(q query) (r reply) {
		if !q.Bundle {
			return other(q)
		}
		r.Bundle, unreadable = c.bundle()
		return r
	})
	return out, cmp.Or(unreadable, err)
}

// whyStopped has one wording for all limits, as chance decides which of them a runaway meets first.
func whyStopped(err error) string {
	stop, stopped := errors.AsType[*worker.Error](err)
	switch {
	case !stopped:
		return err.Error()
	case stop.Cause == worker.Crashed:
		return "Helm crashes: " + shorten(stop.Detail)
	}
	return "it did not finish within the limits on time and memory"
}

// workerState is what a worker keeps between tasks.
type workerState struct {
	charts   map[manifest.Digest]*loaded
	shared   *shared
	builtins memo.Map[schema.Minor, map[string]bool]
}

func newWorkerState() *workerState {
	return &workerState{charts: map[manifest.Digest]*loaded{}, shared: newShared()}
}

func (w *workerState) perform(t task, ask func(query) reply) (out result) {
	l := w.charts[t.Chart]
	if l == nil {
		b := ask(query{Bundle: true}).Bundle
		if b == nil {
			return out // the parent knows why
		}
		l = load(b)
		w.charts[t.Chart] = l
	}
	switch out.Summary = l.summary; {
	case l.chart == nil:
	case t.ListFiles:
		walkCharts(l.chart, func(c *chart.Chart) {
			for _, f := range c.Raw {
				out.Files = append(out.Files, file{Name: f.Name, Data: f.Data})
			}
		})
	case t.Release != nil:
		minor := t.Release.Kubernetes
		d := &discovery{
			builtin: w.builtins.Get(minor, func() map[string]bool { return builtinAPIs(minor) }),
			cluster: func(q question) answer { return ask(query{Cluster: q}).Cluster },
			own:     map[string]bool{}, asked: map[question]answer{},
		}
		out.setOutput(render(t.Release.release(), l, d, w.shared), ask)
	}
	return out
}

func (r *result) setOutput(out Output, ask func(query) reply) {
	r.Rendered, r.Problems = out.Rendered, out.Problems
	objects, specs := splitSpecs(out.Objects)
	for _, o := range objects {
		r.Objects = append(r.Objects, sentObject{worker.Object(o.Data), o.Template, o.Role, o.Spec})
	}
	if len(specs) == 0 {
		return
	}
	r.Specs = map[manifest.Digest]worker.Object{}
	for _, digest := range ask(query{Specs: slices.Collect(maps.Keys(specs))}).Lacking {
		r.Specs[digest] = worker.Object{"spec": specs[digest]}
	}
}

// renderInWorker adds the chart's questions to known. After an error, the output says what happened.
func (r *Renderer) renderInWorker(ctx context.Context, release Release, known answers) (*Output, error) {
	held := map[manifest.Digest]any{}
	got, err := release.Chart.run(ctx, task{Release: release.task()}, func(q query) (a reply) {
		if q.Specs == nil {
			a.Cluster = release.answer(q.Cluster)
			known[q.Cluster] = a.Cluster.digest()
		}
		for _, digest := range q.Specs {
			if held[digest] = r.shared.spec(digest, nil); held[digest] == nil {
				a.Lacking = append(a.Lacking, digest)
			}
		}
		return a
	})
	if err != nil {
		return &Output{Problems: release.stopped(err)}, err
	}
	if got.Summary.Failure != "" {
		return &Output{Problems: cannotLoad(got.Summary.Failure)}, nil
	}
	out := &Output{Rendered: got.Rendered, Problems: got.Problems}
	for _, o := range got.Objects {
		if sent, found := got.Specs[o.Spec]; found {
			held[o.Spec] = r.shared.spec(o.Spec, sent["spec"])
		}
		object := Object{manifest.Object(o.Data), o.Template, o.Role, o.Spec}
		if object.IsCRD() {
			object.Data["spec"] = held[o.Spec]
		}
		out.Objects = append(out.Objects, object)
	}
	return out, nil
}

// The steps of a task, besides the names of the chart's files.
const (
	loadingStep = "loading"
	valuesStep  = "the values"
)

// postRenderStep names a post-renderer by its content, so that one that runs away casts no doubt on another.
func postRenderStep(renderer manifest.Object) string {
	return fmt.Sprintf("post-renderer %x", manifest.Sum(renderer))
}

// stopped locates the error of a task by its last step.
func (r Release) stopped(err error) []Problem {
	why := whyStopped(err)
	stop, stopped := errors.AsType[*worker.Error](err)
	switch {
	case !stopped || stop.Step == loadingStep || stop.Step == "":
		return cannotLoad(why)
	case stop.Step == valuesStep:
		return failure(TemplateFailed, valuesField, "the values cannot be merged with the chart's: %s", why)
	case isSchemaName(stop.Step):
		return failure(ChartInvalid, nil, "%s: %s", stop.Step, why)
	}
	for n, renderer := range r.spec().Maps("postRenderers") {
		if stop.Step == postRenderStep(renderer) {
			return postRenderFailure(n, why)
		}
	}
	return failure(TemplateFailed, nil, "%s: %s", stop.Step, why)
}

func cannotLoad(why string) []Problem {
	return failure(ChartInvalid, nil, "the chart cannot be loaded: %s", why)
}
