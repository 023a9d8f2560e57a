//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
)

// pages gives the text of the README and of each page of the manual, by file.
func pages(t *testing.T) map[string]string {
	t.Helper()
	files, _ := filepath.Glob("../../docs/*.md")
	texts := map[string]string{}
	for _, file := range append(files, "../../README.md") {
		texts[file] = mustRead(t, file)
	}
	return texts
}

var (
	shellBlock  = regexp.MustCompile("(?s)```(?:sh|console)\n(.*?)```")
	commandLine = regexp.MustCompile(`(?m)^\s*(?:\$ )?((?:helm template [^|]*\| )?(?:keelson|go run ./cmd/keelson) [a-z].*?)(?: \| (?:jq|dot) .*)?$`)
	// needsCluster finds the commands that reach a cluster or run until stopped.
	needsCluster = regexp.MustCompile(`^keelson (guard|serve|webhook|crds)\b`)
)

// docsWorkspace is a project in Git with the files that the examples name.
const docsWorkspace = `mkdir -p work/crds work/schemas work/chart/templates apps; cd work
cp -R "$REPO/examples/fleet/." .; cp -R "$REPO/examples" .
cp -R "$REPO/examples/flux/infrastructure" deploy; cp -R deploy apps; cp deploy/* chart/templates
echo '{apiVersion: v2, name: web, version: 1.0.0}' > chart/Chart.yaml
echo '{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: []}' > resource-list.yaml
echo '{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.a.example},
  spec: {group: a.example, scope: Cluster, names: {kind: A, plural: as}, versions: [{name: v1, served: true}]}}' | tee crds/a.yaml > crds.yaml
keelson render --cluster dev --kind Deployment > chart/templates/web.yaml
echo '{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: shop},
  spec: {interval: 1h, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}}' > generated/dev/web.yaml
git init -q -b main; git add .; git commit -qm one; git commit -qm two --allow-empty; git branch origin/main`

// Each command that the manual or a command's help shows must run, and end in a result and not in wrong usage.
// Of those that need a cluster, which other tests run, only the flags are read.
func TestDocumentedCommandsRun(t *testing.T) {
	t.Parallel()
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	env := []string{onPath() + string(os.PathListSeparator) + filepath.Dir(testenv.Tool(t, "helm")), "REPO=" + repo, "HOME=" + dir, "KEELSON_CACHE=" + t.TempDir()}
	sh(t, dir, docsWorkspace, env...)
	var shown strings.Builder
	shown.WriteString(sh(t, dir, `for name in $(keelson __complete '' | cut -f1 | grep -v -e : -e completion); do keelson help "$name" | sed -n '/^Examples:/,$p'; done`, env...))
	for _, text := range pages(t) {
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			shown.WriteString(block[1])
		}
	}
	var commands []string
	for _, match := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(shown.String(), "\\\n", ""), -1) {
		command := needsCluster.ReplaceAllString(strings.Replace(match[1], "go run ./cmd/", "", 1), "$0 --help")
		if !slices.Contains(commands, command) {
			commands = append(commands, command) // in order, as one may need what the one before it made
		}
	}
	if len(commands) < 50 {
		t.Errorf("found only %q", commands)
	}
	for _, command := range commands {
		sh(t, filepath.Join(dir, "work"), "git reset -q --hard; ("+command+"\n) || test $? = 1", env...)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	link, notInAnchor := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`), regexp.MustCompile(`[^a-z0-9 -]`)
	for file, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := file
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(file), match[1])
			}
			_, err := os.Stat(target)
			if err != nil || match[2] != "" && !slices.ContainsFunc(strings.Split(mustRead(t, target), "\n"), func(line string) bool {
				heading := strings.TrimSpace(notInAnchor.ReplaceAllString(strings.ToLower(line), ""))
				return strings.HasPrefix(line, "#") && strings.ReplaceAll(heading, " ", "-") == match[2]
			}) {
				t.Errorf("%s: %s leads nowhere", file, match[0])
			}
		}
	}
}

func TestEveryCodeIsDocumented(t *testing.T) {
	t.Parallel()
	var manual strings.Builder
	for _, text := range pages(t) {
		manual.WriteString(text)
	}
	for code := range strings.FieldsSeq(sh(t, "../..", `grep -rhoE --include='*.go' 'Code += "[a-z-]+"' pkg internal | cut -d'"' -f2 | grep .`)) {
		if !strings.Contains(manual.String(), "`"+code+"`") {
			t.Errorf("no page has the code %s", code)
		}
	}
}
