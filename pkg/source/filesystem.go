package source

import (
	"io"
	"io/fs"
)

type fileSystem struct{ fs.FS }

// list leaves out what is no file, folder or link, such as a pipe that would block its reader.
func (f fileSystem) list(dir string) ([]Entry, error) {
	found, err := fs.ReadDir(f.FS, dir)
	var entries []Entry
	for _, e := range found {
		switch {
		case e.IsDir():
			entries = append(entries, Entry{e.Name(), Folder})
		case e.Type().IsRegular():
			entries = append(entries, Entry{e.Name(), File})
		case e.Type()&fs.ModeSymlink != 0:
			entries = append(entries, Entry{e.Name(), Link})
		}
	}
	return entries, err
}

func (f fileSystem) read(name string) (Content, error) {
	file, err := f.Open(name)
	if err != nil {
		return Content{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Content{}, err
	}
	if info.Size() > MaxFileBytes {
		return Content{}, ErrTooLarge
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return contentOf(data), err
}
