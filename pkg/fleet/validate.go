package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

// judge validates equal objects once.
type judge struct {
	base       *schema.CRDs
	validators memo.Map[server, *validate.Validator]
	verdicts   memo.Recent[verdictKey, validate.Problems]
}

// server is an API server and the way in which objects reach it.
type server struct {
	minor   schema.Minor
	applier validate.Applier
}

// serverOf mirrors that Helm sends a chart's objects as they are: server-side, like kubectl.
func serverOf(minor schema.Minor, object *render.Object) server {
	switch {
	case object.Template == "":
		return server{minor, validate.Flux}
	case object.Owner.Release != nil && object.Owner.Release.ClientSide:
		return server{minor, validate.HelmClientSide}
	}
	return server{minor, validate.Kubectl}
}

type verdictKey struct {
	server
	object, schema manifest.Digest
}

const rememberedVerdicts = 1 << 16

func newJudge(crds []*schema.CRD) *judge {
	j := &judge{base: schema.FluxCRDs().With(crds...)}
	j.verdicts.Limit = rememberedVerdicts
	return j
}

func (j *judge) validator(s server) *validate.Validator {
	return j.validators.Get(s, func() *validate.Validator { return validate.New(s.minor, s.applier) })
}

// Validator returns the fleet's validator for an object on a minor, which keeps what it has compiled.
func (f *Fleet) Validator(minor schema.Minor, object *render.Object) *validate.Validator {
	return f.judge.validator(serverOf(minor, object))
}

// problems validates content as if it were the given object.
func (c *inspection) problems(object *render.Object, content *render.Content) validate.Problems {
	crds, id, s := c.crds[object.Owner.Target], content.Ref.ID(), serverOf(c.Kubernetes, object)
	return c.judge.verdicts.Get(verdictKey{s, content.Digest, crds.Key(id.Group, id.Kind)}, func() validate.Problems {
		return c.judge.validator(s).Object(content.Data, crds)
	})
}

func (c *inspection) validate(ctx context.Context, objects []*render.Object) []finding.Finding {
	found := make([][]finding.Finding, len(objects))
	unchecked := make([]bool, len(objects))
	_ = parallel.Each(ctx, len(objects), func(i int) { // the caller sees that ctx ended
		object := objects[i]
		problems := c.knownProblems(object)
		if unchecked[i] = problems.Unchecked(); unchecked[i] {
			problems = nil
		}
		problems = slices.Concat(problems, validate.ForFlux(object.Data, c.crds[object.Owner.Target], int(c.Flux)))
		for _, p := range problems {
			if !c.onlyInEmbedded(object, p) {
				found[i] = append(found[i], object.Blame(Report(object, p), p.Path))
			}
		}
		found[i] = append(found[i], c.retypes(object, problems)...)
	})
	findings := slices.Concat(found...)
	// The objects that have no schema are listed once for each kind.
	listed := map[manifest.Ref]int{}
	for i, object := range objects {
		if !unchecked[i] {
			continue
		}
		kind := manifest.Ref{APIVersion: object.Ref.APIVersion, Kind: object.Ref.Kind}
		if _, ok := listed[kind]; !ok {
			p := c.problems(object, object.Content)[0]
			listed[kind] = len(findings)
			findings = append(findings, finding.Finding{
				Severity: finding.Info, Code: p.Code, Message: p.Message, Hint: p.Hint,
				Position: object.Locate(manifest.Keys("kind")).Position, Object: kind,
			})
		}
		findings[listed[kind]].Unchecked++
	}
	return findings
}

// onlyInEmbedded reports whether a problem comes from an embedded Flux CRD, while the cluster has that of an older release.
func (c *inspection) onlyInEmbedded(object *render.Object, p validate.Problem) bool {
	id := object.Ref.ID()
	crd := c.crds[object.Owner.Target].Find(id.Group, id.Kind)
	if crd == nil || p.Code != validate.DeprecatedAPI {
		return false
	}
	release, err := render.ParseFluxVersion(crd.Origin)
	return err == nil && release > c.Flux
}

// retypes warns of values that substitution changed in a way that the server lets pass.
func (c *inspection) retypes(object *render.Object, problems validate.Problems) []finding.Finding {
	var findings []finding.Finding
	for _, r := range object.Retyped {
		about := func(p validate.Problem) bool { return p.Severity == finding.Error && p.Path.HasPrefix(r.Path) }
		if slices.ContainsFunc(problems, about) || !r.Lossy && !r.Quoted(object) || isLabel(r.Path) {
			continue
		}
		// The change was needed if the field takes no string.
		asText := render.NewContent(object.Data.Replace(r.Path, r.Text))
		if slices.ContainsFunc(c.problems(object, asText), about) {
			continue
		}
		what, hint := r.Explain(object)
		f := object.Finding(finding.Warning, TypeChanged, r.Path, what)
		if f.Hint = hint; r.Quoted(object) {
			f.Message = fmt.Sprintf("%s: the quotes round it are gone before Flux substitutes", what)
		}
		findings = append(findings, f)
	}
	return findings
}

// isLabel reports whether a field is one of the object's labels, which rendering has checked.
func isLabel(field manifest.Path) bool { return field.HasPrefix(manifest.Keys("metadata", "labels")) }
