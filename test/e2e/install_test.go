//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
)

const modulePath = "github.com/keelson/keelson"

// sh runs a script in dir, with further variables, and returns its standard output.
func sh(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(append(cmd.Environ(), "CGO_ENABLED=0", "KEELSON_CACHE=off",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com"), env...)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

func mustRead(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func onPath() string {
	return "PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH")
}

func TestReleaseArchive(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	// Trimming paths would compile all of Kubernetes once more.
	sh(t, "../..", `go run ./internal/release -trimpath=false -version v1.2.3 -out "$DIST" `+runtime.GOOS+"/"+runtime.GOARCH, "DIST="+dist)
	name := fmt.Sprintf("keelson_1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	wantParts(t, mustRead(t, dist, "SHA256SUMS"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(mustRead(t, dist, name))), name))
	wantParts(t, sh(t, dist, "tar xzf "+name+"; test -s LICENSE; grep -q k8s.io/kubernetes THIRD_PARTY_LICENSES; ./keelson version; ./keelson init fleet; ./keelson check fleet"), "keelson v1.2.3 ", "0 errors")
}

// The working tree becomes a commit in a repository that stands for the module's own. No replace directive helps.
func TestInstallAndImportFromGit(t *testing.T) {
	t.Parallel()
	origin, dir := t.TempDir(), t.TempDir()
	// With a fixed date, equal files give one version, and the module cache does not grow.
	commit := strings.TrimSpace(sh(t, "../..", `git init -q --bare "$GIT_DIR"; export GIT_WORK_TREE=.; git add -A; git commit -qm snapshot; git rev-parse HEAD`,
		"GIT_DIR="+origin, "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z"))
	env := []string{
		"GOPRIVATE=" + modulePath, "GOBIN=" + dir, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + origin + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath,
	}
	wantParts(t, sh(t, dir, "go install "+modulePath+"/cmd/keelson@"+commit+"; ./keelson version; ./keelson init fleet; ./keelson check fleet", env...),
		commit[:12], "0 errors")

	var printed strings.Builder
	sh(t, dir, "go mod init example.com/importer; go get "+modulePath+"@"+commit, env...)
	for _, program := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(mustRead(t, "../../docs/library.md"), -1) {
		printed.WriteString(sh(t, dir, `printf %s "$PROGRAM" > main.go; go mod tidy; cd fleet; go run ..`, append(env, "PROGRAM="+program[1])...))
	}
	wantParts(t, printed.String(), "4 objects", "metadata.name")
	wantParts(t, sh(t, dir, "go list -m all", env...), "k8s.io/kubernetes")
}

// No container engine is at hand, so this runs the image's command without the image.
func TestImageCommandIsAFunction(t *testing.T) {
	t.Parallel()
	dockerfile := mustRead(t, "../../Dockerfile")
	wantParts(t, dockerfile, "\nUSER 65534:65534\n")
	var command []string
	for _, match := range regexp.MustCompile(`(?m)^(?:ENTRYPOINT|CMD) (\[.*\])$`).FindAllStringSubmatch(dockerfile, -1) {
		command = append(command, testenv.Objects(t, "words: "+match[1])[0].Texts("words")...)
	}
	const list = "{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}]}"
	wantParts(t, sh(t, t.TempDir(), `echo "$LIST" | `+strings.Join(command, " ")+` || echo "exit $?"`, onPath(), "LIST="+list, "HOME=/nonexistent"),
		"ResourceList", "results", "exit 1")
}

func TestShardedJobCoversEachClusterOnce(t *testing.T) {
	t.Parallel()
	job := testenv.Objects(t, mustRead(t, "../../deploy/sharded-check.yaml"))[0]
	container := job.Maps("spec", "template", "spec", "containers")[0]
	origin := t.TempDir()
	env := []string{onPath()}
	for _, variable := range container.Maps("env") {
		env = append(env, variable.Text("name")+"="+variable.Text("value"))
	}
	env = append(env, "REPOSITORY=file://"+origin, "REVISION="+strings.TrimSpace(sh(t, "../../examples/fleet",
		`cp -R . "$ORIGIN"; cd "$ORIGIN"; git init -q; git add .; git commit -qm fleet; git rev-parse HEAD`, "ORIGIN="+origin)))
	clusters := 0
	for index := range job.Get("spec", "completions").(int64) {
		script := strings.ReplaceAll(container.Texts("command")[2], "/tmp/fleet", "fleet")
		out := sh(t, t.TempDir(), strings.TrimSpace(script)+" -o json", append(env, fmt.Sprint("JOB_COMPLETION_INDEX=", index))...)
		n, _ := testenv.Objects(t, out)[0].Get("summary", "clusters").(int64)
		clusters += int(n)
	}
	if clusters != 3 {
		t.Errorf("the pods checked %d clusters of 3", clusters)
	}
}

func TestPreCommitHooks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sh(t, dir, "keelson init; keelson generate", onPath())
	hooks := testenv.Objects(t, "hooks:\n"+mustRead(t, "../../.pre-commit-hooks.yaml"))[0].Maps("hooks")
	for _, hook := range hooks {
		sh(t, dir, hook.Text("entry"), onPath())
	}
	sh(t, dir, "rm -r templates/web/app")
	for _, hook := range hooks {
		wantParts(t, sh(t, dir, hook.Text("entry")+` || echo "exit $?"`, onPath()), "exit 1")
	}
}
