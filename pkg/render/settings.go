package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/pkg/manifest"
)

// FluxVersion is a minor release of Flux 2: 8 stands for 2.8. Zero means unknown.
type FluxVersion int

// NewestFlux is the newest release whose behaviour is known.
const NewestFlux FluxVersion = 9

var fluxVersionForm = regexp.MustCompile(`^v?2\.(\d{1,3})([.@-].*)?$`)

// ParseFluxVersion reads "2.8" or "v2.8.8". Flux 2.0 behaves as 2.1 does, and is read as that.
func ParseFluxVersion(text string) (FluxVersion, error) {
	m := fluxVersionForm.FindStringSubmatch(text)
	if m == nil {
		return 0, fmt.Errorf("%q is not a Flux version such as %s", text, NewestFlux)
	}
	minor, err := strconv.Atoi(m[1])
	return FluxVersion(max(minor, 1)), err
}

func (v FluxVersion) String() string { return "2." + strconv.Itoa(int(v)) }

// settings is how a cluster's kustomize-controller is set up.
type settings struct {
	version FluxVersion
	behaviour
	// untrackedCharts is helm-controller's gate that keeps digests out of chart versions.
	untrackedCharts bool
}

type behaviour struct {
	// strict fails on a variable that is not set.
	strict bool
	// strictOperators also fails on one that is not set under an operator, as in ${X^^}.
	strictOperators bool
	// substringCrash panics on a substring of negative length. A late patch of 2.9 mends that.
	substringCrash bool
	// replaceImages replaces an entry of images, where newer releases merge it.
	replaceImages bool
}

var (
	controllerImage = regexp.MustCompile(`kustomize-controller:v1\.(\d+)`)
	strictGate      = regexp.MustCompile(`StrictPostBuildSubstitutions=(true|false)`)
)

// settingsOf reads the version and feature gates from the installed controller,
// or from the Flux Operator's instance.
func (r *Renderer) settingsOf(root Root, c *Cluster) settings {
	var found FluxVersion
	var arguments []string
	for _, deployment := range c.List("", "apps", "Deployment") {
		for _, container := range deployment.Data.Maps("spec", "template", "spec", "containers") {
			if m := controllerImage.FindStringSubmatch(container.Text("image")); m != nil {
				found, _ = ParseFluxVersion("2." + m[1])
			}
			if image := container.Text("image"); strings.Contains(image, "kustomize-controller") || strings.Contains(image, "helm-controller") {
				arguments = append(arguments, container.Texts("args")...)
			}
		}
	}
	for _, object := range slices.Concat(c.List("", OperatorGroup, "FluxInstance"), c.List("", HelmGroup, "HelmRelease"), root.Present) {
		instance, _ := InstanceSpec(object.Data)
		if version, err := ParseFluxVersion(instance.Text("distribution", "version")); err == nil {
			found = cmp.Or(found, version)
		}
		for _, patch := range instance.Maps("kustomize", "patches") {
			arguments = append(arguments, patch.Text("patch"))
		}
	}
	s := settings{version: cmp.Or(r.opts.Flux, found, root.Flux, NewestFlux)}
	s.strict, s.replaceImages = s.version >= 9, s.version < 9
	s.untrackedCharts = strings.Contains(strings.Join(arguments, " "), "DisableChartDigestTracking=true")
	for _, m := range strictGate.FindAllStringSubmatch(strings.Join(arguments, " "), -1) {
		s.strict = m[1] == "true"
	}
	s.strictOperators, s.substringCrash = s.strict && s.version >= 9, s.version <= 9
	return s
}

// InstanceSpec returns the spec of a FluxInstance and its path in data, which
// may be the instance, a HelmRelease of its chart, or that chart's values.
func InstanceSpec(data manifest.Object) (manifest.Object, []string) {
	keys := []string{"instance"}
	switch id := data.ID(); {
	case id.Is(OperatorGroup, "FluxInstance"):
		return data.Map("spec"), []string{"spec"}
	case id.Is(HelmGroup, "HelmRelease"):
		keys = []string{"spec", "values", "instance"}
	case id.Kind != "":
		return nil, nil
	}
	if spec := data.Map(keys...); spec["sync"] != nil || spec["distribution"] != nil {
		return spec, keys
	}
	return nil, nil
}
