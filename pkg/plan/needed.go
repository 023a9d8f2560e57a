package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// describeNeeded reports each object that is deleted while the head still needs it.
func (c *comparison) describeNeeded() {
	if c.head.Rendered == nil || len(c.fates) == 0 {
		return
	}
	var order []key
	users := map[key][]*render.Object{}
	for _, user := range c.head.Objects() {
		for _, ref := range references(user) {
			if k := (key{user.Owner.Target, ref.id}); c.goesForGood(k) && c.needs(user, ref) {
				if users[k] == nil {
					order = append(order, k)
				}
				users[k] = append(users[k], user)
			}
		}
	}
	for _, k := range order {
		c.stillNeeded(k, users[k])
	}
	// A volume that a claim holds stays terminating, so the owner that it moves to cannot create it again.
	for _, volume := range c.head.List("", "", "PersistentVolume") {
		if k := c.key(volume); c.deletion(k) != nil && !c.holdsData(c.base.objects[k][0]) {
			c.reportNeeded(k, "the head still applies it")
		}
	}
}

// goesForGood reports whether an object is deleted, and nothing at the head makes it again.
func (c *comparison) goesForGood(k key) bool {
	return c.deletion(k) != nil && c.head.objects[k] == nil && !slices.ContainsFunc(c.head.Objects(), func(other *render.Object) bool {
		return other.Owner.Target == k.cluster && mayProduce(other, k.id)
	})
}

// mayProduce reports whether an operator makes a Secret or a ConfigMap for an object, as for an ExternalSecret.
func mayProduce(object *render.Object, id manifest.ID) bool {
	own, spec := object.Ref.ID(), object.Data.Map("spec")
	if id.Group != "" || own.Namespace != id.Namespace && own.Namespace != "" || !strings.Contains(own.Group, ".") || strings.HasSuffix(own.Group, ".fluxcd.io") {
		return false
	}
	names := []string{spec.Text("target", "name"), spec.Text("destination", "name"), spec.Text("secretName"), spec.Text("externalSecretSpec", "target", "name")}
	for _, template := range spec.Maps("secretTemplates") {
		names = append(names, template.Text("name"))
	}
	namedAfterIt := strings.Contains(own.Kind, "Secret") || slices.Contains([]string{"OnePasswordItem", "Bundle"}, own.Kind)
	return slices.Contains(names, id.Name) || namedAfterIt && own.Name == id.Name && cmp.Or(names...) == ""
}

// needs is false for a user that goes too, and for an optional reference without which all its values are still known.
func (c *comparison) needs(user *render.Object, ref reference) bool {
	k := c.key(user)
	if c.deletion(k) != nil {
		return false
	}
	// Where all is rendered, check reports a missing dependency as an error of its own.
	if ref.purpose == forOrder {
		return c.head.mayHideOwners(user)
	}
	earlier, now := c.base.owners[k], c.head.owners[k]
	unknown := func(owner *render.Owner) (fields int) {
		for _, object := range owner.Objects {
			fields += len(object.Unknown)
		}
		return fields
	}
	return !ref.optional || earlier != nil && now != nil && unknown(now) > unknown(earlier)
}

func (c *comparison) stillNeeded(k key, users []*render.Object) {
	who := users[0].Ref.String() + " still needs it"
	if len(users) > 1 {
		who = fmt.Sprintf("%s and %d more still need it", users[0].Ref, len(users)-1)
	}
	c.reportNeeded(k, who)
	for _, user := range users {
		c.starved[c.head.owners[c.key(user)]] = true
	}
}

func (c *comparison) reportNeeded(k key, who string) {
	f := *c.deletion(k)
	if c.head.objects[k] == nil {
		f.remedy = "keep it, or remove what needs it too"
	}
	found := c.loss(c.base.objects[k][0], f, fmt.Sprintf("%s is deleted, and %s: %s", k.id, who, f.cause))
	found.Code = StillNeeded
	c.findings = append(c.findings, found)
}
