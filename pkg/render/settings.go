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

// settings is how a cluster's controllers are set up.
type settings struct {
	version FluxVersion
	behaviour
	gates map[string]bool
}

type behaviour struct {
	// strict fails on a variable that is not set.
	strict bool
	// strictOperators also fails on one that is not set under an operator, as in ${X^^}.
	strictOperators bool
	// substringCrash panics on a substring of negative length.
	substringCrash bool
	// replaceImages replaces an entry of images, where newer releases merge it.
	replaceImages bool
}

var (
	controllerImage = regexp.MustCompile(`kustomize-controller:v1\.(\d+)(?:\.(\d+))?`)
	controller      = regexp.MustCompile(`(kustomize|helm|source)-controller`)
	sizeFlag        = regexp.MustCompile(`--helm-\w+-max-size`)
	featureGate     = regexp.MustCompile(`(\w+)=((?i)true|false)\b`)
)

// installation is what a cluster's objects say of its Flux.
type installation struct {
	version FluxVersion
	// patch is that of kustomize-controller, or negative if its image does not say. Flux's own patch releases count otherwise.
	patch     int
	arguments []string
}

// installationOf reads the installed controllers, or the Flux Operator's instance.
func installationOf(root Root, c *Cluster) installation {
	found := installation{patch: -1}
	for _, deployment := range c.List("", "apps", "Deployment") {
		for _, container := range deployment.Data.Maps("spec", "template", "spec", "containers") {
			image := container.Text("image")
			if m := controllerImage.FindStringSubmatch(image); m != nil {
				found.version, _ = ParseFluxVersion("2." + m[1])
				found.patch, _ = strconv.Atoi(cmp.Or(m[2], "-1"))
			}
			if controller.MatchString(image) {
				found.arguments = append(found.arguments, container.Texts("args")...)
			}
		}
	}
	for _, object := range slices.Concat(c.List("", OperatorGroup, "FluxInstance"), c.List("", HelmGroup, "HelmRelease"), root.Present) {
		instance, _ := InstanceSpec(object.Data)
		if version, err := ParseFluxVersion(instance.Text("distribution", "version")); err == nil {
			found.version = cmp.Or(found.version, version)
		}
		for _, patch := range instance.Maps("kustomize", "patches") {
			found.arguments = append(found.arguments, patch.Text("patch"))
		}
	}
	return found
}

func (r *Renderer) settingsOf(root Root, c *Cluster) settings {
	found := installationOf(root, c)
	s := settings{version: cmp.Or(r.opts.Flux, found.version, root.Flux, NewestFlux)}
	s.gates = map[string]bool{"StrictPostBuildSubstitutions": s.version >= 9}
	for _, m := range featureGate.FindAllStringSubmatch(strings.Join(found.arguments, " "), -1) {
		s.gates[m[1]] = strings.EqualFold(m[2], "true")
	}
	for _, flag := range sizeFlag.FindAllString(strings.Join(found.arguments, " "), -1) {
		s.gates[flag] = true
	}
	if found.version != s.version {
		found.patch = -1
	}
	s.strict = s.gates["StrictPostBuildSubstitutions"]
	s.strictOperators = s.strict && s.version >= 9
	// kustomize-controller merges images from 1.9.4 on, and survives the substring from 1.9.5 on.
	s.replaceImages = s.version < 9 || s.version == 9 && found.patch >= 0 && found.patch < 4
	s.substringCrash = s.version < 9 || s.version == 9 && found.patch < 5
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
