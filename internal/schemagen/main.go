// Command schemagen writes the schemas that package schema embeds. Run it from
// the top of the repository; docs/schemas.md describes it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

const usage = `usage:
  go run ./internal/schemagen kubernetes VERSION [OPENAPI-V3-FOLDER]
  go run ./internal/schemagen flux RELEASE=(MODULE@VERSION|PATH) [RELEASE=...]`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "schemagen:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "kubernetes":
		module, err := download("k8s.io/kubernetes@" + args[1])
		if err != nil {
			return err
		}
		return writeKubernetes(args[1], module+"/api/openapi-spec/v3")
	case len(args) == 3 && args[0] == "kubernetes":
		return writeKubernetes(args[1], args[2])
	case len(args) > 1 && args[0] == "flux":
		return writeFlux(args[1:])
	}
	return errors.New(usage)
}

// download returns the folder of a Go module.
func download(module string) (string, error) {
	cmd := exec.CommandContext(context.Background(), "go", "mod", "download", "-json", module)
	cmd.Dir = os.TempDir()
	out, err := cmd.Output()
	var result struct{ Dir, Error string }
	if json.Unmarshal(out, &result) != nil || result.Dir == "" {
		return "", fmt.Errorf("downloading %s: %s: %w", module, result.Error, err)
	}
	return result.Dir, nil
}

func writeTable(file, notice string, rows []string) error {
	return os.WriteFile("pkg/schema/"+file, []byte("# "+notice+"\n"+strings.Join(rows, "\n")+"\n"), 0o644)
}
