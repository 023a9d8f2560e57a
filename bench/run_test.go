//go:build unix

// Package bench times keelson's commands, library and servers, beside the peers
// that it is given. docs/performance.md says how to run it.
package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const noCache = "--cache-dir=off"

// cost is what running one or more programs took.
type cost struct {
	cpu       time.Duration
	peakBytes int64
}

func (c *cost) add(other cost) {
	c.cpu, c.peakBytes = c.cpu+other.cpu, max(c.peakBytes, other.peakBytes)
}

func (c *cost) report(b *testing.B, scale float64) {
	b.ReportMetric(c.cpu.Seconds()*scale, "cpu-s")
	b.ReportMetric(float64(c.peakBytes)/1e6, "peak-MB")
}

// measure adds CPU time and peak memory to a benchmark's wall time.
func measure(b *testing.B, name string, work func() cost) {
	b.Run(name, func(b *testing.B) {
		var total cost
		for b.Loop() {
			total.add(work())
		}
		total.report(b, 1/float64(b.N))
	})
}

// run runs a program that must succeed, and discards its output.
func run(b *testing.B, dir, program string, args ...string) cost {
	b.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return costOf(cmd.ProcessState)
}

func costOf(process *os.ProcessState) cost {
	peak := process.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return cost{process.UserTime() + process.SystemTime(), peak}
}

// build builds keelson and returns its path.
func build(b *testing.B) string {
	b.Helper()
	run(b, "..", "make", "build")
	keelson, err := filepath.Abs("../bin/keelson")
	if err != nil {
		b.Fatal(err)
	}
	return keelson
}

// commitCopy makes a Git repository of a copy of a folder, for programs that edit it.
func commitCopy(b *testing.B, dir string) string {
	b.Helper()
	repo := filepath.Join(b.TempDir(), "repo")
	run(b, ".", "sh", "-ec", `cp -R "$0" "$1"; cd "$1"; rm -rf .git; git init -q; git add -f .
		git -c user.name=bench -c user.email=bench@example.com commit -qm base`, dir, repo)
	return repo
}

// editFirst replaces a text, once, in the first of some files that has it.
func editFirst(b *testing.B, pattern, old, replacement string) {
	b.Helper()
	files, _ := filepath.Glob(pattern)
	for _, file := range files {
		if data, err := os.ReadFile(file); err == nil && strings.Contains(string(data), old) {
			if err := os.WriteFile(file, []byte(strings.Replace(string(data), old, replacement, 1)), 0o666); err != nil {
				b.Fatal(err)
			}
			return
		}
	}
	b.Fatalf("no file of %s has %q", pattern, old)
}
