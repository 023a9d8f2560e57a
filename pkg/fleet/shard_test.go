package fleet_test

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/plan"
)

const (
	shardClaim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default}," +
		" spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	shardFaults = "{apiVersion: v1, kind: ConfigMap, metadata: {name: typo, namespace: default}, date: {}}\n---\n" +
		"{apiVersion: example.com/v1, kind: Widget, metadata: {name: unknown, namespace: default}}"
)

// shardedRepositories gives two revisions of a project and of a plain repository, each
// with seven clusters. The head loses a claim and a cluster, and gains faults: one that all
// clusters share, one of a single cluster and, in the project, one of the whole repository.
func shardedRepositories() map[string]scenario.Scenario {
	const project = "{apiVersion: kustodian.io/v1, kind: Project, metadata: {name: shop}, spec: {dialect: opt-in%s}}"
	const cluster = "{apiVersion: kustodian.io/v1, kind: Cluster, metadata: {name: c%d}, spec: {git: {}, templates: [{name: %s}]}}"
	generated := map[string]string{
		"kustodian.yaml": fmt.Sprintf(project, ""),
		"templates/web/template.yaml": "{apiVersion: kustodian.io/v1, kind: Template, metadata: {name: web}," +
			" spec: {kustomizations: [{name: app, path: ./app, preservation: {mode: none}}]}}",
		"templates/web/app/objects.yaml": shardClaim,
	}
	plain := map[string]string{"apps/objects.yaml": shardClaim}
	for i := range 7 {
		generated[fmt.Sprintf("clusters/c%d/cluster.yaml", i)] = fmt.Sprintf(cluster, i, "web")
		plain[fmt.Sprintf("clusters/c%d/apps.yaml", i)] = kustomization("apps", "./apps", "flux-system")
	}
	generatedHead, plainHead := maps.Clone(generated), maps.Clone(plain)
	generatedHead["kustodian.yaml"] = fmt.Sprintf(project, ", no_such_key: 1")
	generatedHead["templates/web/app/objects.yaml"], plainHead["apps/objects.yaml"] = shardFaults, shardFaults
	generatedHead["clusters/c3/cluster.yaml"] = fmt.Sprintf(cluster, 3, "absent")
	plainHead["clusters/c3/more.yaml"] = kustomization("more", "./absent", "flux-system")
	delete(generatedHead, "clusters/c6/cluster.yaml")
	delete(plainHead, "clusters/c6/apps.yaml")
	return map[string]scenario.Scenario{"project": {Base: generated, Head: generatedHead}, "plain": {Base: plain, Head: plainHead}}
}

func shardOf(t *testing.T, index, count int) fleet.Shard {
	t.Helper()
	shard, err := fleet.ParseShard(fmt.Sprintf("%d/%d", index, count))
	if err != nil {
		t.Fatal(err)
	}
	return shard
}

// shardResult is a report, and a line for each thing that was rendered or changed.
type shardResult struct {
	finding.Report
	lines []string
}

func runShard(t *testing.T, command string, s scenario.Scenario, shard fleet.Shard) (r shardResult) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	if command == "plan" {
		revisions, err := fleet.OpenRevisions(scenario.Tree(s.Base), scenario.Tree(s.Head), fleet.Options{Shard: shard})
		must(err)
		const claim = "PersistentVolumeClaim/default/"
		p, err := plan.Make(t.Context(), revisions, plan.Options{Accept: []string{"c1:" + claim + "data", "c2:" + claim + "unused", "nowhere:" + claim + "data"}})
		must(err)
		for _, change := range p.Changes {
			for _, cluster := range change.Clusters {
				r.lines = append(r.lines, fmt.Sprint(cluster, change.Action, change.Object))
			}
		}
		r.Report = finding.Report{Findings: p.Findings, Summary: p.Summary.Summary}
		return r
	}
	clusters, err := fleet.Open(scenario.Tree(s.Head), fleet.Options{Shard: shard})
	must(err)
	if command == "check" {
		r.Report, err = clusters.Check(t.Context())
	} else {
		var out bytes.Buffer
		r.Findings, err = clusters.Stream(t.Context(), &out, fleet.JSONLines)
		r.lines = slices.Collect(strings.Lines(out.String()))
	}
	must(err)
	return r
}

func TestShardsTogetherEqualTheWhole(t *testing.T) {
	for name, s := range shardedRepositories() {
		for _, command := range []string{"check", "render", "plan"} {
			t.Run(name+"/"+command, func(t *testing.T) {
				whole := runShard(t, command, s, fleet.Shard{})
				repositoryWide := func(f finding.Finding) bool { return f.File == "kustodian.yaml" && f.Clusters == nil }
				if len(whole.Findings) == 0 || slices.ContainsFunc(whole.Findings, repositoryWide) != (name == "project") {
					t.Fatalf("the fixture lacks a finding: %+v", whole.Findings)
				}
				// Some of twelve shards must be empty.
				for _, count := range []int{1, 2, 3, 12} {
					var sum shardResult
					for index := 1; index <= count; index++ {
						part := runShard(t, command, s, shardOf(t, index, count))
						if index > 1 && slices.ContainsFunc(part.Findings, func(f finding.Finding) bool { return f.Clusters == nil && f.Code != plan.UnusedAccept }) {
							t.Errorf("shard %d/%d repeats a finding of the whole repository", index, count)
						}
						sum.Findings, sum.lines = append(sum.Findings, part.Findings...), append(sum.lines, part.lines...)
						sum.Summary.Clusters += part.Summary.Clusters
						sum.Summary.Objects += part.Summary.Objects
					}
					if got, want := finding.Merge(sum.Findings), finding.Merge(whole.Findings); !reflect.DeepEqual(got, want) {
						t.Errorf("%d shards found\n%+v\nand the whole run\n%+v", count, got, want)
					}
					slices.Sort(sum.lines)
					if slices.Sort(whole.lines); !slices.Equal(sum.lines, whole.lines) || sum.Summary.Clusters != whole.Summary.Clusters || sum.Summary.Objects != whole.Summary.Objects {
						t.Errorf("%d shards cover %+v %q, and the whole run %+v %q", count, sum.Summary, sum.lines, whole.Summary, whole.lines)
					}
				}
			})
		}
	}
}

func TestClusterKeepsItsShard(t *testing.T) {
	s := shardedRepositories()["plain"]
	delete(s.Head, "clusters/c0/apps.yaml")
	names := func(files map[string]string, shard fleet.Shard) (names []string) {
		clusters, err := fleet.Open(scenario.Tree(files), fleet.Options{Shard: shard})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range clusters.Clusters {
			if c.Name != "c0" && c.Name != "c6" {
				names = append(names, c.Name)
			}
		}
		return names
	}
	for index := 1; index <= 3; index++ {
		shard := shardOf(t, index, 3)
		if before, after := names(s.Base, shard), names(s.Head, shard); !slices.Equal(before, after) || len(before) == 5 {
			t.Errorf("shard %d had %q and, when two other clusters left, %q", index, before, after)
		}
	}
}

func ExampleParseShard() {
	for _, text := range []string{"2/4", "0/4"} {
		fmt.Println(fleet.ParseShard(text))
	}
	// Output:
	// {2 4} <nil>
	// {0 0} "0/4" is no shard: use I/N with I from 1 to N, such as 1/4
}
