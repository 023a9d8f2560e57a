package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/resourceset"
)

// purpose says what an object needs another for.
type purpose int

const (
	// forContent is a source, variables or values: it shapes what is applied.
	forContent purpose = iota
	forAccess
	forOrder
)

// reference is a field by which an object names another that it needs.
type reference struct {
	id       manifest.ID
	purpose  purpose
	optional bool
}

// references lists what one of Flux's objects needs, or the volume of a claim.
func references(object *render.Object) (found []reference) {
	own, spec := object.Ref.ID(), object.Data.Map("spec")
	if isClaim(object) {
		return []reference{{id: manifest.ID{Kind: "PersistentVolume", Name: spec.Text("volumeName")}}}
	}
	if !strings.HasSuffix(own.Group, ".fluxcd.io") && own.Group != render.OperatorGroup {
		return nil
	}
	add := func(p purpose, group, kind string, refs ...manifest.Object) {
		for _, ref := range refs {
			id := manifest.ID{Group: group, Kind: cmp.Or(ref.Text("kind"), kind), Namespace: cmp.Or(ref.Text("namespace"), own.Namespace), Name: ref.Text("name")}
			if id.Name != "" {
				found = append(found, reference{id, p, ref.Bool("optional")})
			}
		}
	}
	add(forContent, render.SourceGroup, "", append(spec.Maps("sources"), spec.Map("sourceRef"), spec.Map("chartRef"), spec.Map("chart", "spec", "sourceRef"))...)
	for _, include := range spec.Maps("include") {
		add(forContent, render.SourceGroup, "GitRepository", include.Map("repository"))
	}
	add(forContent, "", "", slices.Concat(spec.Maps("postBuild", "substituteFrom"), spec.Maps("valuesFrom"))...)
	add(forContent, render.OperatorGroup, "ResourceSetInputProvider", spec.Maps("inputsFrom")...)
	add(forAccess, "", "Secret", spec.Map("secretRef"), spec.Map("certSecretRef"), spec.Map("proxySecretRef"),
		spec.Map("verify", "secretRef"), spec.Map("decryption", "secretRef"), spec.Map("kubeConfig", "secretRef"))
	add(forAccess, "", "ConfigMap", spec.Map("kubeConfig", "configMapRef"))
	add(forOrder, own.Group, own.Kind, spec.Maps("dependsOn")...)
	return found
}

// referents lists the objects that shape what an owner applies, by way of others too, whether or not its render got to read them.
func (s side) referents(owner *render.Owner) (found []*render.Object) {
	var visit func(*render.Object)
	visit = func(user *render.Object) {
		for _, ref := range references(user) {
			if ref.purpose != forContent {
				continue
			}
			if object := s.maker(owner.Home, ref.id); object != nil && !slices.Contains(found, object) {
				found = append(found, object)
				visit(object)
			}
		}
	}
	visit(owner.Object)
	for _, provider := range s.List(owner.Home, render.OperatorGroup, "ResourceSetInputProvider") {
		if resourceset.Selects(owner.Data, provider.Data) {
			found = append(found, provider)
		}
	}
	return found
}

// maker gives the object of an identity, or the ArtifactGenerator that makes it, or nil.
func (s side) maker(cluster string, id manifest.ID) *render.Object {
	if id.Kind == "ExternalArtifact" {
		for _, generator := range s.List(cluster, "source.extensions.fluxcd.io", "ArtifactGenerator") {
			if slices.ContainsFunc(generator.Data.Maps("spec", "artifacts"), func(made manifest.Object) bool { return made.Text("name") == id.Name }) {
				return generator
			}
		}
	}
	return s.Get(cluster, id)
}
