package worker_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keelson/keelson/internal/worker"
	"github.com/keelson/keelson/pkg/manifest"
)

// A package of the importing program may print before a worker takes over.
var _, _ = fmt.Fprint(os.Stdout, strings.Repeat("noise", len(os.Getenv("KEELSON_WORKER"))))

var (
	echo = worker.Register("echo", func(objects worker.Objects) worker.Objects { return objects })
	sum  = worker.RegisterDialog("sum", func(count int, ask func(int) int) (total int) {
		for i := range count {
			total += ask(i)
		}
		return total
	})
	act = worker.Register("act", perform)
)

func recurse(depth int) int { return recurse(depth+1) + 1 } //nolint:staticcheck // it is to overflow the stack

// perform returns the worker's process ID.
func perform(action string) int {
	worker.Step(action)
	switch action {
	case "spin":
		for {
			_ = os.Getpid()
		}
	case "sleep":
		time.Sleep(300 * time.Millisecond)
	case "double":
		text := "a"
		for range 30 {
			text = strings.Repeat(text, 2)
		}
		return len(text)
	case "allocate at once":
		return len(strings.Repeat("a", math.MaxInt32*32))
	case "hold 100 MiB":
		text := strings.Repeat("a", 100<<20)
		time.Sleep(50 * time.Millisecond)
		return len(text)
	case "recurse":
		return recurse(0)
	case "panic":
		panic("no")
	case "exit":
		os.Exit(3)
	case "print":
		fmt.Println("noise")
	case "nest":
		objects, _ := echo.Run(context.Background(), worker.Objects{{}}, worker.Limits{})
		return len(objects)
	}
	return os.Getpid()
}

func TestRunawayJobsAreStopped(t *testing.T) {
	for action, want := range map[string]worker.Cause{
		"spin": worker.OutOfTime, "double": worker.OutOfMemory, "allocate at once": worker.OutOfMemory,
		"recurse": worker.TooDeep, "panic": worker.Crashed, "exit": worker.Crashed,
	} {
		limits := worker.Limits{CPU: time.Minute}
		switch want {
		case worker.OutOfTime:
			limits.CPU = 50 * time.Millisecond
		case worker.OutOfMemory:
			limits.Memory = 96 << 20
		default:
		}
		_, err := act.Run(t.Context(), action, limits)
		if stop, ok := errors.AsType[*worker.Error](err); !ok || stop.Cause != want || stop.Step != action {
			t.Errorf("%s: got %#v, want %q", action, err, want)
		}
		if _, err := act.Run(t.Context(), "print", worker.Limits{}); err != nil {
			t.Errorf("after %s: %v", action, err)
		}
	}
}

func TestJobsWithinTheirLimitsFinish(t *testing.T) {
	for action, limits := range map[string]worker.Limits{
		"sleep":        {CPU: 200 * time.Millisecond},
		"hold 100 MiB": {Memory: 200 << 20},
		"nest":         {},
	} {
		if got, err := act.Run(t.Context(), action, limits); err != nil || got == 0 {
			t.Errorf("%s: got %d, %v", action, got, err)
		}
	}
}

func TestSecondRunawayInAStepIsStoppedEarly(t *testing.T) {
	var history worker.History
	for _, limit := range []time.Duration{50 * time.Millisecond, time.Hour} {
		_, err := act.Run(t.Context(), "spin", worker.Limits{CPU: limit, History: &history})
		if stop, ok := errors.AsType[*worker.Error](err); !ok || stop.Cause != worker.OutOfTime {
			t.Errorf("got %v", err)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := act.Run(ctx, "spin", worker.Limits{CPU: time.Hour}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestWorkersAreReusedAndReplaced(t *testing.T) {
	pid := func() int {
		t.Helper()
		pid, err := act.Run(t.Context(), "", worker.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		return pid
	}
	first := pid()
	if first == os.Getpid() || pid() != first {
		t.Error("two jobs in a row did not share a worker")
	}
	if idle, err := os.FindProcess(first); err != nil || idle.Kill() != nil {
		t.Fatal("the worker is not running")
	}
	pid()
	second := pid()
	if worker.StopIdle(); second == first || pid() == second {
		t.Error("a worker that had ended was used")
	}
}

func TestQuestions(t *testing.T) {
	var wg sync.WaitGroup
	for factor := range 8 {
		wg.Go(func() {
			if got, err := sum.Run(t.Context(), 5, worker.Limits{}, func(i int) int { return i * factor }); got != 10*factor || err != nil {
				t.Errorf("got %d, %v; want %d", got, err, 10*factor)
			}
		})
	}
	wg.Wait()
}

func TestObjectsArriveUnchanged(t *testing.T) {
	want := worker.Objects{nil, {}, {
		"null": nil, "bools": []any{true, false}, "numbers": []any{int64(math.MinInt64), int64(1), 1.0, math.Inf(1)}, "": "\xff",
		"empty": []any{[]any{}, map[string]any{}, []any(nil), map[string]any(nil), ""},
	}}
	if got, err := echo.Run(t.Context(), want, worker.Limits{}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
	_, err := echo.Run(t.Context(), []manifest.Object{{"a": time.Second}}, worker.Limits{})
	if _, blamesInput := errors.AsType[*worker.Error](err); err == nil || blamesInput {
		t.Errorf("for a value that no object can hold, got %v", err)
	}
}

// heartbeat appends to a file for as long as it lives.
var heartbeat = worker.RegisterDialog("heartbeat", func(file string, started func(bool) bool) bool {
	out, err := os.Create(file)
	for started(true); err == nil; time.Sleep(time.Millisecond) {
		_, err = io.WriteString(out, ".")
	}
	return false
})

func TestWorkerEndsWithItsParent(t *testing.T) {
	if file := os.Getenv("HEARTBEAT"); file != "" {
		_, err := heartbeat.Run(t.Context(), file, worker.Limits{CPU: time.Minute}, func(bool) bool {
			fmt.Println("started")
			return true
		})
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "beats")
	parent := exec.Command(os.Args[0], "-test.run="+t.Name())
	parent.Env = append(os.Environ(), "HEARTBEAT="+file)
	stdout, err := parent.StdoutPipe()
	if err = errors.Join(err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "started\n" {
		t.Fatalf("the parent says %q", line)
	}
	time.Sleep(20 * time.Millisecond)
	_, _ = parent.Process.Kill(), parent.Wait()
	var before []byte
	for range 100 {
		time.Sleep(100 * time.Millisecond)
		after, _ := os.ReadFile(file)
		if before != nil && len(after) == len(before) {
			return
		}
		before = after
	}
	t.Error("the worker lives on")
}
