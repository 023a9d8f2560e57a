package output

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
)

// A staged file lies beside the one that it replaces, under a name that Flux does not read.
const stagedPrefix, stagedSuffix = ".keelson-", ".tmp"

// stage holds changes until all of them are known to be wanted and on disk.
type stage struct {
	mu      sync.Mutex
	folders []string // those that were made, outermost first
	files   []string
	stale   []string
}

// write puts the next version of a folder's file beside it.
func (s *stage) write(dir string, text []byte) error {
	name := filepath.Join(dir, stagedPrefix+rand.Text()+stagedSuffix)
	s.mu.Lock()
	err := s.makeFolder(dir)
	s.files = append(s.files, name)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Sync(), file.Close())
}

func (s *stage) makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	s.folders = append(s.folders, dir)
	return os.Mkdir(dir, 0o777)
}

func (s *stage) remove(file string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stale = append(s.stale, file)
}

// isStaged recognises what a killed run left behind, by its random part too.
var isStaged = regexp.MustCompile("^" + regexp.QuoteMeta(stagedPrefix) + "[A-Z2-7]{26,}" + regexp.QuoteMeta(stagedSuffix) + "$").MatchString

// commit only renames and deletes, so it is over in a moment and needs no more space.
func (s *stage) commit() error {
	for _, name := range s.files {
		if err := os.Rename(name, filepath.Join(filepath.Dir(name), FileName)); err != nil {
			return err
		}
	}
	for _, name := range s.stale {
		if err := os.Remove(name); err != nil {
			return err
		}
		_ = os.Remove(filepath.Dir(name)) // fails, as it should, unless the folder is now empty
	}
	return nil
}

// discard removes what is still staged, and the folders that were made for it and are empty.
func (s *stage) discard() {
	for _, name := range slices.Backward(append(s.folders, s.files...)) {
		_ = os.Remove(name) // it may have been committed, or never been made
	}
}
