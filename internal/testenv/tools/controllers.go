package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

var controllers = []string{"kustomize-controller", "helm-controller", "source-controller"}

func isController(name string) bool { return slices.Contains(controllers, name) }

// Controllers builds the Flux controllers that controllers/go.mod names. The
// folder that it returns holds the programs, and their CRDs below crds/.
func Controllers(ctx context.Context) (string, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	module := filepath.Join(filepath.Dir(thisFile), "controllers")
	sums, err := os.ReadFile(filepath.Join(module, "go.sum"))
	if err != nil {
		return "", err
	}
	return once(fmt.Sprintf("flux-%.8x", sha256.Sum256(sums)), func(dir string) error {
		// The controllers need a newer Go than keelson, which the go command fetches.
		env := []string{"GOTOOLCHAIN=auto", "GOWORK=off", "CGO_ENABLED=0", "GOGC=400"}
		for _, name := range controllers {
			pkg := "github.com/fluxcd/" + name
			// They run for minutes, so optimising them would cost more than it saves.
			if _, err := run(ctx, module, env, "go", "build", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w",
				"-o", filepath.Join(dir, name), pkg); err != nil {
				return err
			}
			source, err := run(ctx, module, env, "go", "list", "-m", "-f", "{{.Dir}}", pkg)
			if err != nil {
				return err
			}
			if err := os.CopyFS(filepath.Join(dir, "crds"), os.DirFS(filepath.Join(source, "config", "crd", "bases"))); err != nil {
				return err
			}
		}
		return nil
	})
}
