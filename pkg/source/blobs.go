package source

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"sync"
)

// blobReader talks to one git cat-file --batch, which it starts at the first read.
type blobReader struct {
	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	// err is set once nothing more can be read.
	err error
}

func (b *blobReader) start() error {
	in, err := b.cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := b.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	b.in, b.out = in, bufio.NewReader(out)
	return b.cmd.Start()
}

func (b *blobReader) read(id string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil && b.cmd.Process == nil {
		b.err = b.start()
	}
	if b.err != nil {
		return nil, b.err
	}
	_, err := io.WriteString(b.in, id+"\n")
	var header string
	if err == nil {
		header, err = b.out.ReadString('\n')
	}
	var size int
	if _, scanErr := fmt.Sscanf(header, id+" blob %d", &size); err != nil || scanErr != nil {
		return nil, errors.New("this clone lacks the file's content; clone without --filter")
	}
	if size > MaxFileBytes {
		_, err := b.out.Discard(size + 1)
		return nil, errors.Join(ErrTooLarge, err)
	}
	data := make([]byte, size+1) // a newline follows
	_, err = io.ReadFull(b.out, data)
	return data[:size], err
}

func (b *blobReader) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	running := b.err == nil && b.cmd.Process != nil
	b.err = fs.ErrClosed
	if !running {
		return nil
	}
	return errors.Join(b.in.Close(), b.cmd.Wait())
}
