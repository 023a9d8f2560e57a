package source

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
)

// revision is the files of one commit.
type revision struct {
	folders map[string][]Entry
	ids     map[string]string
	blobs   *blobReader
}

// newRevision reads the output of git ls-tree -r -z: "mode type id\tname\0".
func newRevision(listing string, blobs *blobReader) *revision {
	r := &revision{folders: map[string][]Entry{}, ids: map[string]string{}, blobs: blobs}
	for line := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		if len(fields) != 3 || !fs.ValidPath(name) || name == "." {
			continue
		}
		// A submodule's files are in another repository, so it counts as a link: unknown, and not empty.
		kind := Link
		if strings.HasPrefix(fields[0], "100") {
			kind, r.ids[name] = File, fields[2]
		}
		r.add(name, kind)
	}
	for _, entries := range r.folders {
		slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	}
	return r
}

func (r *revision) add(name string, kind Kind) {
	dir := path.Dir(name)
	if r.folders[dir] == nil && dir != "." {
		r.add(dir, Folder)
	}
	r.folders[dir] = append(r.folders[dir], Entry{path.Base(name), kind})
}

func (r *revision) list(dir string) ([]Entry, error) { return r.folders[dir], nil }

func (r *revision) read(name string) ([]byte, error) {
	data, err := r.blobs.read(r.ids[name])
	if err != nil && !errors.Is(err, ErrTooLarge) {
		err = fmt.Errorf("cannot read %s from Git: %w", name, err)
	}
	return data, err
}

// blobReader talks to one git cat-file --batch.
type blobReader struct {
	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startBlobReader(cmd *exec.Cmd) (*blobReader, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &blobReader{cmd: cmd, in: in, out: bufio.NewReader(out)}, cmd.Start()
}

func (b *blobReader) read(id string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, err := io.WriteString(b.in, id+"\n"); err != nil {
		return nil, err
	}
	header, err := b.out.ReadString('\n')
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

func (b *blobReader) close() error { return errors.Join(b.in.Close(), b.cmd.Wait()) }
