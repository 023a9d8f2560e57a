package validate_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/validate"
)

func TestObjectsThatEtcdRefuses(t *testing.T) {
	b := newBench(t)
	for _, size := range []int{1400 << 10, 1600 << 10} {
		text := strings.Repeat("x", size)
		for _, object := range []manifest.Object{
			valid("HelmRelease").With(map[string]any{"text": text}, "spec", "values"),
			valid("Deployment").With([]any{map[string]any{"name": "a", "image": "a", "args": []any{text}}}, "spec", "template", "spec", "containers"),
		} {
			object = object.With(fmt.Sprint("large-", size), "metadata", "name")
			_, err := must(b.Resource(object.Ref())).Apply(t.Context(), object.Name(), &unstructured.Unstructured{Object: object}, metav1.ApplyOptions{FieldManager: testenv.FieldManager})
			problems := b.validator.Object(object, b.crds)
			if tooLarge := size > 1500<<10; (err != nil) != tooLarge || problems.Refused() != tooLarge || tooLarge && problems[0].Code != validate.TooLarge {
				t.Errorf("%s: server: %.200v; keelson: %.200s", object.Ref(), err, describeAll(problems))
			}
		}
	}
}
