package plan_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/plan"
	"github.com/keelson/keelson/pkg/render"
)

func TestASuppliedValueDoesNotStandForTwo(t *testing.T) {
	s := scenario.Read(t, "testdata/scenarios/name-from-outside.txtar", "trial")
	encrypted := func(suffix, other string) map[string]string {
		files := maps.Clone(s.Base)
		files["cluster/db.yaml"] = strings.Replace(files["cluster/db.yaml"], "name: blue", "name: sealed", 1)
		files["cluster/sealed.yaml"] = `{apiVersion: v1, kind: Secret, metadata: {name: sealed, namespace: trial}, sops: {mac: "` + suffix + other + `"},
  stringData: {suffix: "ENC[AES256_GCM,data:` + suffix + `]", other: "ENC[AES256_GCM,data:` + other + `]"}}`
		files[scenario.SyncFile] = strings.Replace(files[scenario.SyncFile], "prune: true", "prune: true, decryption: {provider: sops}", 1)
		return files
	}
	for name, c := range map[string]struct {
		base, head map[string]string
		mayLose    bool
	}{
		"another Secret outside Git": {s.Base, s.Head, true},
		"its ciphertext changes":     {encrypted("a", "a"), encrypted("b", "a"), true},
		"another ciphertext changes": {encrypted("a", "a"), encrypted("a", "b"), false},
	} {
		for _, variables := range []map[string]string{nil, {"suffix": "north"}} {
			revisions, err := fleet.OpenRevisions(scenario.Tree(c.base), scenario.Tree(c.head), fleet.Options{Render: render.Options{Variables: variables}})
			if err != nil {
				t.Fatal(err)
			}
			p, err := plan.Make(t.Context(), revisions, plan.Options{})
			if err != nil || p.Has(plan.PossibleLoss) != c.mayLose || p.Has(plan.DataLoss) || (p.Summary.Errors > 0) != c.mayLose {
				t.Errorf("%s, with %v: got %+v, %v", name, variables, p, err)
			}
		}
	}
}
