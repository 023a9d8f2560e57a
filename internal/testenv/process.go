package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/keelson/keelson/internal/testenv/tools"
)

// group is a set of servers that cannot outlive the test binary. Its leader is
// a shell that waits for a pipe to close, which the kernel does however the
// binary ends, and then removes their folder and kills them.
type group struct {
	dir     string
	leader  *exec.Cmd
	pipe    io.Closer
	running sync.WaitGroup
}

func newGroup() (*group, error) {
	dir, err := os.MkdirTemp("", "keelson-testenv-")
	if err != nil {
		return nil, err
	}
	leader := exec.CommandContext(context.Background(), "sh", "-c", `read -r _; rm -rf "$0"; kill -KILL 0`, dir)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &group{dir: dir, leader: leader, pipe: pipe}, leader.Start()
}

func (g *group) stop() {
	_ = g.pipe.Close()
	_ = g.leader.Wait() // it kills itself too
	g.running.Wait()
	_ = os.RemoveAll(g.dir)
}

func (g *group) file(name string) string { return filepath.Join(g.dir, name) }

// start runs a tool and waits until ready gives no error.
func (g *group) start(name string, env, args []string, ready func() error) error {
	path, err := tools.Path(context.Background(), name)
	if err != nil {
		return err
	}
	log, err := os.Create(g.file(name + ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(context.Background(), path, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		return err
	}
	alive, exited := context.WithCancelCause(context.Background())
	g.running.Go(func() { exited(errors.Join(errors.New("it exited"), cmd.Wait())) })
	if err := poll(alive, ready); err != nil {
		return fmt.Errorf("%s did not start: %w\n%s", name, err, g.log(name))
	}
	return nil
}

// log returns the end of what a server has printed.
func (g *group) log(name string) string {
	const tail = 16 << 10
	data, _ := os.ReadFile(g.file(name + ".log"))
	return string(data[max(0, len(data)-tail):])
}

// patience is long enough for a busy machine. Only a failing test waits it out.
const patience = 3 * time.Minute

// poll calls check until it gives no error.
func poll(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}

// answers makes a check that a URL gives status 200.
func answers(client *http.Client, url string) func() error {
	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", url, response.Status)
		}
		return nil
	}
}

// freeAddresses returns n different loopback addresses that nothing listens on.
func freeAddresses(n int) ([]string, error) {
	addresses := make([]string, n)
	for i := range addresses {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses, nil
}
