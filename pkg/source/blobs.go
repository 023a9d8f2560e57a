package source

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"
	"sync"
)

var errNoContent = errors.New("this clone lacks the file's content; clone without --filter")

// blobReader talks to one git cat-file --batch, which it starts at the first read.
type blobReader struct {
	command func(args ...string) *exec.Cmd

	mu      sync.Mutex
	running *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	closed  bool
	// present has all objects of a partial clone, once one has been missing. Git may exit on being asked for another.
	present map[string]bool
}

func (b *blobReader) start() error {
	cmd := b.command("cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	b.running, b.in, b.out = cmd, in, bufio.NewReader(out)
	return nil
}

func (b *blobReader) stop() error {
	if b.running == nil {
		return nil
	}
	cmd := b.running
	b.running = nil
	return errors.Join(b.in.Close(), cmd.Wait())
}

func (b *blobReader) read(id string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.closed:
		return nil, fs.ErrClosed
	case b.present != nil && !b.present[id]:
		return nil, errNoContent
	case b.running == nil:
		if err := b.start(); err != nil {
			return nil, err
		}
	}
	_, err := io.WriteString(b.in, id+"\n")
	var header string
	if err == nil {
		header, err = b.out.ReadString('\n')
	}
	if err != nil {
		_ = b.stop() // it has exited with an error
		b.listPresent()
	}
	var size int
	if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
		return nil, errNoContent
	}
	if size > MaxFileBytes {
		_, err := b.out.Discard(size + 1)
		return nil, errors.Join(ErrTooLarge, err)
	}
	data := make([]byte, size+1) // a newline follows
	_, err = io.ReadFull(b.out, data)
	return data[:size], err
}

func (b *blobReader) listPresent() {
	listing, _ := b.command("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)").Output() // what is not listed counts as missing
	b.present = map[string]bool{}
	for id := range strings.FieldsSeq(string(listing)) {
		b.present[id] = true
	}
}

func (b *blobReader) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	return b.stop()
}
