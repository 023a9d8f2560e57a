//go:build e2e

// Package e2e tests the keelson binary against real Flux controllers. All tests
// share one lab, testenv.SharedLab, so each works in namespaces of its own and
// may run in parallel.
package e2e

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
)

// binary is the path of the keelson that TestMain builds.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "keelson-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(dir, "keelson")
	build := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "../../cmd/keelson")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		log.Fatalf("building keelson: %v\n%s", err, out)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

// outcome is what one run of keelson gave.
type outcome struct {
	stdout, stderr string
	exit           int
}

// keelson runs the binary in dir as the lab's administrator, with an empty
// cache and with the lab's kubectl on its PATH.
func keelson(t *testing.T, dir string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := testenv.SharedLab(t).Command(t, binary, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(cmd.Env,
		"KEELSON_CACHE="+t.TempDir(),
		"PATH="+filepath.Dir(testenv.Tool(t, "kubectl"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
