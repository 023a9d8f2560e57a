package validate

import (
	"fmt"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
)

// fluxAddition is a field, or some values of a field, that an embedded CRD has and earlier releases of Flux 2 lack.
type fluxAddition struct {
	since  int
	kind   string
	field  manifest.Path
	values []string
}

var fluxAdditions = slices.Concat([]fluxAddition{
	{9, "ArtifactGenerator", manifest.Keys("spec", "commonMetadata"), nil},
	{9, "ArtifactGenerator", manifest.Keys("spec", "pathPattern"), nil},
	{9, "ImageUpdateAutomation", manifest.Keys("spec", "git", "commit", "signingKey", "type"), nil},
	{10, "Alert", manifest.Keys("apiVersion"), []string{"notification.toolkit.fluxcd.io/v1"}},
	{10, "Provider", manifest.Keys("apiVersion"), []string{"notification.toolkit.fluxcd.io/v1"}},
	{10, "Provider", manifest.Keys("spec", "type"), []string{"incident.io", "zoom"}},
	{10, "HelmRelease", manifest.Keys("spec", "chart", "kind"), nil},
	{10, "HelmRelease", manifest.Keys("spec", "chart", "spec", "verify", "matchOIDCIdentity"), nil},
	{10, "HelmRelease", manifest.Keys("spec", "chart", "spec", "verify", "trustedRootSecretRef"), nil},
}, inlineOCIFields())

// inlineOCIFields are those with which a HelmRelease describes an OCIRepository in place of a HelmChart.
func inlineOCIFields() (additions []fluxAddition) {
	for _, key := range []string{
		"certSecretRef", "ignore", "insecure", "layerSelector", "provider", "proxySecretRef", "ref", "secretRef", "serviceAccountName", "suspend", "timeout", "url",
	} {
		additions = append(additions, fluxAddition{10, "HelmRelease", manifest.Keys("spec", "chart", "spec", key), nil})
	}
	return additions
}

// ForFlux reports what an embedded Flux CRD lets pass, and the CRD of Flux
// 2.minor would not. It adds to [Validator.Object], which knows no Flux version.
// It knows the differences among Flux 2.8, 2.9 and 2.10.
func ForFlux(object manifest.Object, crds *schema.CRDs, minor int) (problems Problems) {
	id := object.ID()
	if crd := crds.Find(id.Group, id.Kind); crd == nil || crd.Origin == "" {
		return nil
	}
	const otherRelease = "if the cluster runs another release, name it with --flux-version"
	if object.APIVersion() == "image.toolkit.fluxcd.io/v1beta2" && minor >= 9 {
		problems = append(problems, refusal(RemovedAPI, manifest.Keys("apiVersion"), object.APIVersion()+" was removed in Flux 2.9",
			"use image.toolkit.fluxcd.io/v1; "+otherRelease))
	}
	for _, added := range fluxAdditions {
		if added.kind != id.Kind || minor >= added.since {
			continue
		}
		value, written := added.field.In(object)
		needs := fmt.Sprintf(" needs Flux 2.%d or later, not 2.%d", added.since, minor)
		if text, _ := value.(string); slices.Contains(added.values, text) {
			problems = append(problems, refusal(InvalidValue, added.field, subject(added.field)+show(text)+needs, otherRelease))
		} else if written && added.values == nil {
			problems = append(problems, refusal(UnknownField, added.field, "the field "+subject(added.field)+needs, otherRelease))
		}
	}
	return problems
}
