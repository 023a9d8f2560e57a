package gitref_test

import (
	"strings"
	"testing"
	"time"

	"github.com/keelson/keelson/internal/gitref"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestTheFirstFieldThatIsSetCounts(t *testing.T) {
	ref := map[string]any{"commit": "abc", "name": "refs/tags/a^{}", "tag": "v1.0.0", "semver": "1.x", "branch": "main"}
	for _, step := range []struct {
		field string
		want  gitref.Ref
	}{
		{"commit", gitref.Ref{Commit: "abc"}},
		{"name", gitref.Ref{Name: "refs/tags/a"}},
		{"tag", gitref.Ref{Name: "refs/tags/v1.0.0"}},
		{"semver", gitref.Ref{Range: "1.x"}},
		{"branch", gitref.Ref{Name: "refs/heads/main"}},
		{"", gitref.Ref{Name: "refs/heads/master"}},
	} {
		if got := gitref.Of(manifest.Object{"spec": map[string]any{"ref": ref}}); got != step.want {
			t.Errorf("%v: got %+v, want %+v", ref, got, step.want)
		}
		delete(ref, step.field)
	}
}

func TestPick(t *testing.T) {
	for _, c := range []struct{ versionRange, oldestFirst, want string }{
		{"1.x", "v1.10.0 v1.9.0 v2.0.0 latest", "v1.10.0"},
		{">=2025.0.0", "v2025.9.1 v2026.01.2", "v2026.01.2"},
		{"2.0.x", "2.0.0+1 2.0.0+2", "2.0.0+2"},
		{"2.0.x", "2.0.0+2 2.0.0+1", "2.0.0+1"},
		{"1.0.0", "1.0.0 v1.0.0", "v1.0.0"},
		{"*", "1.0.0 1.1.0-rc.1 1.2 3 1.3.0_1", "1.0.0"},
		{">=1.0.0-0", "1.0.0 1.1.0-rc.1", "1.1.0-rc.1"},
		{"3.x", "1.0.0", ""},
		{"newest", "newest", ""},
	} {
		var tags []gitref.Tag
		for i, name := range strings.Fields(c.oldestFirst) {
			tags = append(tags, gitref.Tag{Name: name, Committed: time.Unix(int64(i), 0)})
		}
		if got, err := gitref.Pick(c.versionRange, tags); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s of %s: got %q, %v; want %q", c.versionRange, c.oldestFirst, got, err, c.want)
		}
	}
}
