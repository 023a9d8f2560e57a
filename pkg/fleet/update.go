package fleet

import (
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

// Overwrites reports whether an owner sends its objects whole, in place of the live ones. Server-side apply ignores Helm's force.
func Overwrites(owner *render.Owner) bool {
	release := owner.Release
	return release != nil && release.Action == render.Upgrade && release.ClientSide && owner.Spec().Bool("upgrade", "force")
}

// CreateProblems is like [Fleet.UpdateProblems] for an object that is new.
func (f *Fleet) CreateProblems(r *Rendered, crds *schema.CRDs, object *render.Object) validate.Problems {
	return f.inspectWith(r, crds, object).knownProblems(object)
}

func (f *Fleet) inspectWith(r *Rendered, crds *schema.CRDs, object *render.Object) *inspection {
	return &inspection{Rendered: r, judge: f.judge, crds: map[string]*schema.CRDs{object.Owner.Target: crds}}
}

// UpdateProblems says what the server of a rendered cluster, which has the given
// CRDs, would answer if an object were applied over an earlier form of it.
func (f *Fleet) UpdateProblems(r *Rendered, crds *schema.CRDs, earlier, object *render.Object) validate.Problems {
	c, unknown := f.inspectWith(r, crds, object), slices.Concat(earlier.Unknown, object.Unknown)
	if slices.ContainsFunc(unknown, func(field manifest.Path) bool { return len(field) == 0 }) {
		return nil
	}
	before := c.decodable(earlier)
	after := withEarlierValues(c.decodable(object), before, unknown)
	id, s, overwrites := object.Ref.ID(), serverOf(r.Kubernetes, object), Overwrites(object.Owner) && !object.InCRDsFolder
	key := verdictKey{s, manifest.Sum(before.Digest, after.Digest, overwrites), crds.Key(id.Group, id.Kind)}
	problems := f.judge.verdicts.Get(key, func() validate.Problems {
		if overwrites {
			return f.judge.validator(s).Overwrite(before.Data, after.Data, crds)
		}
		return f.judge.validator(s).Update(before.Data, after.Data, crds)
	})
	if len(unknown) == 0 || problems.Unchecked() {
		return problems
	}
	known := c.knownProblems(object)
	return slices.DeleteFunc(slices.Clone(problems), func(p validate.Problem) bool {
		switch p.Code {
		case validate.ImmutableField: // no unknown value differs, so one that lies below the field is not the cause
			return slices.ContainsFunc(unknown, p.Path.HasPrefix)
		case validate.InvalidUpdate:
			return concernsUnknown(earlier, p) || concernsUnknown(object, p)
		default:
			return !slices.ContainsFunc(known, func(other validate.Problem) bool { return slices.Equal(other.Path, p.Path) })
		}
	})
}

// withEarlierValues takes each field that is unknown in either form of an object to be unchanged.
func withEarlierValues(content, earlier *render.Content, unknown []manifest.Path) *render.Content {
	if len(unknown) == 0 {
		return content
	}
	data := content.Data
	for _, field := range unknown {
		value, had := field.In(earlier.Data)
		if _, has := field.In(data); had && has {
			data = data.Replace(field, value)
		}
	}
	return render.NewContent(data)
}
