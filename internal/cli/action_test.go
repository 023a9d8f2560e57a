package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
)

type pullComment struct {
	ID   int               `json:"id"`
	Body string            `json:"body"`
	User map[string]string `json:"user"`
}

// pullRequest is a checkout with a project in a sub-folder, and a mock of GitHub's API for its comments.
type pullRequest struct {
	t        *testing.T
	dir, api string

	mu       sync.Mutex
	comments []pullComment
}

func newPullRequest(t *testing.T) *pullRequest {
	p := &pullRequest{t: t, dir: t.TempDir()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /repos/shop/fleet/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		n := len(p.comments)
		p.must(json.NewEncoder(w).Encode(append([]pullComment{}, p.comments[min((page-1)*size, n):min(page*size, n)]...)))
	})
	mux.HandleFunc("POST /repos/shop/fleet/issues/7/comments", func(_ http.ResponseWriter, r *http.Request) {
		p.must(json.NewDecoder(r.Body).Decode(p.add("github-actions[bot]", "")))
	})
	mux.HandleFunc("PATCH /repos/shop/fleet/issues/comments/{id}", func(_ http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		p.must(json.NewDecoder(r.Body).Decode(&p.comments[id]))
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer may-write" && r.Method != http.MethodGet {
			http.Error(w, "Resource not accessible by integration", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.api = server.URL
	p.shell(`keelson init "our fleet" && git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm start &&
		git update-ref refs/remotes/origin/main HEAD`)
	return p
}

func (p *pullRequest) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Error(err)
	}
}

func (p *pullRequest) add(author, body string) *pullComment {
	p.comments = append(p.comments, pullComment{len(p.comments), body, map[string]string{"login": author}})
	return &p.comments[len(p.comments)-1]
}

// locked runs f while the mock is idle.
func (p *pullRequest) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *pullRequest) shell(script string) {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
}

// run runs the last step of action.yml as a runner would. It returns the log and then the job's summary.
func (p *pullRequest) run(wantExit int, with map[string]string, env ...string) string {
	p.t.Helper()
	top, err := filepath.Abs("../..")
	p.must(err)
	text, err := os.ReadFile(filepath.Join(top, "action.yml"))
	p.must(err)
	action := testenv.Objects(p.t, string(text))[0]
	steps := action.Maps("runs", "steps")
	for _, step := range steps {
		if strings.Contains(step.Text("run"), "${{") {
			p.t.Errorf("a script has an expression in its text: %s", step.Text("run"))
		}
	}
	inputs := map[string]string{}
	for name := range action.Map("inputs") {
		inputs[name] = action.Text("inputs", name, "default")
	}
	maps.Copy(inputs, map[string]string{"directory": "our fleet", "program": "keelson", "token": "may-write"})
	maps.Copy(inputs, with)

	step, temp := steps[len(steps)-1], p.t.TempDir()
	p.must(os.WriteFile(temp+"/event", []byte(`{"pull_request": {"number": 7}}`), 0o600))
	cmd := exec.Command("bash", "-c", step.Text("run"))
	cmd.Dir, cmd.Env = p.dir, slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + temp, "RUNNER_TEMP=" + temp, "GITHUB_ACTION_PATH=" + top,
		"GITHUB_API_URL=" + p.api, "GITHUB_REPOSITORY=shop/fleet", "GITHUB_BASE_REF=main",
		"GITHUB_EVENT_PATH=" + temp + "/event", "GITHUB_STEP_SUMMARY=" + temp + "/summary", "GITHUB_OUTPUT=" + temp + "/output",
	}, env)
	for variable := range step.Map("env") {
		cmd.Env = append(cmd.Env, variable+"="+inputs[strings.TrimPrefix(strings.Trim(step.Text("env", variable), "${} "), "inputs.")])
	}
	out, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != wantExit {
		p.t.Fatalf("exit code %d, want %d:\n%s", code, wantExit, out)
	}
	summary, _ := os.ReadFile(temp + "/summary") // a run with no plan has none
	return string(out) + string(summary)
}

// want checks the number of comments, and a part of the last.
func (p *pullRequest) want(count int, part string) {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.comments) != count || count > 0 && !strings.Contains(p.comments[count-1].Body, part) {
		p.t.Fatalf("want %d comments, the last with %q; got %d: %+v", count, part, len(p.comments), p.comments[max(len(p.comments)-1, 0):])
	}
}

func TestActionReplacesItsComment(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t)
	p.locked(func() {
		for i := range 120 {
			p.add("reviewer", fmt.Sprint("comment ", i))
		}
	})
	p.shell(`sed -i.old 's/replicas: 2/replicas: 3/' "our fleet/clusters/dev/cluster.yaml"`)
	p.run(0, nil)
	p.want(121, "nothing blocks")
	p.want(121, "replicas")

	// Someone else's copy of the comment comes first, and is not ours to replace.
	p.locked(func() { p.comments[0].Body = p.comments[120].Body })
	p.shell(`echo 'spek: {}' >> "our fleet/templates/web/app/service.yaml"`)
	if out := p.run(1, nil); !strings.Contains(out, "::error title=unknown-field,file=our fleet/templates/web/app/service.yaml,line=") {
		t.Errorf("no annotation in:\n%s", out)
	}
	p.want(121, "this change has errors")

	p.run(2, map[string]string{"base": "absent"})
	p.want(121, "could not be made")

	// Another job has a comment of its own.
	p.run(0, map[string]string{"shard": "1/1000000"})
	p.want(122, "nothing blocks")
}

func TestActionWithoutAComment(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t)
	if out := p.run(0, map[string]string{"token": "of-a-fork"}); !strings.Contains(out, "could not be posted") || !strings.Contains(out, "### keelson plan") || strings.Contains(out, "of-a-fork") {
		t.Errorf("a token that may only read:\n%s", out)
	}
	if out := p.run(0, map[string]string{"comment": "false", "args": "--cluster=dev\r\n\n  --kubernetes-version=1.33\n"}); !strings.Contains(out, "### keelson plan") || !strings.Contains(out, "1.33") {
		t.Errorf("comment: false:\n%s", out)
	}
	if out := p.run(0, nil, "GITHUB_BASE_REF="); strings.Contains(out, "keelson plan") {
		t.Errorf("a push:\n%s", out)
	}
	p.want(0, "")
}

func TestActionFailsOnAPossibleLoss(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t)
	p.shell(`file="our fleet/templates/web/app/namespace.yaml"
		echo '{apiVersion: v1, kind: Namespace, metadata: {name: old}}' > "$file"
		echo '      preservation: {mode: none}' >> "our fleet/templates/web/template.yaml"
		git add . && git -c user.name=test -c user.email=test@example.com commit -qm namespace && rm "$file"`)
	if out := p.run(1, map[string]string{"base": "HEAD"}); !strings.Contains(out, "::error title=keelson plan::The plan blocks this change") {
		t.Errorf("no error in:\n%s", out)
	}
	p.want(1, "### keelson plan: this change may destroy data")
	p.run(0, map[string]string{"base": "HEAD", "plan-args": "--accept-loss=Namespace/web"})
	p.want(1, "that is accepted")
}

func TestActionTakesInputsAsText(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t)
	const text = "$(touch ran)`touch ran`\"; touch ran; ' *"
	for _, input := range []string{"directory", "base", "fail-on", "shard", "args", "plan-args"} {
		p.run(2, map[string]string{input: text, "comment-key": text, "comment-author": text})
	}
	p.run(2, nil, "GITHUB_BASE_REF="+text)
	p.shell("test ! -e ran")
}
