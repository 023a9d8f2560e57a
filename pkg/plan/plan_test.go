package plan_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/plan"
)

func makePlan(t *testing.T, base, head map[string]string) *plan.Plan {
	t.Helper()
	revisions, err := fleet.OpenRevisions(scenario.Tree(base), scenario.Tree(head), fleet.Options{})
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.Make(t.Context(), revisions, plan.Options{DataKinds: []string{"stores.trial.example.com"}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Each scenario must have exactly the errors that it lists, and at least the changes and other warnings.
func TestScenarios(t *testing.T) {
	for name, file := range scenario.Files(t, "testdata/scenarios") {
		t.Run(name, func(t *testing.T) {
			s := scenario.Read(t, file, "trial")
			p := makePlan(t, s.Base, s.Head)
			var said []string
			for _, change := range p.Changes {
				said = append(said, fmt.Sprint(change.Action, " ", change.Object))
			}
			for _, f := range p.Findings {
				said = append(said, fmt.Sprint(f.Code, " ", f.Object))
				if f.Severity == finding.Error {
					said = append(said, fmt.Sprint("blocks ", f.Object))
				}
				switch {
				case f.Severity != finding.Error:
					if slices.Contains([]finding.Code{plan.DataLoss, plan.PossibleLoss, plan.Cascade, plan.StillNeeded, plan.ImmutableField}, f.Code) {
						t.Errorf("does not block: %+v", f)
					}
				case !slices.Contains(s.Expect[string(f.Code)], f.Object.String()):
					t.Errorf("a false alarm: %s %s: %s", f.Code, f.Object, f.Message)
				case f.Line == 0 || f.Code == plan.DataLoss && f.Hint == "":
					t.Errorf("no line or no hint: %+v", f)
				}
			}
			for word, objects := range s.Expect {
				for _, object := range objects {
					if !scenario.IsForLab(word) && !slices.Contains(said, word+" "+object) {
						t.Errorf("no %s %s among %q", word, object, said)
					}
				}
			}
			if same := makePlan(t, s.Head, s.Head); len(same.Changes) > 0 || same.Summary.Errors+same.Summary.Warnings > 0 {
				t.Errorf("a revision differs from itself: %+v", same)
			}
		})
	}
}

func ExampleMake() {
	const claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}"
	base := scenario.Tree(map[string]string{"live/claim.yaml": claim, "live/settings.yaml": settings})
	head := scenario.Tree(map[string]string{"live/settings.yaml": settings})

	revisions, err := fleet.OpenRevisions(base, head, fleet.Options{Paths: []string{"live"}})
	if err != nil {
		panic(err)
	}
	p, err := plan.Make(context.Background(), revisions, plan.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Changes[0].Action, p.Changes[0].Object)
	fmt.Println(p.Findings[0].Code, p.Findings[0].Position)
	// Output:
	// delete PersistentVolumeClaim/default/data
	// data-loss live/claim.yaml:1:64
}
