package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
)

// Limits on one artifact.
const (
	// MaxDownloadBytes is the size of the largest archive, index or file.
	MaxDownloadBytes = 256 << 20
	// MaxUnpackedBytes is how much an archive may hold.
	MaxUnpackedBytes = 512 << 20
	// MaxFiles is how many files and folders an archive may hold.
	MaxFiles = 200_000
)

// content is an artifact on its way into the cache.
type content struct {
	files          map[string][]byte
	path, revision string
	exceeds        Limit
}

// Limit is a flag of source-controller that bounds a download.
type Limit string

// The limits on a chart in a Helm repository.
const (
	IndexLimit Limit = "--helm-index-max-size"
	ChartLimit Limit = "--helm-chart-max-size"
)

// Default is the size in bytes that source-controller allows without the flag.
func (l Limit) Default() int {
	if l == IndexLimit {
		return 50 << 20
	}
	return 10 << 20
}

// exceededBy returns the limit if the data is past its default, and else nothing.
func (l Limit) exceededBy(data []byte) Limit {
	if len(data) > l.Default() {
		return l
	}
	return ""
}

// pack writes a zip file, which is the same for the same content.
func (c content) pack() ([]byte, error) {
	var entry bytes.Buffer
	archive := zip.NewWriter(&entry)
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		file, err := archive.Create(name)
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(c.files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.SetComment(c.revision+"\n"+c.path+"\n"+string(c.exceeds)), archive.Close())
	return entry.Bytes(), err
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxDownloadBytes+1))
	if err != nil {
		return nil, transient{err: fmt.Errorf("the download broke off: %w", err)}
	}
	if len(data) > MaxDownloadBytes {
		return nil, fmt.Errorf("the download is larger than %d MiB", MaxDownloadBytes>>20)
	}
	return data, nil
}

// unpack reads a .tar.gz.
func unpack(archive []byte) (map[string][]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("the download is not a .tar.gz archive: %w", err)
	}
	files, err := untar(unzipped)
	if errors.Is(err, gzip.ErrChecksum) {
		err = transient{err: err}
	}
	return files, err
}

// untar keeps regular files only, as Flux does.
func untar(stream io.Reader) (map[string][]byte, error) {
	files, archive, room := map[string][]byte{}, tar.NewReader(stream), int64(MaxUnpackedBytes)
	damaged := func(err error) error { return fmt.Errorf("the archive is damaged: %w", err) }
	for range MaxFiles + 1 {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksum of a gzip stream comes after the archive's padding.
			if _, err := io.Copy(io.Discard, io.LimitReader(stream, room)); err != nil {
				return nil, damaged(err)
			}
			return files, nil
		} else if err != nil {
			return nil, damaged(err)
		}
		name := path.Clean(header.Name)
		if !fs.ValidPath(name) {
			return nil, fmt.Errorf("the archive names %q, which is outside it", header.Name)
		}
		if room -= header.Size; room < 0 {
			return nil, fmt.Errorf("the archive holds more than %d MiB", MaxUnpackedBytes>>20)
		}
		if header.Typeflag == tar.TypeReg {
			if files[name], err = io.ReadAll(archive); err != nil {
				return nil, damaged(err)
			}
		}
	}
	return nil, fmt.Errorf("the archive holds more than %d files", MaxFiles)
}
