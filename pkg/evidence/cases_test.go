package evidence_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// recording is one write that was made against real Flux, Argo CD or Helm, and what became of it.
type recording struct {
	name            string
	change          guard.Change
	cluster, source evidence.Saved
	now             time.Time
	outcomes        []string
}

func loadRecordings(t testing.TB) []recording {
	t.Helper()
	files, err := filepath.Glob("testdata/recorded/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	var all []recording
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		docs, err := manifest.Parse(file, data)
		if err != nil {
			t.Fatal(err)
		}
		o, err := docs[0].Object(manifest.Kubectl)
		if err != nil {
			t.Fatal(err)
		}
		now, _ := time.Parse(time.RFC3339, o.Text("now"))
		all = append(all, recording{
			name:    filepath.Base(file[:len(file)-len(".json")]),
			change:  guard.Change{Before: o.Map("before"), After: o.Map("after"), Manager: o.Text("manager"), Subresource: o.Text("subresource")},
			cluster: o.Maps("objects"), source: o.Maps("source"), now: now, outcomes: o.Texts("outcomes"),
		})
	}
	return all
}

func (r recording) judge(t testing.TB) guard.Verdict {
	t.Helper()
	g := evidence.Gatherer{Reader: r.cluster, Search: true, Now: r.now}
	if len(r.source) > 0 {
		var err error
		if g.Sources, err = evidence.LoadSources(writeList(t, r.source)); err != nil {
			t.Fatal(err)
		}
	}
	return guard.Judge(r.change, g.Gather(t.Context(), r.change))
}

func writeList(t testing.TB, objects []manifest.Object) string {
	t.Helper()
	text, err := json.Marshal(manifest.Object{"apiVersion": "v1", "kind": "List", "items": append([]manifest.Object{}, objects...)})
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "objects.json")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestRecordedWrites(t *testing.T) {
	for _, r := range loadRecordings(t) {
		if v := r.judge(t); !slices.Contains(r.outcomes, string(v.Outcome)) {
			t.Errorf("%s: got %s, want %s: %s", r.name, v.Outcome, r.outcomes, v.Reason)
		}
	}
}

// The managedFields of the written object name the writer, but for a scale that leaves no entry.
func TestRecordedWritesWithoutManager(t *testing.T) {
	for _, r := range loadRecordings(t) {
		r.change.Manager = ""
		if r.name != "ks-scale-undeclared" {
			r.change.Subresource = ""
		}
		if v := r.judge(t); !slices.Contains(r.outcomes, string(v.Outcome)) {
			t.Errorf("%s: got %s, want %s: %s", r.name, v.Outcome, r.outcomes, v.Reason)
		}
	}
}

func TestRecordedWritesWithoutSource(t *testing.T) {
	// Only the source tells these. Every other write is judged as with it.
	differ := map[string]guard.Outcome{
		"hr-disabled-cr-csa": guard.Unknown, "hr-disabled-declared-csa": guard.Unknown, "hr-enabled-cr-csa": guard.Unknown,
		"ks-remove-foreign-key": guard.Unknown, "ks-second-write-declared": guard.Unknown, "ks-disabled-source": guard.Undone,
	}
	for _, r := range loadRecordings(t) {
		r.source = nil
		if outcome, ok := differ[r.name]; ok {
			r.outcomes = []string{string(outcome)}
		}
		if v := r.judge(t); !slices.Contains(r.outcomes, string(v.Outcome)) {
			t.Errorf("%s: got %s, want %s: %s", r.name, v.Outcome, r.outcomes, v.Reason)
		}
	}
}

// An object that was saved without its managedFields may lose precision, but never safety.
func TestRecordedWritesWithoutManagedFields(t *testing.T) {
	for _, r := range loadRecordings(t) {
		r.change.Before = r.change.Before.Without("metadata", "managedFields")
		r.change.After = r.change.After.Without("metadata", "managedFields")
		for range 2 {
			if v := r.judge(t); v.Outcome == guard.Stays && !slices.Contains(r.outcomes, "stays") {
				t.Errorf("%s: got stays, want %s: %s", r.name, r.outcomes, v.Reason)
			}
			r.source = nil
		}
	}
}
