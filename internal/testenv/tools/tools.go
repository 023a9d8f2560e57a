// Package tools installs the programs that keelson's tests and linting run.
// Each goes into the user's cache folder once, keyed by version and under a
// lock, so that all checkouts and concurrent test binaries share it.
package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const (
	kubernetesVersion = "1.34.3"
	setupEnvtest      = "sigs.k8s.io/controller-runtime/tools/setup-envtest@release-0.22"
)

// program says where one program comes from.
type program struct {
	conda, version string
	// Without micromamba: the package to "go install", or whether setup-envtest has it.
	goPackage string
	envtest   bool
}

var programs = map[string]program{
	"etcd":                    {conda: "etcd", version: "3.4.16", envtest: true},
	"kube-apiserver":          {conda: "kubernetes-server", version: kubernetesVersion, envtest: true},
	"kubectl":                 {conda: "kubernetes-client", version: kubernetesVersion, envtest: true},
	"kube-controller-manager": {conda: "kubernetes-server", version: kubernetesVersion},
	"kustomize":               {conda: "kustomize", version: "5.8.1", goPackage: "sigs.k8s.io/kustomize/kustomize/v5"},
	"helm":                    {conda: "kubernetes-helm", version: "4.2.0", goPackage: "helm.sh/helm/v4/cmd/helm"},
	"actionlint":              {conda: "actionlint", version: "1.7.12", goPackage: "github.com/rhysd/actionlint/cmd/actionlint"},
	"golangci-lint":           {conda: "golangci-lint", version: "2.12.2", goPackage: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint"},
}

// Path returns where a program is, and installs it first if need be. It takes
// it from $KUBEBUILDER_ASSETS if it is there, else from conda-forge where
// micromamba exists, else from setup-envtest or "go install". NAME@VERSION
// asks for another version of a program, which only conda-forge has.
func Path(ctx context.Context, name string) (string, error) {
	if isController(name) {
		dir, err := Controllers(ctx)
		return filepath.Join(dir, name), err
	}
	name, version, _ := strings.Cut(name, "@")
	p, known := programs[name]
	if !known {
		return "", fmt.Errorf("%s is not one of the test tools", name)
	}
	if version != "" {
		p = program{conda: p.conda, version: version}
	} else if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		if path, err := exec.LookPath(filepath.Join(assets, name)); err == nil {
			return path, nil
		}
	}
	key, install := p.route(ctx)
	if install == nil {
		return "", fmt.Errorf("cannot install %s: install micromamba, or put the program in the folder that KUBEBUILDER_ASSETS names", name)
	}
	dir, err := once(key, install)
	if err != nil {
		return "", fmt.Errorf("installing %s: %w", name, err)
	}
	return filepath.Join(dir, "bin", name), nil
}

// route picks a way to put the program into dir/bin, and names the result.
func (p program) route(ctx context.Context) (key string, install func(dir string) error) {
	_, noMamba := exec.LookPath("micromamba")
	switch {
	case noMamba == nil:
		return "conda-" + p.conda + "-" + p.version, func(dir string) error {
			_, err := run(ctx, "", nil, "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
				"--override-channels", "--channel", "conda-forge", p.conda+"="+p.version)
			return err
		}
	case p.envtest:
		minor := kubernetesVersion[:strings.LastIndex(kubernetesVersion, ".")]
		return "envtest-" + minor, func(dir string) error {
			assets, err := run(ctx, "", nil, "go", "run", setupEnvtest, "use", minor+".x", "--bin-dir", dir, "--print", "path")
			if err != nil {
				return err
			}
			return os.Symlink(assets, filepath.Join(dir, "bin"))
		}
	case p.goPackage != "":
		return "go-" + p.conda + "-" + p.version, func(dir string) error {
			_, err := run(ctx, "", []string{"GOBIN=" + filepath.Join(dir, "bin")}, "go", "install", p.goPackage+"@v"+p.version)
			return err
		}
	}
	return "", nil
}

// once returns the cache folder for key, which install has filled. An install
// that was cut short leaves no mark, so the next caller starts it again.
func once(key string, install func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "keelson-test-tools", key)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	mark := filepath.Join(dir, ".installed")
	if _, err := os.Stat(mark); err == nil {
		return dir, nil
	}
	fmt.Fprintln(os.Stderr, "installing", dir)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := install(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(mark, nil, 0o600)
}

// run returns what a command prints on standard output.
func run(ctx context.Context, dir string, env []string, name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
