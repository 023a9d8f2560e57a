package validate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

func TestFluxObjectsAreHeldToTheirRelease(t *testing.T) {
	const (
		release   = "helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {interval: 1m, chart: {spec: {chart: a, sourceRef: {kind: HelmRepository, name: a}%s}}}"
		images    = "image.toolkit.fluxcd.io/%s, kind: ImageRepository, spec: {image: a, interval: 1m%s}"
		generator = "source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, spec: {sources: [{alias: a, kind: GitRepository, name: a}], " +
			"artifacts: [{name: '%s', copy: [{from: '@a/b', to: '@artifact/'}]}]%s}"
	)
	validator := validate.New(schema.Newest(), validate.Flux)
	for text, refusedBy := range map[string]string{
		fmt.Sprintf(release, ""):                                                 "",
		fmt.Sprintf(release, ", secretRef: {name: a}"):                           "8 9",
		"notification.toolkit.fluxcd.io/v1, kind: Provider, spec: {type: slack}": "8 9",
		fmt.Sprintf(images, "v1", ""):                                            "",
		fmt.Sprintf(images, "v1beta2", ""):                                       "9 10",
		fmt.Sprintf(images, "v1", ", colour: red"):                               "8 9 10",
		fmt.Sprintf(generator, "a-{app}", ", pathPattern: '@a/apps/{app}'"):      "8",
		fmt.Sprintf(generator, "A", ""):                                          "8 9 10",
	} {
		object := testenv.Objects(t, "{metadata: {name: a}, apiVersion: "+text+"}")[0]
		var got []string
		for minor := 8; minor <= 10; minor++ {
			if append(validator.Object(object, schema.FluxCRDs()), validate.ForFlux(object, schema.FluxCRDs(), minor)...).Refused() {
				got = append(got, fmt.Sprint(minor))
			}
		}
		if strings.Join(got, " ") != refusedBy {
			t.Errorf("%s: refused by %v, want %s", text, got, refusedBy)
		}
	}
}
