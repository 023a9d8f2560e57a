package worker

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

// process is a worker, as its parent sees it.
type process struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	stdin    pipe
	stdout   *bufio.Reader
	// responses is nil until the worker has greeted.
	responses *gob.Decoder
	// lastNote is sent when the worker's stderr ends.
	lastNote chan note
	// overgrown says that it was killed for its memory.
	overgrown atomic.Bool
	expiry    *time.Timer
}

// pipe remembers whether its other end has gone.
type pipe struct {
	io.Writer
	broken bool
}

func (p *pipe) Write(data []byte) (int, error) {
	n, err := p.Writer.Write(data)
	p.broken = p.broken || err != nil
	return n, err
}

// executable names this program. On Linux the name holds even if its file is replaced.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

func start(job string) (*process, error) {
	path, err := executable()
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker process: %w", err)
	}
	// One thread runs the job, and one is left to watch it.
	cmd := &exec.Cmd{Path: path, Args: os.Args[:1], Env: append(os.Environ(), jobVariable+"="+job, "GOMAXPROCS=2", "GOTRACEBACK=none")}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	if err = cmp.Or(inErr, outErr, errErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker process: %w", err)
	}
	p := &process{cmd: cmd, stdin: pipe{Writer: stdin}, stdout: bufio.NewReader(stdout), lastNote: make(chan note, 1)}
	p.requests = gob.NewEncoder(&p.stdin)
	go func() { p.lastNote <- readNotes(stderr) }()
	return p, nil
}

// readNotes reads a worker's stderr to its end.
func readNotes(stderr io.Reader) (last note) {
	lines := bufio.NewReader(stderr)
	for {
		line, err := lines.ReadString('\n')
		var n note
		if _, err := fmt.Sscanf(line, noteFormat, &n.Spent, &n.Stop.Step, &n.Stop.Cause, &n.Stop.Detail); err == nil {
			last = n
		}
		// When the system refuses memory, the runtime has no other way to say so.
		if strings.HasPrefix(line, "fatal error: ") && strings.Contains(line, " memory") {
			last.Stop.Cause = OutOfMemory
		}
		if err != nil {
			return last
		}
	}
}

func (p *process) exchange(request, response any) error {
	for p.responses == nil {
		line, err := p.stdout.ReadString('\n')
		if err != nil {
			return err
		}
		if strings.HasSuffix(line, greeting+"\n") {
			p.responses = gob.NewDecoder(p.stdout)
		}
	}
	if err := p.requests.Encode(request); err != nil {
		return err
	}
	return p.responses.Decode(response)
}

// explain stops the worker after an exchange has failed, and says why that was.
func (p *process) explain(err error) (spent time.Duration, why error) {
	last := p.stop()
	switch died := p.stdin.broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); {
	case p.responses == nil:
		return 0, fmt.Errorf("cannot start a worker process: %s", p.cmd.ProcessState)
	case !died:
		return 0, fmt.Errorf("cannot talk to a worker process: %w", err)
	case p.overgrown.Load():
		last.Stop.Cause = OutOfMemory
	case last.Stop.Cause == "":
		last.Stop.Cause, last.Stop.Detail = Crashed, p.cmd.ProcessState.String()
	}
	return last.Spent, &last.Stop
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
}

func (p *process) stop() note {
	p.kill()
	last := <-p.lastNote
	_ = p.cmd.Wait() // the status is in ProcessState
	return last
}
