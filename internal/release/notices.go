package main

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// notices gives the files that go beside a binary.
func notices(ctx context.Context, binary []byte) ([]entry, error) {
	var entries []entry
	for _, name := range []string{"LICENSE", "NOTICE", "README.md"} {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{name, 0o644, data})
	}
	linked, err := linkedLicences(ctx, binary)
	return append(entries, entry{"THIRD_PARTY_LICENSES", 0o644, linked}), err
}

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)([-._][a-z0-9-]+)?(\.(md|txt))?$`)

// linkedLicences joins the licences and notices of all modules in a binary.
func linkedLicences(ctx context.Context, binary []byte) (text []byte, _ error) {
	info, err := buildinfo.Read(bytes.NewReader(binary))
	if err != nil {
		return nil, err
	}
	list := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Path}}\t{{.Dir}}")
	for _, module := range info.Deps {
		list.Args = append(list.Args, module.Path)
	}
	modules, err := output(list)
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(modules, "\n") {
		module, dir, _ := strings.Cut(line, "\t")
		files, _ := os.ReadDir(dir)
		before := len(text)
		for _, file := range files {
			if file.IsDir() || !licenceFile.MatchString(file.Name()) || filepath.Ext(file.Name()) == ".go" {
				continue
			}
			data, err := os.ReadFile(filepath.Join(dir, file.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s\n\n%s\n", module, file.Name(), data)
		}
		if len(text) == before {
			return nil, fmt.Errorf("found no licence of the module %s", module)
		}
	}
	return text, nil
}
