package batch

import (
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/keelson/keelson/pkg/manifest"
)

// Input is a file or a folder or, if Reader is set, a stream that findings name as Path.
type Input struct {
	Path   string
	Reader io.Reader
}

// piece is one document, or the error that ends a file.
type piece struct {
	manifest.Chunk
	err error
}

var errRejectedPath = errors.New("prohibited path")

// pieces reads the inputs in order, and adds each file's name to files. A file that is named twice is read once.
func (c *Checker) pieces(inputs []Input, files *[]string) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		seen := map[string]bool{}
		for _, input := range inputs {
			if input.Reader != nil {
				if *files = append(*files, input.Path); !split(input.Path, input.Reader, yield) {
					return
				}
				continue
			}
			for file, err := range manifest.Files(input.Path) {
				if matches(c.options.SkipPaths, file) || seen[filepath.Clean(file)] {
					continue
				}
				seen[filepath.Clean(file)], *files = true, append(*files, file)
				if err == nil && matches(c.options.RejectPaths, file) {
					err = errRejectedPath
				}
				if !splitFile(file, file != input.Path, err, yield) {
					return
				}
			}
		}
	}
}

// Patterns compiles regular expressions for [Options.SkipPaths] and [Options.RejectPaths].
func Patterns(expressions []string) ([]*regexp.Regexp, error) {
	patterns := make([]*regexp.Regexp, len(expressions))
	for i, expression := range expressions {
		var err error
		if patterns[i], err = regexp.Compile(expression); err != nil {
			return nil, err
		}
	}
	return patterns, nil
}

func matches(patterns []*regexp.Regexp, file string) bool {
	return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(filepath.ToSlash(file)) })
}

// splitFile yields err in place of the documents, if there is one.
func splitFile(name string, inFolder bool, err error, yield func(piece) bool) bool {
	flags := os.O_RDONLY
	if inFolder {
		// This saves four system calls for each file, and a pipe in the folder cannot hold up the open.
		flags |= syscall.O_NONBLOCK
	}
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(name, flags, 0)
	}
	if err != nil {
		return yield(piece{manifest.Chunk{File: name}, err})
	}
	defer file.Close()
	return split(name, file, yield)
}

func split(name string, r io.Reader, yield func(piece) bool) bool {
	for chunk, err := range manifest.Split(name, r) {
		if err != nil {
			chunk.Data = nil
		}
		if !yield(piece{chunk, err}) {
			return false
		}
	}
	return true
}
