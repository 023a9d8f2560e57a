// Command release builds keelson's archives and their checksums. Run it at the
// top of a checkout. One commit and one Go release always give the same bytes.
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const versionVariable = "github.com/keelson/keelson/internal/cli.version"

type release struct {
	version, out string
	trimPath     bool
	committed    time.Time
}

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "", "the version to build in (default: what git describe says)")
	flag.StringVar(&r.out, "out", "dist", "the folder for the archives")
	flag.BoolVar(&r.trimPath, "trimpath", true, "leave this machine's paths out; false reuses an ordinary build's cache, and is not reproducible")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: release [flags] OS/ARCH...")
	}
	if err := r.run(context.Background(), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (r *release) run(ctx context.Context, platforms []string) error {
	if err := r.describe(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(r.out, 0o750); err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range platforms {
		name, archive, err := r.archive(ctx, platform)
		if err == nil {
			err = os.WriteFile(filepath.Join(r.out, name), archive, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(r.out, name))
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

// describe takes the version and the files' time from the commit, never from the clock.
func (r *release) describe(ctx context.Context) error {
	seconds, err := output(exec.CommandContext(ctx, "git", "log", "-1", "--no-show-signature", "--format=%ct"))
	if err != nil {
		return err
	}
	unix, err := strconv.ParseInt(seconds, 10, 64)
	r.committed = time.Unix(unix, 0).UTC()
	if err == nil && r.version == "" {
		r.version, err = output(exec.CommandContext(ctx, "git", "describe", "--tags", "--match=v*", "--always", "--dirty", "--abbrev=12"))
	}
	return err
}

func (r *release) archive(ctx context.Context, platform string) (name string, data []byte, err error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	program, extension, pack := "keelson", ".tar.gz", packTar
	if goos == "windows" {
		program, extension, pack = "keelson.exe", ".zip", packZip
	}
	binary, err := r.build(ctx, goos, goarch)
	if err != nil {
		return "", nil, err
	}
	entries, err := notices(ctx, binary)
	if err != nil {
		return "", nil, err
	}
	data, err = pack(append(entries, entry{program, 0o755, binary}), r.committed)
	return fmt.Sprintf("keelson_%s_%s_%s%s", strings.TrimPrefix(r.version, "v"), goos, goarch, extension), data, err
}

func (r *release) build(ctx context.Context, goos, goarch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "keelson-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "keelson")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath="+strconv.FormatBool(r.trimPath), "-buildvcs=false",
		"-ldflags", "-s -w -X "+versionVariable+"="+r.version, "-o", binary, "./cmd/keelson")
	// The builder's own settings must not reach the binary. An empty GOFLAGS would bring back those of "go env -w".
	cmd.Env = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	if _, err := output(cmd); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

func output(cmd *exec.Cmd) (string, error) {
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.TrimSpace(string(out)), nil
}
