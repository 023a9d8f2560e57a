package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// reference is a field by which an object names another that it needs.
type reference struct {
	id       manifest.ID
	optional bool
}

// references lists what one of Flux's objects reads, or the volume of a claim.
func references(object *render.Object) (found []reference) {
	own, spec := object.Ref.ID(), object.Data.Map("spec")
	add := func(ref manifest.Object, group, kind string) {
		if ref.Text("name") != "" {
			id := manifest.ID{Group: group, Kind: cmp.Or(ref.Text("kind"), kind), Namespace: cmp.Or(ref.Text("namespace"), own.Namespace), Name: ref.Text("name")}
			found = append(found, reference{id, ref.Bool("optional")})
		}
	}
	if isClaim(object) {
		return []reference{{id: manifest.ID{Kind: "PersistentVolume", Name: spec.Text("volumeName")}}}
	}
	if !strings.HasSuffix(own.Group, ".fluxcd.io") && own.Group != render.OperatorGroup {
		return nil
	}
	sources := append(spec.Maps("sources"), spec.Map("sourceRef"), spec.Map("chartRef"), spec.Map("chart", "spec", "sourceRef"))
	for _, include := range spec.Maps("include") {
		sources = append(sources, include.Map("repository"))
	}
	for _, ref := range sources {
		add(ref, render.SourceGroup, "GitRepository")
	}
	for _, ref := range append(slices.Concat(spec.Maps("postBuild", "substituteFrom"), spec.Maps("valuesFrom")),
		spec.Map("secretRef"), spec.Map("certSecretRef"), spec.Map("proxySecretRef"),
		spec.Map("verify", "secretRef"), spec.Map("decryption", "secretRef"), spec.Map("kubeConfig", "secretRef")) {
		add(ref, "", "Secret")
	}
	add(spec.Map("kubeConfig", "configMapRef"), "", "ConfigMap")
	for _, ref := range spec.Maps("inputsFrom") {
		add(ref, render.OperatorGroup, "ResourceSetInputProvider")
	}
	return found
}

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
