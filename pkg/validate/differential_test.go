package validate_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the mutations")
	mutants = flag.Int("mutants", 40, "mutants of each valid object")
)

// bench is a real server, and the validator that should agree with it.
type bench struct {
	*testenv.Cluster
	minor     schema.Minor
	crds      *schema.CRDs
	validator *validate.Validator
}

func newBench(t *testing.T) bench {
	b := bench{Cluster: testenv.Start(t), crds: testCRDs()}
	b.minor = must(schema.ParseMinor(must(discovery.NewDiscoveryClientForConfigOrDie(b.Config).ServerVersion()).GitVersion))
	b.validator = validate.New(b.minor, validate.Kubectl)
	for _, object := range validObjects() {
		if id := object.ID(); b.crds.Find(id.Group, id.Kind) != nil {
			crd := b.crds.Find(id.Group, id.Kind).Object()
			name := crd.Text("spec", "names", "plural") + "." + id.Group
			b.ApplyObject(t, crd.With("apiextensions.k8s.io/v1", "apiVersion").With("CustomResourceDefinition", "kind").With(name, "metadata", "name").Without("status"))
		}
	}
	return b
}

// dryRun is what kubectl apply --server-side --dry-run=server --validate=strict sends.
func dryRun(ctx context.Context, resource dynamic.ResourceInterface, object manifest.Object) error {
	if object.Name() == "" && object.Text("metadata", "generateName") != "" {
		_, err := resource.Create(ctx, &unstructured.Unstructured{Object: object}, metav1.CreateOptions{DryRun: []string{"All"}, FieldValidation: "Strict"})
		return err
	}
	_, err := resource.Patch(ctx, object.Name(), types.ApplyPatchType, must((&unstructured.Unstructured{Object: object}).MarshalJSON()),
		metav1.PatchOptions{DryRun: []string{"All"}, FieldValidation: "Strict", FieldManager: testenv.FieldManager, Force: new(true)})
	return err
}

// tally counts how often the validator and the server agree.
type tally struct {
	sync.Mutex
	total, refused, differ int
}

func (c *tally) add(t *testing.T, what string, problems validate.Problems, serverErr error) {
	c.Lock()
	defer c.Unlock()
	c.total++
	if serverErr != nil {
		c.refused++
	}
	if problems.Refused() != (serverErr != nil) {
		c.differ++
		t.Logf("%s\n\tserver: %.300v\n\tkeelson: %v", what, serverErr, describeAll(problems))
	}
}

func (c *tally) require(t *testing.T, least int) {
	t.Logf("agreed on %d of %d objects, of which the server refused %d", c.total-c.differ, c.total, c.refused)
	if c.total < least || c.differ*100 > c.total || c.refused*5 < c.total || c.refused*5 > c.total*4 {
		t.Errorf("want 99%% agreement on %d or more objects, with 20%% to 80%% of them refused", least)
	}
}

func describeAll(problems validate.Problems) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, describe(p))
	}
	return strings.Join(lines, "\n")
}

func TestAgreesWithARealServer(t *testing.T) {
	b, objects := newBench(t), validObjects()

	t.Run("every kind has an object", func(t *testing.T) {
		for _, list := range must(discovery.NewDiscoveryClientForConfigOrDie(b.Config).ServerPreferredResources()) {
			for _, resource := range list.APIResources {
				if slices.Contains(resource.Verbs, "create") && !slices.ContainsFunc(objects, func(o manifest.Object) bool {
					return o.APIVersion() == list.GroupVersion && o.Kind() == resource.Kind
				}) {
					t.Errorf("testdata/valid.yaml has no %s %s", list.GroupVersion, resource.Kind)
				}
			}
		}
	})

	// Requests such as a TokenReview cannot be applied, so they get one try and no mutants.
	var stored []manifest.Object
	resources := map[manifest.Ref]dynamic.ResourceInterface{}
	t.Run("create", func(t *testing.T) {
		var count tally
		for i, object := range objects {
			resource := must(b.Resource(object.Ref()))
			problems, err := b.validator.Object(object, b.crds), dryRun(t.Context(), resource, object)
			if request := object.Kind() == "Binding" || strings.HasSuffix(object.Kind(), "Review"); problems.Refused() != request || (err != nil) != request {
				t.Errorf("%s: server: %v; keelson: %s", object.Ref(), err, describeAll(problems))
			} else if !request {
				stored, resources[object.Ref()] = append(stored, object), resource
				m, shape := mutator{rand.New(rand.NewPCG(*seed, uint64(i)))}, shapeOf(object, b.minor, b.crds)
				for range *mutants {
					mutant, change := m.mutate(object, shape)
					count.add(t, object.Kind()+": "+change, b.validator.Object(mutant, b.crds), dryRun(t.Context(), resource, mutant))
				}
			}
		}
		count.require(t, 2000)
	})

	t.Run("update", func(t *testing.T) {
		var count tally
		for _, object := range stored {
			must(resources[object.Ref()].Apply(t.Context(), object.Name(), &unstructured.Unstructured{Object: object}, metav1.ApplyOptions{FieldManager: testenv.FieldManager}))
			if object.Kind() == "PersistentVolumeClaim" {
				b.Patch(t, object.Ref(), parse("status: {phase: Bound, capacity: {storage: 10Gi}}"), "status")
			}
		}
		for i, old := range stored {
			live := must(resources[old.Ref()].Get(t.Context(), old.Name(), metav1.GetOptions{})).Object
			if problems := append(b.validator.Update(old, old, b.crds), b.validator.Update(live, old, b.crds)...); problems.Refused() {
				t.Errorf("%s cannot be applied over itself: %s", old.Ref(), describeAll(problems))
			}
			m, shape := mutator{rand.New(rand.NewPCG(*seed+1, uint64(i)))}, shapeOf(old, b.minor, b.crds)
			for range *mutants {
				if mutant, change := m.mutate(old, shape); mutant.Name() == old.Name() {
					count.add(t, old.Kind()+": "+change, b.validator.Update(old, mutant, b.crds), dryRun(t.Context(), resources[old.Ref()], mutant))
				}
			}
		}
		count.require(t, 1500)
	})
}
