package render

import "slices"

// Flux returns the version of Flux that the cluster runs.
func (v *View) Flux() FluxVersion { return v.settings().version }

// Gate reports whether a feature gate of the cluster's controllers is turned on, or a flag such as --helm-chart-max-size is given.
func (v *View) Gate(name string) bool { return v.settings().gates[name] }

// TracksChartDigests reports whether helm-controller puts an artifact's digest into its chart's version.
func (v *View) TracksChartDigests() bool { return !v.Gate("DisableChartDigestTracking") }

// Observe returns what read makes of the objects of one kind in the cluster that an
// owner applies to. Unlike with [View.List], the render is repeated only if that changes.
func (v *View) Observe(owner *Owner, group, kind string, read func([]*Object) string) string {
	objects := v.pass.earlier.List(owner.Target, group, kind)
	if found := v.pass.now.List(owner.Target, group, kind); len(found) >= len(objects) {
		objects = found
	}
	answer := read(objects)
	v.holds = append(v.holds, func(c *Cluster) bool { return read(c.List(owner.Target, group, kind)) == answer })
	return answer
}

// Inputs returns the objects that the owner has read so far.
func (v *View) Inputs() []*Content { return v.read }

// Applied returns the objects of one kind that Kustomizations apply to the cluster that an owner applies to.
func (v *View) Applied(owner *Owner, group, kind string) []*Object {
	in := func(c *Cluster) []*Object {
		return slices.DeleteFunc(slices.Clone(c.List(owner.Target, group, kind)), func(o *Object) bool { return !o.Owner.IsKustomization() })
	}
	objects := in(v.pass.earlier)
	if found := in(v.pass.now); len(found) >= len(objects) {
		objects = found
	}
	v.holds = append(v.holds, func(c *Cluster) bool { return slices.EqualFunc(objects, in(c), sameButMetadata) })
	return objects
}
