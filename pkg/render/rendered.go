package render

import (
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// Cluster is all that Flux applies, starting from one root.
type Cluster struct {
	Name string
	// Flux is the version whose behaviour was followed.
	Flux FluxVersion
	// Owners holds the root first, and every other owner after its parent.
	Owners []*Owner

	index, present *index
	owners         map[objectKey]*Owner
	// supplied is the Variables of the options that it was rendered with.
	supplied map[string]string
}

// Get returns an object of the cluster, or of the one that target names. What its root has as Present counts.
func (c *Cluster) Get(target string, id manifest.ID) *Object {
	if object := c.index.get(target, id); object != nil {
		return object
	}
	return c.present.get(target, id)
}

// Counterpart returns the owner that has the place and identity of one from another render, or nil. The cluster may be nil.
func (c *Cluster) Counterpart(owner *Owner) *Owner {
	if c == nil {
		return nil
	}
	return c.owners[objectKey{owner.Home, owner.ID()}]
}

// List returns the applied objects of one kind.
func (c *Cluster) List(target, group, kind string) []*Object {
	return c.index.list(target, group, kind)
}

// Objects returns every applied object, by owner. One that two owners apply comes twice.
func (c *Cluster) Objects() []*Object {
	var objects []*Object
	for _, owner := range c.Owners {
		objects = append(objects, owner.Objects...)
	}
	return objects
}

// Findings returns what went wrong, or was left out, in rendering.
func (c *Cluster) Findings() []finding.Finding {
	var findings []finding.Finding
	for _, owner := range c.Owners {
		findings = append(findings, owner.Findings...)
	}
	return append(findings, c.lacking()...)
}
